% The order among fitting models: fewer pool edges, then fewer changed rules, then fewer literals.
% Grounded once per step.
%
% In:   pool(R,N,V)              the edge comes from the pool
%       departs(N,draft)         from mechanisms.lp
%       at_most(step,M,Most)     M is pool, changes or literals
% Out:  bounded(M,Most)          chosen freely, and assumed by the driver: the measure is within that bound

{ bounded(M,Most) } :- at_most(step,M,Most).
:- at_most(step,pool,Most), bounded(pool,Most), #count { N,R,V : uses(N,R,V), pool(R,N,V) } > Most.
:- at_most(step,changes,Most), bounded(changes,Most), #count { N : departs(N,draft) } > Most.
:- at_most(step,literals,Most), bounded(literals,Most), #count { N,J,R : literal(N,J,R,_) } > Most.

#defined pool/3. #defined at_most/3.
