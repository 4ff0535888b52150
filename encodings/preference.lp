% Try short terms first. Simple rules have few spurious attractors, so fewer candidates are refuted.
% This guides the search under --heuristic=Domain, and changes no answer set.

#heuristic literal(N,J,R,V) : slot(N,J), edge(R,N,V). [1,false]
