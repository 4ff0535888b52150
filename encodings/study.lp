% Everything that a Boolean study needs. With facts from `pyinfer encode --format facts`:
%
%     clingo encodings/study.lp facts.lp 0 --project

#include "rules.lp".
#include "mechanisms.lp".
#include "selection.lp".
#include "show.lp".
#include "evaluation.lp".
#include "trap_spaces.lp".
#include "outcomes.lp".
#include "steady_states.lp".
#include "simplicity.lp".
