% Prefer the lightest fitting model.
% In:   burden(X,W)   the model costs W for reason X

#defined burden/2.
#minimize { W,X : burden(X,W); 0,nothing }.
