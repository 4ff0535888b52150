% The best completion of the evidence for one given model, whose rules come as the arcs of evaluation.lp.
% Grounded once per step.
%
% In:   wanted(step,Y,N,V,C)   it costs C if N is not V in state Y
%       worth(step,E,C)        it costs C to give up row E
%       restless(E)            from series.lp; as few as possible, before all else
% Out:  on(Y,N), active(E), restless(E), pending(E,K)

{ active(E) } :- worth(step,E,_).
on(Y,N) :- state(step,Y,_), may(Y,N,1).

#minimize { C@1,Y,N : wanted(step,Y,N,V,C), may(Y,N,1-V);
            C@1,E : worth(step,E,C), not active(E);
            1@2,E : row(step,E,_,_,_), restless(E) }.

#show on/2. #show active/1. #show restless/1. #show pending/2.
#defined wanted/5. #defined worth/3. #defined row/5. #defined restless/1. #defined pending/2.
