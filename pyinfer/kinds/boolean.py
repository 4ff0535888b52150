"""Boolean studies from perturbation outcomes and steady states. See `Kind` for what each function does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from pyinfer.dynamics import attractors
from pyinfer.formats.models.bnet import format_bnet
from pyinfer.formats.models.networks import read_network
from pyinfer.formats.results.model_table import read_models, write_models
from pyinfer.kinds import Request
from pyinfer.model.canalising import describe_layers
from pyinfer.model.network import Network
from pyinfer.model.options import Source
from pyinfer.model.results import Enumeration, Explanation, Finding, Score
from pyinfer.model.study import Study
from pyinfer.runtime.errors import InputError, listing
from pyinfer.runtime.run import Run
from pyinfer.scoring.boolean import score_network

MODEL_FILE = "model.bnet"
MODELS_FILE = "models.tsv"


def read_model(source: Source, study: Study) -> Network:
    model = read_network(source)
    where = str(source) if isinstance(source, str | Path) else None
    for problem, nodes in (
        ("lacks the study's nodes", [n for n in study.space if n not in model and n not in study.space.inputs]),
        ("has nodes that the study lacks:", [node for node in model if node not in study.space]),
    ):
        if nodes:
            raise InputError(
                f"the model {problem} {listing(nodes)}; score it against the table, with --knowledge", where
            )
    return Network({node: model.get(node) or study.first_model[node] for node in study.space})


def format_model(model: Network) -> str:
    return format_bnet(model)


def score(model: Network, study: Study) -> Score:
    _need_evidence(study)
    return replace(score_network(model, study, attractors), violations=tuple(study.space.violations(model)))


# The engines are imported when they are needed, so that scoring a model starts quickly.
def infer(study: Study, request: Request, run: Run) -> Finding:
    _need_evidence(study)
    if request.method == "conflicts":
        from pyinfer.kinds import boolean_pathways

        return boolean_pathways.infer(study, request, run)
    from pyinfer.kinds import boolean_inference

    finding = boolean_inference.infer(study, request, run)
    layers = [
        f"  {node}: {describe_layers(model[node])}"
        for model in cast(Sequence[Network], finding.models[:1])
        for node, rules in study.space.items()
        if rules.canalising and not rules.fixed
    ]
    return replace(finding, claims=(*finding.claims, "Canalising layers:", *layers)) if layers else finding


def explain(study: Study, run: Run) -> Explanation:
    from pyinfer.kinds import boolean_exact

    _need_evidence(study)
    return boolean_exact.explain(study, run)


def enumerate_models(study: Study, run: Run, limit: int | None, count: bool, diverse: bool) -> Enumeration:
    from pyinfer.kinds import boolean_exact

    return boolean_exact.enumerate_models(study, run, limit, count, diverse)


def save_models(models: Iterable[Network], study: Study, folder: Path) -> Sequence[Path]:
    write_models(folder / MODELS_FILE, study.space.nodes, models)
    return [folder / MODELS_FILE]


def load_models(folder: Path) -> Iterator[Network]:
    return read_models(folder / MODELS_FILE)


def _need_evidence(study: Study) -> None:
    if not study.rows:
        raise InputError("there is no evidence; give a table of experiments or steady states after the network")
