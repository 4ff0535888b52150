% Which edges must be added before the steady states can be fixed points? If a node is on in one state
% and off in another, some regulator must differ between them in the right direction. This is only
% necessary, so it bounds the number of edges from below, and each answer is checked afterwards.
%
% In:   node(N). steady(E).
%       measured(E,N,V)   node N has the value V (0 or 1) in state E
%       clamped(E,N)      N is held there, so its rule does not apply
%       edge(R,N,V)       N's rule may use the literal "R is V": 1 activates, 0 inhibits
%       may_be_constant(N,V)
%       open(N)           edges into N may be added
%       most(M)           the largest size that is asked for
% Out:  added(N,R,V)      N's rule may now use that literal too
%       size(K)           chosen freely, and assumed by the driver: exactly K edges are added

{ value(E,N,0..1) } = 1 :- steady(E), node(N), not measured(E,N,0), not measured(E,N,1).
value(E,N,V) :- measured(E,N,V).

{ added(N,R,V) } :- open(N), node(R), V = 0..1, not edge(R,N,V).

differs(E,E2,N) :- value(E,N,1), value(E2,N,0), not clamped(E,N), not clamped(E2,N), E != E2.
explained(E,E2,N) :- differs(E,E2,N), edge(R,N,V), value(E,R,V), value(E2,R,1-V).
explained(E,E2,N) :- differs(E,E2,N), added(N,R,V), value(E,R,V), value(E2,R,1-V).
:- differs(E,E2,N), not explained(E,E2,N).

% A rule that is on while all its literals are false is always on; likewise for off.
supported(E,N) :- value(E,N,W), edge(R,N,V), value(E,R,1-(V^W)).
supported(E,N) :- value(E,N,W), added(N,R,V), value(E,R,1-(V^W)).
:- value(E,N,W), open(N), not clamped(E,N), not may_be_constant(N,W), not supported(E,N).

% Redundant, but it spares the solver from counting its way through nodes that need an edge each.
gains(N) :- added(N,_,_).
:- size(K), #count { N : gains(N) } > K.

{ size(K) } :- most(M), K = 1..M.
:- size(K), #count { R,N,V : added(N,R,V) } != K.

#show added/3.
#defined measured/3. #defined clamped/2. #defined edge/3. #defined open/1. #defined may_be_constant/2.
