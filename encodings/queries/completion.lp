% The best completion of the evidence for one given model, whose rules come as the arcs of evaluation.lp.
% Grounded once per step.
%
% In:   wanted(step,Y,N,V,C)   it costs C if N is not V in state Y
%       forfeit(step,Y,E,C)    but if row E is restless, Y costs C in all
%       worth(step,E,C)        it costs C to give up row E
%       asked(step,Y)          the values of Y are shown
%       restless(E)            from series.lp; as few as possible, before all else
% Out:  on(Y,N), active(E), restless(E), pending(E,K)

{ active(E) } :- worth(step,E,_).
on(Y,N) :- asked(step,Y), may(Y,N,1).
lost(Y) :- forfeit(step,Y,E,_), restless(E).

#minimize { C@1,Y,N : wanted(step,Y,N,V,C), may(Y,N,1-V), not lost(Y);
            C@1,Y : forfeit(step,Y,_,C), lost(Y);
            C@1,E : worth(step,E,C), not active(E);
            1@2,E : row(step,E,_,_,_), restless(E) }.

#show on/2. #show active/1. #show restless/1. #show pending/2.
#defined wanted/5. #defined asked/2. #defined forfeit/4. #defined worth/3. #defined row/5. #defined restless/1. #defined pending/2.
