% With attractors_trap.lp: the fixed points, or the one nearest to some observed values.
% In:   observed(N,V)  optional; N was seen to be V

:- node(N), not fixed(N,0), not fixed(N,1).

#defined observed/2.
#minimize { 1,N : observed(N,V), not fixed(N,V) }.
