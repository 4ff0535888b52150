% Steady states. Grounded once per step.
%
% In:   steady(E,X), measured(E,N,V)   under X some fixed point has these values
%       active(E)                      the row counts
%       realises(step,T,E)             witness T is that fixed point
%       part(E,S)                      the row is one value of the state S
%       settles(step,T,X)              witness T is a fixed point that matches some steady state of X
%       orbit(step,O,X), visit(O,I,N,V), follows(O,I,I2)
%                                      a synchronous cycle of states I, or a fixed point, that must not exist under X
%       A settles/3 or orbit/3 comes from `--states only` or `only-fixed`, and binds only while every
%       steady state of X counts, so that dropping a row never adds a constraint.

:- realises(step,T,E), active(E), steady(E,X), cut(X,N), may(T,N,0), may(T,N,1).
:- realises(step,T,E), active(E), measured(E,N,V), may(T,N,1-V).

exclusive(step,X) :- settles(step,_,X), active(E) : steady(E,X).
exclusive(step,X) :- orbit(step,_,X), active(E) : steady(E,X).

mismatch(T,E) :- settles(step,T,X), steady(E,X), measured(E,N,V), may(T,N,1-V).
astray(T,S) :- settles(step,T,_), mismatch(T,E), part(E,S).
mismatch(T,E) :- settles(step,T,_), astray(T,S), part(E,S).
:- settles(step,T,X), exclusive(step,X), mismatch(T,E) : steady(E,X).
:- settles(step,T,X), exclusive(step,X), cut(X,N), may(T,N,0), may(T,N,1).

may((O,I),N,V) :- orbit(step,O,_), visit(O,I,N,V).
evaluate(step,(O,I),N) :- orbit(step,O,X), follows(O,I,_), ruled(X,N).
leaves(O) :- orbit(step,O,X), follows(O,I,I2), ruled(X,N), visit(O,I2,N,V), can((O,I),N,1-V).
:- orbit(step,O,X), exclusive(step,X), not leaves(O).

#defined steady/2. #defined measured/3. #defined realises/3. #defined settles/3. #defined orbit/3.
#defined part/2. #defined visit/4. #defined follows/3.
