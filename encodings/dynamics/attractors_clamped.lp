% With attractors_trap.lp: the trap spaces under any clamps, which the driver picks by assumptions.
% In:   node(N).
% Out:  clamped(N)   N is held; fixed(N,V) says at which value

{ clamped(N) } :- node(N).
