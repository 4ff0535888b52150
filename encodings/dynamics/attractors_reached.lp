% With attractors_trap.lp: only the trap spaces within the smallest one around some completion of a state.
% What lies within such a trap space is one too, so the minimal ones among them are minimal among all.
% In:   start(N,V)  N is V in the state

{ begins(N,0..1) } = 1 :- node(N).
:- start(N,V), not begins(N,V).

% may(N,V): the smallest trap space has states in which N is V. escapes(D): one of its states leads from D to 0.
may(N,V) :- begins(N,V).
may(N,1-V) :- forces(N,V,D), escapes(D).
escapes(0).
escapes(D) :- decision(D,R,V,C), escapes(C), may(R,V).

:- node(N), V = 0..1, not may(N,V), not fixed(N,1-V).
