% The cheapest rows to drop so that every known conflict loses one.
%
% In:   weight(E,W). conflict(K,E)   row E belongs to conflict K
% Out:  drop(E)

{ drop(E) } :- conflict(_,E).
:- conflict(K,_), not drop(E) : conflict(K,E).
#minimize { W@1,E : drop(E), weight(E,W); 1@0,E : drop(E) }.

#show drop/1.
#defined conflict/2.
