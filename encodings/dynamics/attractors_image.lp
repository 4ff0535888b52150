% The states in which `steps` synchronous updates can end. Every state of a cycle is among them.
% In:   node(N), forces(N,1,D) and decision(D,R,V,C), as in attractors_trap.lp
%       start(N,V)  optional; N is V in the first state
% Out:  fixed(N,V)  N is V in the last state; enumerate with --project

#const steps = 1.
time(0..steps-1).

% on(N,T): N is on at time T.
{ on(N,0) } :- node(N).
:- start(N,0), on(N,0).
:- start(N,1), not on(N,0).
#defined start/2.

% holds(D,T): the state at time T leads from D to 1.
holds(1,T) :- time(T).
holds(D,T) :- decision(D,R,1,C), holds(C,T), on(R,T).
holds(D,T) :- decision(D,R,0,C), holds(C,T), not on(R,T).
on(N,T+1) :- forces(N,1,D), holds(D,T).

fixed(N,1) :- on(N,steps).
fixed(N,0) :- node(N), not on(N,steps).

#show fixed/2.
