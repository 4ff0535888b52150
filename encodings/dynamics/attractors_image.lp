% The states in which `steps` synchronous updates can end. Every state of a cycle is among them.
% In:   node(N), forces(N,1,D) and decision(D,R,V,C), as in attractors_trap.lp
% Out:  fixed(N,V)  N is V in the last state; enumerate with --project

#const steps = 1.
time(0..steps-1).

% on(N,T): N is on at time T. The first state is any.
{ on(N,0) } :- node(N).

% holds(D,T): the state at time T leads from D to 1.
holds(1,T) :- time(T).
holds(D,T) :- decision(D,R,1,C), holds(C,T), on(R,T).
holds(D,T) :- decision(D,R,0,C), holds(C,T), not on(R,T).
on(N,T+1) :- forces(N,1,D), holds(D,T).

fixed(N,1) :- on(N,steps).
fixed(N,0) :- node(N), not on(N,steps).

#show fixed/2.
