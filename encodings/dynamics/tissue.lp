% Applies the rules that rules.lp guesses at every point of trajectories.lp, through evaluation.lp.
% The nodes of rules.lp are species; a node of the tissue is a pair (G,C) of a species and a cell.
% In:   cell(C). sees(C,D).
%       species(G,N)     species number G is node N of rules.lp
%       signal(R,G)      regulator R is on where some neighbour has species G on
%       point(K,P). on(P,N).
% Out:  next(P,N)        N's rule holds at point P

#defined cell/1. #defined species/2. #defined sees/2. #defined signal/2.

% The state of cell C at point P is the subspace at(P,C), which allows one value per regulator.
evaluate(step,at(P,C),N) :- point(_,P), cell(C), species(_,N).
may(at(P,C),R,1) :- point(_,P), species(G,R), on(P,(G,C)).
may(at(P,C),R,1) :- point(_,P), signal(R,G), sees(C,D), on(P,(G,D)).
may(at(P,C),R,0) :- point(_,P), cell(C), edge(R,_,_), not may(at(P,C),R,1).
next(P,(G,C)) :- species(G,N), point(_,P), cell(C), can(at(P,C),N,1).
