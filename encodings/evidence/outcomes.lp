% Perturbation outcomes, as constraints on the trap spaces of trap_spaces.lp. Grounded once per step.
% Letters: E row of evidence, G census.
%
% In:   observed(E,X,N,Low,High)  under X, the mean of N over minimal trap spaces is in that range, in thousandths
%       active(E)                 the row counts
%       shows(step,T,X)           witness T answers for the ON and OFF rows of X
%       panel(step,G,X), member(G,T)   witnesses of X, enough to show each in-between row from both sides
%       census(step,G,X), member(G,T)  if complete(G), these are all the minimal trap spaces of X
%       listed(step,P,G)          so probe P contains one of them
% Out:  complete(G)               chosen freely; the driver assumes it for as long as that leaves a model

% ON and OFF hold in every minimal trap space.
:- shows(step,T,X), observed(E,X,N,1000,_), active(E), may(T,N,0).
:- shows(step,T,X), observed(E,X,N,_,0), active(E), may(T,N,1).

% A mean lies in one range only.
:- condition(step,X), observed(E,X,N,_,High), observed(E2,X,N,Low,_), High < Low, active(E), active(E2).

% A mean above 0 needs a minimal trap space in which the node is not always off; likewise below 1.
:- panel(step,G,X), observed(E,X,N,Low,_), Low > 0, active(E), not may(T,N,1) : member(G,T).
:- panel(step,G,X), observed(E,X,N,_,High), High < 1000, active(E), not may(T,N,0) : member(G,T).

% Minimal trap spaces are equal or disjoint. Each distinct one counts once, and a free node as a half.
{ complete(G) } :- census(step,G,_).
pair(step,G,X,T,T2) :- census(step,G,X), member(G,T), member(G,T2), T < T2.
apart(G,T,T2) :- pair(step,G,X,T,T2), cut(X,N), V = 0..1, not may(T,N,V), not may(T2,N,1-V).
:- pair(step,G,X,T,T2), complete(G), not apart(G,T,T2), cut(X,N), V = 0..1, may(T,N,V), not may(T2,N,V).
:- pair(step,G,X,T,T2), complete(G), not apart(G,T,T2), cut(X,N), V = 0..1, may(T2,N,V), not may(T,N,V).
repeated(G,T2) :- pair(step,G,X,T,T2), not apart(G,T,T2).
counted(G,T) :- census(step,G,_), member(G,T), not repeated(G,T).
level(G,T,N,1) :- census(step,G,X), observed(_,X,N,_,_), counted(G,T), may(T,N,1).
level(G,T,N,2) :- census(step,G,X), observed(_,X,N,_,_), counted(G,T), not may(T,N,0).
:- census(step,G,X), complete(G), observed(E,X,N,Low,_), 0 < Low, Low < 1000, active(E),
   #sum { 500,T,H : level(G,T,N,H); -L,T : counted(G,T), observed(E,X,N,L,_) } < 0.
:- census(step,G,X), complete(G), observed(E,X,N,_,High), 0 < High, High < 1000, active(E),
   #sum { 500,T,H : level(G,T,N,H); -L,T : counted(G,T), observed(E,X,N,_,L) } > 0.

escapes(G,P,T) :- listed(step,P,G), census(_,G,X), member(G,T), cut(X,N), V = 0..1, may(T,N,V), not may(P,N,V).
:- listed(step,P,G), complete(G), escapes(G,P,T) : member(G,T).

#defined observed/5. #defined active/1. #defined shows/3. #defined panel/3. #defined census/3. #defined member/2.
#defined listed/3.
