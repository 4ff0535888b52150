% Weighted readouts, as constraints on the censuses of outcomes.lp. Grounded once per step.
% Letters as there; K is an inequality, and S is 1 for "more than" and 0 for "at least".
%
% In:   reaches(step,E,K,G,G2,B,S)   row E puts a weighted sum of means at or above B; all numbers are whole
%       weight(K,I,N,W)              that sum has W times the mean of N in census G (I = 0) or G2 (I = 1)
%       active(E)                    the row counts

% Levels are in halves. Multiplying by both counts clears the means of their denominators.
:- reaches(step,E,K,G,G2,B,S), active(E), complete(G), complete(G2),
   #sum { W,0,N,T,H,T2 : weight(K,0,N,W), level(G,T,N,H), counted(G2,T2);
          W,1,N,T2,H,T : weight(K,1,N,W), level(G2,T2,N,H), counted(G,T);
          -2*B,T,T2 : counted(G,T), counted(G2,T2) } < S.

#defined reaches/7. #defined weight/4.
