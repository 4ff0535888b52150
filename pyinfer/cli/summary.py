"""Results as text for the terminal."""

from collections.abc import Iterator, Sequence

import click

from pyinfer.cli.output import print_json
from pyinfer.model.results import Conflict, Enumeration, Result, Score
from pyinfer.runtime.errors import listing

SHOWN_RULES, SHOWN_CONFLICTS = 12, 3
VERDICTS = {
    "satisfiable": "a model that fits all the evidence exists",
    "unsatisfiable": "proved that no model fits all the evidence",
    "undecided": "undecided within its share of the effort",
    "skipped": "skipped",
}


def number(value: float) -> str:
    """Four decimals, and more where a weight is tiny."""
    return f"{value:.4f}".rstrip("0").rstrip(".") if abs(value) >= 0.01 else f"{value:.4g}"


def score_lines(score: Score) -> Iterator[str]:
    met = sum(row.agreement == 1 for row in score.rows)
    yield f"Score: {number(score.score)} of {number(score.max_score)} ({met} of {len(score.rows)} rows met in full)"
    if metrics := [f"{name} {value:.4g}" for name, value in score.metrics.items() if isinstance(value, float)]:
        yield "  " + ", ".join(metrics)
    yield from (f"Violation: {text}" for text in score.violations)


def conflict_lines(conflicts: Sequence[Conflict], most: int | None = None) -> Iterator[str]:
    for conflict in conflicts[:most]:
        yield f"  - {conflict.text}"
    if most and len(conflicts) > most:
        yield f"  and {len(conflicts) - most} more; `pyinfer explain` lists them"


def print_enumeration(found: Enumeration, as_json: bool, listed: bool) -> None:
    """Listed models are printed as .bnet, with all else in comments."""
    if as_json:
        models = {"models": [model.formulas() for model in found.models]} if listed else {}
        print_json(
            {**found.details, "count": found.count, "complete": found.complete, "claims": found.claims, **models}
        )
        return
    for position, model in enumerate(found.models if listed else (), start=1):
        rules = (f"{node}, {formula}" for node, formula in model.formulas().items())
        click.echo("\n".join([f"# model {position}", "targets, factors", *rules, ""]))
    total = f"Fitting models: {found.count:,}" + ("" if found.complete else " (there may be more)")
    for line in (total, *found.claims):
        click.echo(f"# {line}" if listed else line)


def result_lines(result: Result) -> Iterator[str]:
    yield f"Exact search: {VERDICTS[result.exact]}"
    yield from conflict_lines(result.conflicts, SHOWN_CONFLICTS)
    if result.after:
        quality = "fits all the evidence" if result.fits else "the best partial fit found"
        effort = f"{result.evaluations:,} candidates, {result.seconds:.1f} s, seed {result.seed}"
        yield f"Model: {quality}, by {result.method} ({effort})"
        if result.before:
            yield f"Score before: {number(result.before.score)}"
        yield from score_lines(result.after)
        if result.ceiling is not None and result.ceiling < result.max_score:
            gap = max(0.0, result.ceiling - result.after.score)
            yield f"Ceiling: no model can score over {number(result.ceiling)} (gap {number(gap)})"
    yield from result.claims
    if changes := result.changes:
        yield f"Rules changed: {len(changes.rules)}"
        for node, (old, new) in list(changes.rules.items())[:SHOWN_RULES]:
            yield f"  {node}: {old}  =>  {new}"
        if len(changes.rules) > SHOWN_RULES:
            yield f"  and {len(changes.rules) - SHOWN_RULES} more"
        for title, items in (
            ("Edges added", changes.edges_added),
            ("Edges removed", changes.edges_removed),
            ("Rows gained", changes.rows_gained),
            ("Rows lost", changes.rows_lost),
        ):
            yield f"{title}: {len(items)}" + (f" ({listing(items)})" if items else "")
    if result.interrupted:
        yield "Interrupted: this is the best so far; --resume continues the run"
