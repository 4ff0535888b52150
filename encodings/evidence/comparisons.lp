% Relative outcomes, as constraints on the witnesses of trap_spaces.lp and the censuses of outcomes.lp.
% Grounded once per step. Letters as there; S is 1 for "more than" and 0 for "at least".
%
% In:   tops(step,E,T,N,T2,N2,S)       row E puts one mean above another. Witness T is where the first node, N, is
%                                      highest, and T2 where the second is lowest
%       outweighs(step,E,G,N,G2,N2,S)  the same of the censuses of the two conditions
%       active(E)                      the row counts
% Out:  short(E,H)                     as in ceiling.lp

% A mean lies between its extremes. Levels are in halves: 0 for off, 1 for free and 2 for on.
behind(step,E,S,H) :- tops(step,E,T,N,T2,N2,S), H = 1..2,
    #sum { 1,a : may(T2,N2,1); 1,b : not may(T2,N2,0); -1,c : may(T,N,1); -1,d : not may(T,N,0) } >= H - S.
:- behind(step,E,_,1), active(E).

% "Higher" and "lower" earn all or nothing; "same" loses the distance.
short(E,1..2) :- behind(step,E,1,1).
short(E,H) :- behind(step,E,0,H).

% Two means are compared by multiplying each sum with the other's count.
:- outweighs(step,E,G,N,G2,N2,S), active(E), complete(G), complete(G2),
   #sum { 1,T,H,T2 : level(G,T,N,H), counted(G2,T2); -1,T2,H,T : level(G2,T2,N2,H), counted(G,T) } < S.

#defined tops/7. #defined outweighs/7.
