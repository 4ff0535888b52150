% What a model loses, item by item. The driver knows what each item is worth, and minimises their sum.
% No model loses less than its best answer set does. Grounded once per step.
% Letters: I item, E row, T subspace, K count.
%
% In:   stake(step,I,E)      I is lost if row E scores nothing
%       needed(step,E)       E scores nothing unless it is active
%       wants(I,T,N,V)       I is lost unless N is V throughout T
%       sample(step,E,T,N)   the prediction for E is the share of its samples in which N is on
%       spoils(I,K)          I is lost if K of them have it on
%       voids(step,I,E)      E scores nothing if I is lost
%       restless(E)          from series.lp
% Out:  lose(I)

void(E) :- needed(step,E), not active(E).
void(E) :- stake(step,_,E), restless(E).
void(E) :- voids(step,I,E), lose(I).

level(E,K) :- sample(step,E,_,_), K = #count { T : sample(step,E,T,N), may(T,N,1) }.

lose(I) :- stake(step,I,E), void(E).
lose(I) :- stake(step,I,_), wants(I,T,N,V), may(T,N,1-V).
lose(I) :- stake(step,I,E), spoils(I,K), level(E,K).

#defined stake/3. #defined needed/2. #defined wants/4. #defined sample/4. #defined spoils/2. #defined voids/3.
#defined restless/1.
