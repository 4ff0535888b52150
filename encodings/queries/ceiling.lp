% Points that a model is sure to lose. Their least sum over all models gives a ceiling on the score.
%
% Agreement above a half with ON needs a minimal trap space in which the node is on, and any agreement
% needs one in which it is not off. A row scores no more than its own agreement or that of a row above it.
% Rows with nothing below them may share a witness: their sum is a mean over trap spaces, and so at most
% its value in the best one.
%
% In:   holds(step,E,T,N,V)    row E wants N fixed to V, and is judged by witness T
%       allows(step,E,T,N,V)   row E scores nothing unless N can be V in witness T
%       rank(E,K), above(K2,K)  the rows of rank K2 stand above those of rank K; given in the last step
% Out:  short(E,H)             row E loses half H (1 or 2) of its weight

lost(E,1) :- holds(step,E,T,N,V), may(T,N,1-V).
lost(E,2) :- holds(step,E,T,N,V), not may(T,N,V).
lost(E,1..2) :- allows(step,E,T,N,V), not may(T,N,V).

short(E,H) :- lost(E,H), rank(E,_).
weak(K,H) :- lost(E,H), rank(E,K).
short(E,H) :- weak(K2,H), above(K2,K), rank(E,K).

#defined holds/5. #defined allows/5. #defined rank/2. #defined above/2.
