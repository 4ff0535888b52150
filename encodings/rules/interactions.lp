% Dominant inhibition: choose interactions once for all cells, and apply them at every point.
% A node is a pair (G,C) of a species and a cell. Combine it with trajectories.lp.
% In:   cell(C).
%       sees(C,D)             cell D is a neighbour of cell C
%       interaction(I,G,V,M)  I activates (V = 1) or inhibits (V = -1) species G when term M holds
%       candidate(I,S)        I is optional, and has S literals; the others are prespecified
%       local(M,G,V)          term M needs species G on (V = 1) or off (V = -1) in the cell itself
%       remote(M,G,V)         the same, in one neighbour for all such literals
%       drafted(I)            the draft has candidate I
%       point(K,P). on(P,N).
% Out:  chosen(I)             candidate I is in the model
%       next(P,N)             N's rule holds at point P
%       departs(I,draft), literal(I,0,L,1)   what simplicity.lp counts: changes, and the literals of candidates

#defined sees/2. #defined candidate/2. #defined interaction/4. #defined local/3. #defined remote/3.
#defined cell/1. #defined drafted/1.

{ chosen(I) } :- candidate(I,_).
:- chosen(I), chosen(J), interaction(I,G,1,M), interaction(J,G,-1,M).

% acts(G,V,M): the model has this interaction.
acts(G,V,M) :- interaction(I,G,V,M), chosen(I).
acts(G,V,M) :- interaction(I,G,V,M), not candidate(I,_).

% holds(P,C,M): term M is true in cell C; across(P,C,M): some neighbour of C meets its remote literals.
term(M) :- interaction(_,_,_,M).
crossing(M) :- remote(M,_,_).
across(P,C,M) :- point(_,P), crossing(M), sees(C,D), on(P,(G,D)) : remote(M,G,1); not on(P,(G,D)) : remote(M,G,-1).
holds(P,C,M) :- point(_,P), term(M), cell(C), across(P,C,M) : crossing(M);
                on(P,(G,C)) : local(M,G,1); not on(P,(G,C)) : local(M,G,-1).

% pushed(P,N,V): an activator (V = 1) or an inhibitor (V = -1) of node N holds.
pushed(P,(G,C),V) :- acts(G,V,M), holds(P,C,M).

% A species with inhibitors alone is on unless inhibited; one without interactions is off.
signed(G,V) :- acts(G,V,_).
default(G) :- signed(G,-1), not signed(G,1).
next(P,N) :- pushed(P,N,1), not pushed(P,N,-1).
next(P,(G,C)) :- point(_,P), cell(C), default(G), not pushed(P,(G,C),-1).

departs(I,draft) :- chosen(I), not drafted(I).
departs(I,draft) :- drafted(I), not chosen(I).
literal(I,0,1..S,1) :- chosen(I), candidate(I,S).

#show chosen/1.
