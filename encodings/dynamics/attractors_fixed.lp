% With attractors_trap.lp: the fixed points, or the one nearest to some observed values.
% In:   observed(N,V,C,P)  optional; N was seen to be V, and missing that costs C at priority P

:- node(N), not fixed(N,0), not fixed(N,1).

#defined observed/4.
#minimize { C@P,N : observed(N,V,C,P), not fixed(N,V) }.
