% Known mechanisms, as constraints on the prime implicants that rules.lp guesses.
%
% In:   may_be_constant(N,V). may_be_input(N).
%       regulate(N,R)             R must have an effect
%       necessary(N,R)            R is in every prime implicant
%       group(N,G,R,V)            the literal belongs to group G; a term has it only with a whole group
%       keep(N)                   N has its reference rule `given` (see below)
%       canalising(N)             the rule is nested canalising
%       optional(M)               mechanism M may be waived, to find out whether it is to blame;
%                                 M is regulate(N,R), necessary(N,R), group(N), keep(N) or canalising
%       reference(N,I), reference_term(N,I,J), reference_literal(N,I,J,R,V)   a rule to compare with
% Out:  waived(M)
%       departs(N,I)              N's rule is not reference rule I

{ waived(M) } :- optional(M).
guessed(N) :- table(N).
guessed(N) :- terms(N,_).

% A rule is not constant, and does not turn its node into an input, unless the study allows it.
has_term(N) :- term(N,_).
has_literal(N) :- uses(N,_).
:- guessed(N), not has_term(N), not may_be_constant(N,0).
:- guessed(N), has_term(N), not has_literal(N), not may_be_constant(N,1).
reads_more(N) :- uses(N,R,V), (R,V) != (N,1).
:- guessed(N), uses(N,N,1), not reads_more(N), not may_be_input(N).

:- guessed(N), regulate(N,R), not uses(N,R), not waived(regulate(N,R)).

:- guessed(N), necessary(N,R), not uses(N,R), not waived(necessary(N,R)).
:- guessed(N), necessary(N,R), term(N,J), not literal(N,J,R,0), not literal(N,J,R,1), not waived(necessary(N,R)).

partial(N,J,G) :- guessed(N), term(N,J), group(N,G,R,V), not literal(N,J,R,V).
in_whole_group(N,J,R,V) :- guessed(N), literal(N,J,R,V), group(N,G,R,V), not partial(N,J,G).
:- guessed(N), literal(N,J,R,V), group(N,_,R,V), not in_whole_group(N,J,R,V), not waived(group(N)).

% Two rules are the same when their prime implicants are.
unlike(N,I,J,J2) :- reference_term(N,I,J2), literal(N,J,R,V), not reference_literal(N,I,J2,R,V).
unlike(N,I,J,J2) :- reference_literal(N,I,J2,R,V), term(N,J), not literal(N,J,R,V).
matched(N,I,J) :- reference_term(N,I,J2), term(N,J), not unlike(N,I,J,J2).
found(N,I,J2) :- reference_term(N,I,J2), term(N,J), not unlike(N,I,J,J2).
departs(N,I) :- reference(N,I), term(N,J), not matched(N,I,J).
departs(N,I) :- reference_term(N,I,J2), not found(N,I,J2).
:- guessed(N), keep(N), departs(N,given), not waived(keep(N)).

% Nested canalising: layer by layer, peel off the regulators that are in every remaining term (they
% force the rule off) or that are all that is left of one (they force it on). None may be left over.
layer(N,L) :- canalising(N), guessed(N), regulator(N,L,_).
live(N,L,J) :- layer(N,L), term(N,J), not spent(N,L-1,J).
missed(N,L,R) :- live(N,L,J), regulator(N,_,R), not literal(N,J,R,0), not literal(N,J,R,1).
remains(N,L,J,R) :- live(N,L,J), literal(N,J,R,_), not peeled(N,L-1,R).
accompanied(N,L,J) :- remains(N,L,J,R), remains(N,L,J,R2), R < R2.
peeled(N,L,R) :- layer(N,L), uses(N,R), not missed(N,L,R).
peeled(N,L,R) :- remains(N,L,J,R), not accompanied(N,L,J).
spent(N,L,J) :- live(N,L,J), not accompanied(N,L,J).
peeled(N,L,R) :- layer(N,L), peeled(N,L-1,R).
spent(N,L,J) :- layer(N,L), spent(N,L-1,J).
:- layer(N,K), regulators(N,K), uses(N,R), not peeled(N,K,R), not waived(canalising).
:- layer(N,1), uses(N,R,0), uses(N,R,1), not waived(canalising).

#defined may_be_constant/2. #defined may_be_input/1. #defined regulate/2. #defined necessary/2. #defined group/4.
#defined keep/1. #defined canalising/1. #defined optional/1.
#defined reference/2. #defined reference_term/3. #defined reference_literal/5.
