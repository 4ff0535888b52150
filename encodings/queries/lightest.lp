% The measures of simplicity.lp, for the solver to minimise by itself.
% In:   priority(M,P)   measure M comes before those of a lower P

#minimize { 1@P,N,R,V : priority(pool,P), uses(N,R,V), pool(R,N,V);
            1@P,N : priority(changes,P), departs(N,draft);
            1@P,N,J,R : priority(literals,P), literal(N,J,R,_);
            0@0 }.
