% States, and most permissive paths between them. Grounded once per step, with trap_spaces.lp.
% Letters: Y state, H subspace, X condition. Under X, a clamp takes the place of its node's rule.
%
% In:   state(step,Y,X)        Y has one value for each node that is relevant under X
%       pinned(Y,N,V)          that value is V
%       applied(step,H,Y,X)    H is a copy of Y, in which the rules are applied
%       spread(step,H,Y,X)     H grows from Y by what the rules can give, but at the nodes that are frozen(H,N)
%       path(step,H,Y,Y2,X)    if walked(H), a most permissive path leads from Y to Y2, within H
% Out:  may(Y,N,V), may(H,N,V), can(H,N,V)   as in evaluation.lp

{ may(Y,N,1) } :- state(step,Y,X), relevant(X,N), not pinned(Y,N,0).
may(Y,N,1) :- state(step,Y,_), pinned(Y,N,1).
may(Y,N,0) :- state(step,Y,X), relevant(X,N), not may(Y,N,1).
:- state(step,Y,_), pinned(Y,N,0), pinned(Y,N,1).

around(step,H,Y,X) :- applied(step,H,Y,X).
around(step,H,Y,X) :- spread(step,H,Y,X).
may(H,N,V) :- around(step,H,Y,X), relevant(X,N), V = 0..1, may(Y,N,V).
evaluate(step,H,N) :- around(step,H,_,X), ruled(X,N).
can(H,N,V) :- around(step,H,_,X), clamp(X,N,V).
may(H,N,V) :- spread(step,H,_,X), relevant(X,N), V = 0..1, can(H,N,V), not frozen(H,N).

% A path frees some nodes, one after the other, and each must then be able to take its value in Y2.
spread(step,H,Y,X) :- path(step,H,Y,_,X).
{ frozen(H,N) } :- path(step,H,_,_,X), ruled(X,N).
:- path(step,H,_,Y2,X), walked(H), relevant(X,N), V = 0..1, may(Y2,N,V), not may(H,N,V).
:- path(step,H,_,Y2,X), walked(H), relevant(X,N), V = 0..1, may(Y2,N,V), may(H,N,1-V), not can(H,N,V).

#defined state/3. #defined pinned/3. #defined applied/4. #defined spread/4. #defined path/5. #defined walked/1.
