% Under synchronous update, the initial states reach the observed attractors within `horizon` steps.
% Combine it with a file that guesses rules and derives next/2, interactions.lp or tissue.lp.
% In:   trial(E,K)         row E is condition K, and active(E) if it counts
%       held(K,N,V)        condition K holds node N at V (0 or 1)
%       start(K,R,W)       R is an initial state of condition K, given W times
%       reaches(K,A,W)     W of K's initial states end in attractor A
%       phase(K,A,S,S2)    state S lies on attractor A of K, and S2 follows it
%       given(X,N)         node N is on in the initial or attractor state X
%                          (conditions with the same clamps use the same names for equal states and attractors)
%       next(P,N)          N's rule holds at point P
% Out:  point(K,P)         P is a state of K at which the rules are applied: an attractor's S, or (R,T)
%       on(P,N)            node N is on at P; (R,T) is R after T steps
% The constant `horizon` must be set. With -1 no initial state is followed; what is impossible then is so at every horizon.

#defined held/3. #defined start/3. #defined reaches/3. #defined phase/4. #defined given/2.
asked(K) :- trial(E,K), active(E).

% after(P,N): node N is on one step after point P.
after(P,N) :- point(K,P), next(P,N), not held(K,N,0).
after(P,N) :- point(K,P), held(K,N,1).

% Every observed attractor is one: each of its states leads to the next.
point(K,S) :- phase(K,_,S,_).
on(S,N) :- phase(_,_,S,_), given(S,N).
:- asked(K), phase(K,_,S,S2), after(S,N), not given(S2,N).
:- asked(K), phase(K,_,S,S2), given(S2,N), not after(S,N).

% A state has one fate, whatever the rules. So conditions that share an initial state share an attractor,
% and initial states that lie on an observed attractor count towards it.
shares(K,K2) :- reaches(K,A,_), reaches(K2,A,_), K < K2.
:- asked(K), asked(K2), start(K,R,_), start(K2,R,_), K < K2, not shares(K,K2).
lies(K,K2,A) :- start(K,R,_), phase(K2,A,R,_).
:- asked(K), asked(K2), lies(K,K2,A), #sum { V,R : start(K,R,V), phase(K2,A,R,_); -W : reaches(K,A,W) } > 0.

% Follow each initial state.
point(K,(R,T)) :- start(K,R,_), T = 0..horizon-1.
on((R,0),N) :- start(_,R,_), given(R,N).
on((R,T+1),N) :- after((R,T),N).

% ends(R,A): R is on attractor A at the horizon; off(R,S): it is not in state S then.
off(R,S) :- start(K,R,_), phase(K,_,S,_), on((R,horizon),N), not given(S,N).
off(R,S) :- start(K,R,_), phase(K,_,S,_), given(S,N), not on((R,horizon),N).
ends(R,A) :- start(K,R,_), phase(K,A,S,_), not off(R,S).
:- horizon >= 0, asked(K), reaches(K,A,W), #sum { V,R : start(K,R,V), ends(R,A) } != W.

% The counts imply this, but the solver learns it sooner when told.
:- horizon >= 0, asked(K), start(K,R,_), not ends(R,A) : reaches(K,A,_).
