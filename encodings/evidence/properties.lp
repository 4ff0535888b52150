% Properties of named states, over paths.lp. Grounded once per step.
% Letters: E row, Y state, H subspace, P probe, X condition, K round.
%
% In:   active(E)                      the row counts
%       fixed_point(step,E,H)          with applied(step,H,Y,X): Y is a fixed point
%       trap_space(step,E,H)           with spread(step,H,Y,X): the pinned values of Y never change
%       in_attractor(step,E,H)         with spread(step,H,Y,X): H is a minimal trap space
%       reach(step,E,H)                with path(step,H,Y,Y2,X)
%       no_reach(step,E,K,H,Y2)        with spread(step,H,Y,X): round K, from 1, of the test that Y does not reach Y2
%       differ(step,E,Y,Y2)
%       minimal(step,E,P,H)            probe P is no trap space that is smaller than H
%       expected(step,E,P)             if probe P is a fixed point, it has the values of some pattern(E,J), listed(E,J,N,V)
%       from(E,H)                      but only if it lies in H
% Out:  pending(E,K)                   round K has not yet shown that there is no path; the driver then adds one
:- fixed_point(step,E,H), active(E), applied(step,H,Y,X), relevant(X,N), V = 0..1, can(H,N,V), not may(Y,N,V).

:- trap_space(step,E,H), active(E), spread(step,H,Y,_), pinned(Y,N,V), may(H,N,1-V).

walked(H) :- reach(step,E,H), active(E).

distinct(E) :- differ(step,E,Y,Y2), may(Y,N,V), may(Y2,N,1-V).
:- differ(step,E,_,_), active(E), not distinct(E).

% Free all that can be freed. If the target lies outside, there is no path. Otherwise freeze the nodes that
% cannot come back to the target's value, and start again; if there are no new ones, a path exists.
round(step,E,K,H,Y,Y2,X) :- no_reach(step,E,K,H,Y2), spread(step,H,Y,X).
frozen(H,N) :- round(step,E,K,H,_,_,_), stuck(E,K-1,N).
stuck(E,K,N) :- round(step,E,K,_,_,_,_), stuck(E,K-1,N).
stuck(E,K,N) :- round(step,E,K,H,_,Y2,X), ruled(X,N), V = 0..1, may(Y2,N,V), may(H,N,1-V), not can(H,N,V).
barred(E,K) :- round(step,E,K,_,_,_,_), barred(E,K-1).
barred(E,K) :- round(step,E,K,H,_,Y2,X), relevant(X,N), V = 0..1, may(Y2,N,V), not may(H,N,V).
barred(E,K) :- round(step,E,K,_,_,Y2,X), clamp(X,N,V), may(Y2,N,1-V).
again(E,K) :- round(step,E,K,_,_,_,_), stuck(E,K,N), not stuck(E,K-1,N).
pending(E,K) :- round(step,E,K,_,_,_,_), active(E), not barred(E,K).
:- round(step,E,K,_,_,_,_), pending(E,K), not again(E,K).
% In a minimal trap space each value is sustained, and any trap space that meets it holds all of it.
:- in_attractor(step,E,H), active(E), spread(step,H,_,X), relevant(X,N), V = 0..1, may(H,N,V), not can(H,N,V).
beside(step,P,H) :- minimal(step,_,P,H).
beside(step,P,H) :- expected(step,E,P), from(E,H).
disjoint(P,H) :- beside(step,P,H), probe(step,P,X), relevant(X,N), V = 0..1, not may(P,N,V), not may(H,N,1-V).
:- minimal(step,E,P,H), active(E), not disjoint(P,H), may(H,N,V), not may(P,N,V).

excused(P) :- expected(step,_,P), probe(step,P,X), cut(X,N), may(P,N,0), may(P,N,1).
excused(P) :- expected(step,E,P), from(E,H), disjoint(P,H).
excused(P) :- expected(step,E,P), pattern(E,J), may(P,N,V) : listed(E,J,N,V).
:- expected(step,E,P), active(E), not excused(P).

#defined fixed_point/3. #defined trap_space/3. #defined in_attractor/3. #defined reach/3. #defined no_reach/5.
#defined differ/4. #defined minimal/4. #defined expected/3. #defined from/2. #defined pattern/2. #defined listed/4.
