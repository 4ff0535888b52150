% What the guessed rules can give in a subspace. A state is a subspace that allows one value per node.
% The driver grounds this file once per step of a refinement, with a number for the constant `step`.
%
% In:   evaluate(step,T,N)   apply N's rule in subspace T
%       may(T,R,V)           T has states in which R is V
%       arc(N,W,D,D2), arc(N,W,D,D2,R,V)   from rules.lp: the rule can be W if a path leads from
%                            vertex `start` to vertex 0; an arc of the second kind needs may(T,R,V)
% Out:  can(T,N,W)           N's rule is W in some state of T. It depends on may/3 only positively,
%                            so a least fixed point over both is the smallest trap space around a state.

reach(T,N,W,D2) :- evaluate(step,T,N), arc(N,W,start,D2).
reach(T,N,W,D2) :- evaluate(step,T,N), arc(N,W,start,D2,R,V), may(T,R,V).
reach(T,N,W,D2) :- evaluate(step,T,N), reach(T,N,W,D), arc(N,W,D,D2).
reach(T,N,W,D2) :- evaluate(step,T,N), reach(T,N,W,D), arc(N,W,D,D2,R,V), may(T,R,V).
can(T,N,W) :- evaluate(step,T,N), W = 0..1, reach(T,N,W,0).

% An open rule may give anything that some allowed rule could. That admits more than all real rules
% together, so a contradiction under it is a proof, while an answer set is not a model.
{ can(T,N,W) } :- evaluate(step,T,N), open(N), may_be_constant(N,W).
{ can(T,N,1) } :- evaluate(step,T,N), open(N), edge(R,N,V), may(T,R,V).
{ can(T,N,0) } :- evaluate(step,T,N), open(N), edge(R,N,V), may(T,R,1-V).
:- evaluate(step,T,N), open(N), not can(T,N,0), not can(T,N,1).
needs(T,N,R,V) :- evaluate(step,T,N), open(N), necessary(N,R), edge(R,N,V), not both_signs(N,R), not waived(necessary(N,R)).
:- evaluate(step,T,N), needs(T,N,R,V), can(T,N,1), not may(T,R,V).
:- evaluate(step,T,N), needs(T,N,R,V), may(T,R,1-V), not can(T,N,0).

#defined open/1.
