% Guess a rule for every node that respects the signs of the graph.
% Letters: N node, R regulator, V and W values (0 or 1), J term, L level, C cube, D vertex.
%
% In:   node(N).
%       edge(R,N,V)        N's rule may use the literal "R is V": 1 activates, 0 inhibits
%       regulator(N,L,R)   R is the L-th regulator of N, from 1
%       and per node one of these forms:
%       table(N)           any function; one answer set each
%       terms(N,S)         at most S terms, each regulator with one sign; small, but not every function
%       option(N,I,D)      one of the listed rules; rule I is the BDD with root D, where 0 and 1 are the constants
%                          decision(N,D,R,V,D2)  from vertex D, go to D2 if R is V
%                          option_term(N,I,J), option_literal(N,I,J,R,V)  its prime implicants, unless too many
%       open(N)            no rule is chosen; see evaluation.lp
% Out:  term(N,J)          J is a prime implicant of N's rule
%       literal(N,J,R,V)   it needs R to be V
%       uses(N,R,V), uses(N,R)   some prime implicant has that literal, or that regulator
%       chosen(N,I)        the listed rule that N has
%       arc/4, arc/6       the rule as a branching program; see evaluation.lp

regulators(N,K) :- node(N), K = #count { L : regulator(N,L,_) }.
both_signs(N,R) :- edge(R,N,0), edge(R,N,1).
uses(N,R,V) :- literal(N,_,R,V).
uses(N,R) :- uses(N,R,_).

% --- Tables. A cube is a set of literals, one bit each. A point is a cube that stands for one row of
% the truth table: it has one of the two literals of every regulator that may act both ways.
bit(N,L,R,V,2**(2*L-2+V)) :- table(N), regulator(N,L,R), edge(R,N,V).
prefix(N,0,0) :- table(N).
prefix(N,L,C) :- prefix(N,L-1,C), regulator(N,L,_).
prefix(N,L,C+B) :- prefix(N,L-1,C), bit(N,L,_,_,B).
cube(N,C) :- regulators(N,K), prefix(N,K,C).
point(N,0,0) :- table(N).
point(N,L,C) :- point(N,L-1,C), regulator(N,L,R), not both_signs(N,R).
point(N,L,C+B) :- point(N,L-1,C), bit(N,L,_,_,B).

{ implicant(N,C) } :- regulators(N,K), point(N,K,C).

% Sign consistency: a further literal never switches the rule off.
:- regulators(N,K), point(N,K,C), implicant(N,C), bit(N,_,R,_,B), not both_signs(N,R), C & B = 0, not implicant(N,C+B).

% A cube that leaves out such a regulator implies the rule if both its halves do.
halves(N,C,C+B,C+2*B) :- cube(N,C), both_signs(N,R), bit(N,_,R,0,B), C & (3*B) = 0.
implicant(N,C) :- halves(N,C,C0,C1), implicant(N,C0), implicant(N,C1).

shortened(N,C,C-B) :- cube(N,C), bit(N,_,_,_,B), C & B > 0.
shorter(N,C) :- shortened(N,C,C2), implicant(N,C2).
term(N,C) :- implicant(N,C), not shorter(N,C).
literal(N,C,R,V) :- table(N), term(N,C), bit(N,_,R,V,B), C & B > 0.

% Walk from a row with value W to the root, one regulator a step. With one sign, the regulator matters
% only where its other value could spoil W.
tail(N,W,L,C,16*C+L) :- point(N,L,C), regulator(N,L+1,_), W = 0..1.
tail(N,1,K,C,start) :- regulators(N,K), point(N,K,C), implicant(N,C).
tail(N,0,K,C,start) :- regulators(N,K), point(N,K,C), not implicant(N,C).
arc(N,W,D,16*(C-B)+L-1,R,V) :- tail(N,W,L,C,D), bit(N,L,R,V,B), C & B > 0, both_signs(N,R).
arc(N,1,D,16*(C-B)+L-1,R,V) :- tail(N,1,L,C,D), bit(N,L,R,V,B), C & B > 0.
arc(N,1,D,16*C+L-1) :- tail(N,1,L,C,D), bit(N,L,R,_,B), C & B = 0, not both_signs(N,R).
arc(N,0,D,16*C+L-1,R,1-V) :- tail(N,0,L,C,D), bit(N,L,R,V,B), C & B = 0, not both_signs(N,R).
arc(N,0,D,16*(C-B)+L-1) :- tail(N,0,L,C,D), bit(N,L,R,_,B), C & B > 0, not both_signs(N,R).
arc(N,W,start,0) :- tail(N,W,0,0,start).

% --- A bounded number of terms, none of which contains another.
slot(N,1..S) :- terms(N,S).
{ term(N,J) } :- slot(N,J).
:- slot(N,J), term(N,J), J > 1, not term(N,J-1).
{ literal(N,J,R,V) } :- slot(N,J), term(N,J), edge(R,N,V).
:- terms(N,_), uses(N,R,0), uses(N,R,1).
exceeds(N,J,J2) :- slot(N,J), slot(N,J2), J != J2, literal(N,J,R,V), not literal(N,J2,R,V).
:- slot(N,J), slot(N,J2), J != J2, term(N,J), term(N,J2), not exceeds(N,J,J2).

% On: pass all literals of one term. Off: miss a literal of every term.
lacks(N,J,R) :- slot(N,J), regulator(N,_,R), not literal(N,J,R,0), not literal(N,J,R,1).
passed(N,J,0,start) :- slot(N,J), term(N,J).
passed(N,J,L,(J,L)) :- slot(N,J), regulator(N,L,_).
next(N,J,L,(J,L)) :- slot(N,J), regulator(N,L,_), regulator(N,L+1,_).
next(N,J,K,0) :- slot(N,J), regulators(N,K).
arc(N,1,D,D2) :- passed(N,J,L-1,D), next(N,J,L,D2), regulator(N,L,R), lacks(N,J,R).
arc(N,1,D,D2,R,V) :- passed(N,J,L-1,D), next(N,J,L,D2), regulator(N,L,R), literal(N,J,R,V).
before(N,S,start) :- terms(N,S).
before(N,J,J) :- slot(N,J), slot(N,J+1).
arc(N,0,D,J-1) :- before(N,J,D), not term(N,J).
arc(N,0,D,J-1,R,1-V) :- before(N,J,D), literal(N,J,R,V).

% --- Listed rules.
listed(N) :- option(N,_,_).
several(N) :- option(N,I,_), option(N,I2,_), I = 0, I2 = 1.
chosen(N,I) :- option(N,I,_), not several(N).
{ chosen(N,I) : option(N,I,_) } = 1 :- several(N).
term(N,J) :- chosen(N,I), option_term(N,I,J).
literal(N,J,R,V) :- chosen(N,I), option_literal(N,I,J,R,V).

source(N,D,start) :- chosen(N,I), option(N,I,D).
source(N,D,D) :- decision(N,_,_,_,D), D > 1.
arc(N,W,start,0) :- source(N,W,start), W = 0..1.
arc(N,W,S,0,R,V) :- source(N,D,S), decision(N,D,R,V,W), W = 0..1.
arc(N,W,S,D2,R,V) :- source(N,D,S), decision(N,D,R,V,D2), D2 > 1, W = 0..1.

#defined table/1. #defined terms/2. #defined option/3. #defined option_term/3. #defined option_literal/5.
#defined decision/5. #defined edge/3. #defined regulator/3.
