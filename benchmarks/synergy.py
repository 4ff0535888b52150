"""Drug pairs in cancer cell lines: fit an ensemble, screen the panel, and rank the pairs against known synergies."""

import argparse
import logging
import statistics
from collections.abc import Iterator
from pathlib import Path

import pyinfer
from benchmarks.common import DATA, cpu_time, print_table
from pyinfer.model.network import Network

SYNERGY = DATA / "synergy"
# What each case is trained on, and the lists of known synergies.
CASES = {"cascade_1": ("training", "observed_synergies"), "cascade_2": ("random_train", "cell_lines/*")}
MEASURES = ("bliss", "share", "additivity")


def runs(case: str, options: argparse.Namespace) -> Iterator[tuple[object, ...]]:
    folder, (training, lists), rows = SYNERGY / case, CASES[case], []
    study = pyinfer.load(
        folder / "network.sif", folder / training, family=options.rules, readouts=folder / "modeloutputs"
    )
    asked = {"drugs": folder / "drugpanel", "jobs": 1}
    pyinfer.screen(study.first_model, study=study, **asked)  # loads the kernels
    for seed in range(options.seeds):
        result, fitting = cpu_time(lambda: pyinfer.infer(study, models=options.models, seed=seed, jobs=1))  # noqa: B023
        _, screening = cpu_time(lambda: pyinfer.screen(result, **asked))  # noqa: B023
        rankings = pyinfer.screen(result, synergies=sorted(folder.glob(lists)), **asked).rankings
        areas = [
            statistics.fmean(0.5 if r.undefined else r.roc_area for r in rankings if r.measure == m) for m in MEASURES
        ]
        rows.append([*areas, fitting, screening, 1000 * screening / len(result.models)])
        yield case, seed, len(result.models), *(round(x, 3) for x in rows[-1])
    yield case, "mean", "", *(round(statistics.fmean(column), 3) for column in zip(*rows))
    if options.peer:
        same, seconds = with_pydruglogics(result.models[-1], folder)
        yield case, "pydruglogics", 1, f"{same} of its growths are ours", "", "", "", seconds, 1000 * seconds


def with_pydruglogics(model: Network, folder: Path) -> tuple[str, float]:
    """Its screen of one model, over trap spaces."""
    from pydruglogics.input.ModelOutputs import ModelOutputs
    from pydruglogics.input.Perturbations import Perturbation
    from pydruglogics.model.BooleanModel import BooleanModel

    found = pyinfer.screen(model, drugs=folder / "drugpanel", readouts=folder / "modeloutputs")
    ours = {frozenset(filter(None, row[1:3])): row.readout for row in found.rows()}
    targets = {name: [clamp[:-2] for clamp in clamps.split(", ")] for name, clamps in found.drugs.items()}
    panel, outputs = Perturbation([list(pair) for pair in targets.items()]), ModelOutputs(str(folder / "modeloutputs"))
    equations = []
    for node, rule in model.items():  # it holds a rule as activators, inhibitors and the link between them
        up, down = ({name: 1 for name, own in rule.signs.items() if own == sign} for sign in (1, -1))
        link = "&|"[rule(dict.fromkeys(rule.signs, 0))] if up and down else ""
        equations.append((node, up, down, link))
    theirs = BooleanModel(attractor_type="trapspaces", cloned_equations=equations, cloned_binary_equations=[])

    def growth(drugs: list[dict[str, str]]) -> float:
        treated = theirs.clone()
        treated.add_perturbations(drugs)
        treated.calculate_attractors("mpbn", "trapspaces")
        return treated.calculate_global_output(outputs)

    growths, seconds = cpu_time(lambda: list(map(growth, panel.perturbations)))
    names = (frozenset(drug["name"] for drug in drugs) for drugs in panel.perturbations)
    return f"{sum(abs(ours[name] - value) < 1e-5 for name, value in zip(names, growths))}/{len(growths)}", seconds


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks synergy", description=__doc__)
    parser.add_argument("--case", choices=CASES, action="append", help="default: both")
    parser.add_argument("--rules", choices=("link", "monotone", "canalising"), default="link")
    parser.add_argument("--models", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer", action="store_true", help="screen one link model with pydruglogics too")
    options = parser.parse_args(arguments)
    logging.disable()
    header = ("case", "seed", "models", *(f"ROC area, {m}" for m in MEASURES), "infer, s", "screen, s", "ms a model")
    print_table(header, (row for case in options.case or CASES for row in runs(case, options)))
