"""A result in plain sentences."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import starmap
from typing import Any, NamedTuple

from pyinfer.model.findings import Claim, Score
from pyinfer.model.options import StudyOptions
from pyinfer.model.results import Result
from pyinfer.report.kinds import presentation
from pyinfer.report.render import counted, number
from pyinfer.report.standing import claims_of, has_ceiling, impossible, optimal
from pyinfer.report.terms import terms_in
from pyinfer.runtime.errors import listing

DEFAULTS = {"method": "auto", "models": 1, "effort": 1.0}
SEARCH_OPTIONS = ("method", "models", "minimise", "max_changes", "constraints", "priorities", "effort", "time", "seed")
METRICS = {
    "accuracy": "accuracy",
    "mae": "mean absolute error",
    "mse": "mean squared error",
    "kendall_tau": "Kendall's tau",
    "f1": "F1",
    "mcc": "Matthews correlation",
}


class Tile(NamedTuple):
    label: str
    value: str
    note: str


class Statement(NamedTuple):
    label: str  # such as "Proved"; may be empty
    text: str
    steps: tuple[str, ...] = ()  # details, which the page folds away


class Overview(NamedTuple):
    """The first screen of the report."""

    headline: str
    tone: str  # "fit", "partial" or "none"
    tiles: list[Tile]
    claims: list[Statement]

    @property
    def terms(self) -> list[tuple[str, str]]:
        return terms_in([*(f"{tile.label} {tile.note}" for tile in self.tiles), *(claim.text for claim in self.claims)])


def verdict_on(result: Result) -> Overview:
    tone = "fit" if result.fits else "partial" if result.after else "none"
    claims = [*starmap(Statement, _claims(result)), *statements(claims_of(result))]
    for name, score in (("The draft", result.before), ("The model", result.after)):
        if score and score.violations:
            claims.append(
                Statement("Note", f"{name} departs from the prior knowledge: {listing(score.violations, 5)}.")
            )
    return Overview(_headline(result), tone, list(_tiles(result)), claims)


def _headline(result: Result) -> str:
    if not result.after:
        if result.details.get("hard_rows") == "unsatisfiable":
            few = "max_changes" in result.details
            return f"The rows that must hold {'need more changes' if few else 'contradict each other'}."
        if impossible(result):
            return "No model can fit all the evidence."
        return "The search ended before it found a model or ruled one out."
    if result.fits:
        if result.before and result.changes and not result.changes.rules:
            return "The draft already fits all the evidence."
        repair = f", with {counted(len(result.changes.rules), 'rule')} of the draft changed" if result.changes else ""
        return f"This model fits all the evidence{repair}."
    met = f"meets {result.after.rows_met:,} of {counted(len(result.after.rows), 'row')}"
    # In a mix, the error of the measured values would pass over the other rows.
    if not result.conflicts and len(result.after.kinds) == 1 and (error := result.after.metrics.get("mse")) is not None:
        best = "The best possible model" if optimal(result) else "The best model found"
        return f"{best} has a mean squared error of {number(error)} on the measured values."
    if not impossible(result):
        return f"The best model found {met} of evidence."
    if optimal(result):
        return f"No model can fit all the evidence. This one {met}, and none can score higher."
    return f"No model can fit all the evidence. The best one found {met}."


def score_note(score: Score) -> str:
    unit = presentation(score.kinds[0]).unit if len(score.kinds) == 1 else ""
    return f"{unit}; " * bool(unit) + f"{score.rows_met:,} of {counted(len(score.rows), 'row')} met"


def metrics_note(score: Score) -> str:
    known = [f"{label} {number(score.metrics[k])}" for k, label in METRICS.items() if score.metrics.get(k) is not None]
    scope = "the measured values" if len(score.kinds) > 1 else "all rows"
    return f"Over {scope}: {', '.join(known)}." if known else ""


def _tiles(result: Result) -> Iterator[Tile]:
    for label, score in (("Score before", result.before), ("Score after" if result.before else "Score", result.after)):
        if score:
            yield Tile(label, f"{number(score.score)} of {number(score.max_score)}", score_note(score))
    if result.ceiling is not None and has_ceiling(result):
        yield Tile("Ceiling", number(result.ceiling), "proved: no model scores higher")
    if changes := result.changes:
        edges = f"{counted(len(changes.edges_added), 'edge')} added, {len(changes.edges_removed):,} removed"
        yield Tile("Rules changed", f"{len(changes.rules):,}", edges)
    if result.before and result.after and result.changes and result.changes.rules:
        turns = Counter((old.met, new.met) for old, new in zip(result.before.rows, result.after.rows))
        yield Tile("Rows newly right", f"{turns[False, True]:,}", f"{turns[True, False]:,} newly wrong")


def _claims(result: Result) -> Iterator[tuple[str, str]]:
    if result.interrupted:
        yield "Interrupted", "The run stopped early. Repeat the command with --resume to continue."
    if result.fits:
        yield "Checked", "The model meets every row. Other models may do so too."
    elif impossible(result):
        yield "Proved", "No rules that the network and the mechanisms allow meet every row."
    elif result.exact == "undecided":
        yield (
            "Not proved",
            "The exact search ran out of effort, so a perfect fit may exist. A higher --effort may tell.",
        )
    elif not optimal(result) and not any(claim.status == "sampled" for claim in result.claims):
        yield "Not proved", "No exact search was run, so a better model may exist."
    if result.score is None or result.fits:
        return
    if optimal(result):
        yield "Proved", "No model scores higher, so a longer search cannot raise the score."
    elif result.ceiling is not None and has_ceiling(result):
        gap = number(result.ceiling - result.score)
        yield "Not proved", f"The score is {gap} below the ceiling. A better model may or may not exist."
    elif impossible(result):
        yield "Not proved", "How near a model can come is not known. A better one may or may not exist."


def statements(claims: Iterable[Claim]) -> list[Statement]:
    """
    >>> statements([Claim("proved", "no model fits."), Claim("step", "1. A is on")])
    [Statement(label='Proved', text='no model fits.', steps=('1. A is on',))]
    """
    found: list[Statement] = []
    for claim in claims:
        if claim.status == "step" and found:
            found[-1] = found[-1]._replace(steps=(*found[-1].steps, claim.text.strip()))
        else:
            found.append(Statement("" if claim.status in ("note", "step") else claim.status.capitalize(), claim.text))
    return found


def command_for(verb: str, source: str, settings: Mapping[str, Any]) -> str | None:
    """The command that repeats a run; None if its inputs were Python objects.

    >>> command_for("infer", "my graph.sif", {"evidence": ["a.csv"], "family": "canalising", "seed": 0})
    "pyinfer infer 'my graph.sif' a.csv --rules canalising --seed 0 --out again"
    """
    if "objects" in settings or isinstance(settings.get("knowledge"), Mapping):
        return None
    words = ["pyinfer", verb, *(f"./{n}" if n.startswith("-") else n for n in (source, *settings["evidence"]))]
    for key in (*StudyOptions.__annotations__, *SEARCH_OPTIONS):
        value, option = settings.get(key), "--rules" if key == "family" else f"--{key.replace('_', '-')}"
        if value is True:
            words.append(option)
        elif value is not None and value is not False and value != DEFAULTS.get(key):
            words += [word for item in (value if isinstance(value, list) else [value]) for word in (option, str(item))]
    words += [word for name, value in settings.get("parameters", {}).items() for word in ("--param", f"{name}={value}")]
    return shlex.join([*words, "--out", "again"])
