% Everything that a Boolean study needs. With facts from `pyinfer encode --format facts`:
%
%     clingo encodings/study.lp facts.lp 0 --project

#include "rules/rules.lp".
#include "rules/mechanisms.lp".
#include "queries/selection.lp".
#include "rules/show.lp".
#include "dynamics/evaluation.lp".
#include "dynamics/trap_spaces.lp".
#include "evidence/outcomes.lp".
#include "evidence/steady_states.lp".
#include "queries/simplicity.lp".
