% The trap spaces of a network: subspaces that no update leaves.
% With --heuristic=Domain --enum-mode=domRec --dom-mod=true,show only the minimal ones are found.
% In:   node(N).
%       forces(N,V,D)      N's rule is surely V wherever the decision diagram D leads to 1
%       decision(D,R,V,C)  diagram D goes on with C if regulator R is V; 0 and 1 are the ends
%       clamped(N)         N's rule does not count
% Out:  fixed(N,V)         N is V throughout the subspace

{ fixed(N,0..1) } 1 :- node(N).

% Some state of the subspace leads from D to 0.
fails(0).
fails(D) :- decision(D,R,V,C), fails(C), not fixed(R,1-V).

% A fixed node keeps its value in every state.
:- fixed(N,V), forces(N,V,D), fails(D), not clamped(N).

#show fixed/2.
#defined clamped/1.
