% Trap spaces under a condition: guessed ones (witnesses), and the smallest around a state (probes).
% Letters: T, P subspaces; X condition. Grounded once per step, like evaluation.lp.
%
% In:   feedback(N)          every cycle of the graph has such a node; the others just follow their rules
%       condition(step,X), clamp(X,N,V)
%       matters(X,N)         N is of interest under X; so then is all that leads to it
%       witness(step,T,X)    T is a minimal trap space under X
%       probe(step,P,X)      P is the smallest trap space around the state that seed(P,N,V) gives for
%                            the feedback nodes
%       inside(step,T,P)     witness T lies in probe P
%       within(step,P,T)     probe P starts from the state of witness T that is nearest to its seed
% Out:  may(T,N,V)           N takes the value V somewhere in T
%       cut(X,N)             the feedback nodes that matter and are not clamped; they determine a trap space

relevant(X,N) :- condition(step,X), matters(X,N).
relevant(X,R) :- condition(step,X), relevant(X,N), not clamp(X,N,0), not clamp(X,N,1), edge(R,N,_).
ruled(X,N) :- condition(step,X), relevant(X,N), not clamp(X,N,0), not clamp(X,N,1).
cut(X,N) :- condition(step,X), ruled(X,N), feedback(N).

view(step,T,X) :- witness(step,T,X).
view(step,P,X) :- probe(step,P,X).
evaluate(step,T,N) :- view(step,T,X), ruled(X,N).
may(T,N,V) :- view(step,T,X), clamp(X,N,V).
may(T,N,V) :- view(step,T,X), ruled(X,N), not feedback(N), V = 0..1, can(T,N,V).

% No rule leads out of a trap space, and in a minimal one each value that a node takes is sustained.
% That is necessary for minimality but not sufficient; probes supply the rest.
{ may(T,N,0..1) } :- witness(step,T,X), cut(X,N).
:- witness(step,T,X), cut(X,N), not may(T,N,0), not may(T,N,1).
:- witness(step,T,X), cut(X,N), V = 0..1, can(T,N,V), not may(T,N,V).
:- witness(step,T,X), cut(X,N), V = 0..1, may(T,N,V), not can(T,N,V).

% A probe grows from its seed by what the rules can give, and no further.
may(P,N,V) :- probe(step,P,X), cut(X,N), seed(P,N,V), not within(step,P,_).
may(P,N,V) :- probe(step,P,X), cut(X,N), V = 0..1, can(P,N,V).
:- inside(step,T,P), probe(step,P,X), cut(X,N), V = 0..1, may(T,N,V), not may(P,N,V).

% Every state of a minimal trap space grows back to all of it.
may(P,N,V) :- within(step,P,T), seed(P,N,V), may(T,N,V).
may(P,N,1-V) :- within(step,P,T), seed(P,N,V), probe(step,P,X), cut(X,N), not may(T,N,V).
inside(step,T,P) :- within(step,P,T).

#defined feedback/1. #defined condition/2. #defined clamp/3. #defined matters/2. #defined witness/3.
#defined probe/3. #defined seed/3. #defined within/3.
