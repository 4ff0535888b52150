"""Gradient descent and annealing for multi-level models."""

from dataclasses import replace

from pyinfer.evidence.levels import Levels
from pyinfer.heuristics.weighted.annealing import search
from pyinfer.heuristics.weighted.fit import Settings, plain_model, readings_of
from pyinfer.heuristics.weighted.gradient import descend
from pyinfer.heuristics.weighted.space import Lattice
from pyinfer.inference.searches.search import BaseSearch
from pyinfer.model.findings import Claim
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.results import Finding
from pyinfer.model.weighted import WeightedSpace
from pyinfer.runtime.errors import InputError
from pyinfer.scoring.study import score_evidence

MOST_MODELS = 1000
EPOCHS_ALONE, EPOCHS_FIRST = 2000, 200
FINENESS = {"gradient": 64, "auto": 8}  # steps from a weight of 0 to 1

Candidate = tuple[str, MultilevelNetwork]  # with the method that found it


class Search(BaseSearch[WeightedSpace, MultilevelNetwork]):
    settings = (Settings(),)

    def find(self, finding: Finding[MultilevelNetwork]) -> Finding[MultilevelNetwork]:
        study, run, count, alone = self.study, self.run, self.request.models, self.request.method == "gradient"
        if count > (1 if alone else MOST_MODELS):
            raise InputError(
                f"--models can be at most {MOST_MODELS} for a multi-level study, and 1 with --method gradient"
            )
        # Noise leaves a margin around the weights at some cost in fit, which only the annealing wins back.
        settings, block = run.settings(Settings(noise=0.0) if alone else Settings()), study.block(Levels)
        assert block
        space = Lattice(study, FINENESS[self.request.method])
        readings = readings_of(block, space)
        plain = plain_model(space, readings, settings)
        start = descend(
            space, readings, plain.rules, settings, run, *((EPOCHS_ALONE, 1) if alone else (EPOCHS_FIRST, 0.1))
        )
        found = [start] if alone else search(space, readings, plain.rules, start, settings, count, run)
        if run.stop and not alone:  # there is no time to write them all out
            found = sorted([*found, start], key=lambda rules: readings.judge(space.wiring, rules), reverse=True)
            found = found[: 1 if run.interrupted else count]
        candidates = [("draft", study.draft)] if study.draft and not study.space.violations(study.draft) else []
        candidates += [("gradient" if alone else "gradient and annealing", space.model(rules)) for rules in found]
        methods, models = zip(*self._best_distinct(candidates))
        finding = replace(finding, models=list(models), method=methods[0])
        return finding.telling(Claim("sampled", "other models may score as well."), plain_model=plain.style._asdict())

    def _best_distinct(self, candidates: list[Candidate]) -> list[Candidate]:
        """By kappa and then accuracy; ties keep their order."""

        def quality(candidate: Candidate) -> tuple[float, int]:
            result = score_evidence(candidate[1], self.study)
            return result.score, result.rows_met

        ranked = sorted(candidates, key=quality, reverse=True) if len(candidates) > 1 else candidates
        if self.request.models == 1:
            return ranked[:1]
        distinct: dict[object, Candidate] = {}
        for method, model in ranked:
            if method != "draft" or not distinct:
                distinct.setdefault(tuple(map(model.essence, range(len(model.nodes)))), (method, model))
        return list(distinct.values())[: self.request.models]
