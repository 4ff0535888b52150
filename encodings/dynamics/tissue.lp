% Applies the rules that rules.lp guesses at every point of trajectory_goal.lp, through evaluation.lp.
% The nodes of rules.lp are species; a node of the tissue is a pair (G,C) of a species and a cell.
% In:   cell(C). sees(C,D).
%       species(G,N)     species number G is node N of rules.lp
%       signal(R,G)      regulator R is on where some neighbour has species G on
%       price(M,W)       the cost of each edge from the pool, changed rule, or literal; M is pool, changes or literals
%       point(K,P). on(P,N).
% Out:  next(P,N)        N's rule holds at point P
%       burden(X,W)      the model costs W for reason X; see trajectory_size.lp

#defined cell/1. #defined species/2. #defined price/2. #defined sees/2. #defined signal/2. #defined pool/3.

% The state of cell C at point P is the subspace (P,C), which allows one value per regulator.
evaluate(step,(P,C),N) :- point(_,P), cell(C), species(_,N).
may((P,C),R,1) :- point(_,P), species(G,R), on(P,(G,C)).
may((P,C),R,1) :- point(_,P), signal(R,G), sees(C,D), on(P,(G,D)).
may((P,C),R,0) :- point(_,P), cell(C), edge(R,_,_), not may((P,C),R,1).
next(P,(G,C)) :- species(G,N), can((P,C),N,1).

burden((pool,R,N,V),W) :- price(pool,W), pool(R,N,V), uses(N,R,V).
burden((changes,N),W) :- price(changes,W), departs(N,draft).
burden((literals,N,J,R),W) :- price(literals,W), literal(N,J,R,_).
