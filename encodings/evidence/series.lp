% Time series, as runs through the states of paths.lp. Grounded once per step.
% Letters: E row, S series, I tick. (S,I) is the state of S at tick I.
%
% In:   course(step,S,X,Pace,Last)   S runs under X from tick 0 to Last; Pace is any, sync or async
%       moment(E,S,I), seen(E,N,V)   row E saw these values at tick I
%       still(E)                     that state is a fixed point
%       defies(E,N)                  the row gives N another value than its clamp, which then waits if the run starts there
%       inexact(E)                   the row has a number between 0 and 1, which no state has
%       active(E)                    the row counts; a run starts at its first row that does
%       lenient(E)                   the row gives the run its shape, but may be missed; see queries/completion.lp
% Out:  restless(E)                  the row is still, but its state is no fixed point

tick(S,0..Last) :- course(step,S,_,_,Last).
state(step,(S,I),X) :- course(step,S,X,_,_), tick(S,I).
row(step,E,S,I,X) :- course(step,S,X,_,_), moment(E,S,I).
begun(S,I) :- row(step,E,S,I,_), active(E).
begun(S,I) :- course(step,S,_,_,_), tick(S,I), begun(S,I-1).

pinned((S,I),N,V) :- row(step,E,S,I,_), seen(E,N,V), active(E), not lenient(E).
pinned((S,I),N,V) :- row(step,E,S,I,X), clamp(X,N,V), active(E), not defies(E,N).
pinned((S,I),N,V) :- course(step,S,X,_,_), clamp(X,N,V), tick(S,I), begun(S,I-1).
:- row(step,E,_,_,_), inexact(E), active(E), not lenient(E).

evaluate(step,(S,I),N) :- row(step,E,S,I,X), still(E), ruled(X,N).
restless(E) :- row(step,E,S,I,X), still(E), ruled(X,N), V = 0..1, can((S,I),N,V), not may((S,I),N,V).
:- row(step,E,_,_,_), restless(E), active(E), not lenient(E).

link(step,S,I,X,Pace) :- course(step,S,X,Pace,Last), I = 0..Last-1.

path(step,(S,I,onward),(S,I),(S,I+1),X) :- link(step,S,I,X,any).
walked((S,I,onward)) :- link(step,S,I,_,any), begun(S,I).

evaluate(step,(S,I),N) :- link(step,S,I,X,Pace), Pace != any, ruled(X,N).
:- link(step,S,I,X,sync), begun(S,I), ruled(X,N), V = 0..1, can((S,I),N,V), not may((S,I+1),N,V).

flips(S,I,N) :- link(step,S,I,X,async), ruled(X,N), V = 0..1, may((S,I),N,V), may((S,I+1),N,1-V).
:- link(step,S,I,X,async), begun(S,I), ruled(X,N), V = 0..1, may((S,I),N,V), may((S,I+1),N,1-V), not can((S,I),N,1-V).
:- link(step,S,I,_,async), begun(S,I), #count { N : flips(S,I,N) } > 1.

% Between two rows, the ticks in which nothing happens may as well come last.
busy(S,I) :- link(step,S,I,_,async), flips(S,I,_).
:- link(step,S,I,_,async), begun(S,I-2), busy(S,I), not busy(S,I-1), not moment(_,S,I).

#defined course/5. #defined moment/3. #defined seen/3. #defined still/1. #defined defies/2. #defined inexact/1.
#defined lenient/1.
