% What relative outcomes imply about each other and about plain outcomes, whatever the rules are.
% Letters: E row of evidence, K side (a node under a condition), S is 1 for "more than" and 0 for "at least".
%
% In:   exceeds(E,K,K2,S)      row E puts the mean of K above that of K2; "same as" does so both ways, with S = 0
%       spans(E,K,Low,High)    the plain outcome E has the mean of K in that range, in thousandths
%       active(E)              the row counts
% Out:  mean_over(K,Low,S)     the mean of K is more than, or at least, Low

mean_over(K,0,0) :- exceeds(_,_,K,_).
mean_over(K,Low,0) :- spans(E,K,Low,_), active(E).
mean_over(K,Low,S) :- exceeds(E,K,K2,0), active(E), mean_over(K2,Low,S).
mean_over(K,Low,1) :- exceeds(E,K,K2,1), active(E), mean_over(K2,Low,_).
:- mean_over(_,1000,1).
:- mean_over(K,Low,S), spans(E,K,_,High), active(E), Low + S > High.

% No mean is more than itself. Only a side that is under another can be on a cycle.
mean_under(K2,K) :- exceeds(E,K,K2,1), active(E), exceeds(_,_,K,_).
mean_under(K3,K) :- mean_under(K2,K), exceeds(E,K2,K3,_), active(E).
:- mean_under(K,K).

#defined exceeds/4. #defined spans/4. #defined active/1.
