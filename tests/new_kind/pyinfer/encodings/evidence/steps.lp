% In:   update(step,T,E,N,V)   row E says that N's rule gives V in state T

evaluate(step,T,N) :- update(step,T,_,N,_).
:- update(step,T,E,N,V), active(E), not can(T,N,V).
