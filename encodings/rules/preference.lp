% Try rules near the first model first. They change less, have few spurious attractors and predict well.
% This guides the search under --heuristic=Domain, and changes no answer set.
%
% In:   hint_term(N,first,J), hint_literal(N,first,J,R,V)   the first model's prime implicants, J from 0

#heuristic literal(N,J,R,V) : slot(N,J), edge(R,N,V), not hint_literal(N,first,J-1,R,V). [1,false]
#heuristic literal(N,J,R,V) : slot(N,J), hint_literal(N,first,J-1,R,V). [1,true]

unhinted(N,C,J) :- regulators(N,K), point(N,K,C), hint_literal(N,first,J,R,V), bit(N,_,R,V,B), C & B = 0.
hinted(N,C) :- regulators(N,K), point(N,K,C), hint_term(N,first,J), not unhinted(N,C,J).
#heuristic implicant(N,C) : hinted(N,C). [1,true]
#heuristic implicant(N,C) : regulators(N,K), point(N,K,C), not hinted(N,C). [1,false]

#defined hint_term/3. #defined hint_literal/5.
