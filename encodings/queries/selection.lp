% Rows that the driver switches on and off, to find out which are to blame.
%
% In:   selectable(E).
% Out:  active(E)

{ active(E) } :- selectable(E).

#defined selectable/1.
