"""Results as text for the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from pyinfer.runtime.errors import listing

if TYPE_CHECKING:
    from pyinfer.analysis.rules import RuleStructure
    from pyinfer.model.analyses import Control, Effect, EnsembleSummary, Screen
    from pyinfer.model.findings import Explanation, Score
    from pyinfer.model.results import Enumeration, Point, Result

SHOWN_RULES, SHOWN_CONFLICTS, SHOWN_NAMES, SHOWN_SETS = 12, 3, 10, 20
SHOWN_DROPS = 100
ROLES = {1: "activators", -1: "inhibitors", 0: "both ways"}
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
    met = f"{score.rows_met} of {len(score.rows)} rows met in full"
    yield f"Score: {number(score.score)} of {number(score.max_score)} ({met})"
    if metrics := [f"{name} {value:.4g}" for name, value in score.metrics.items() if isinstance(value, float)]:
        yield "  " + ", ".join(metrics)
    yield from (f"Violation: {text}" for text in score.violations)


def _verdict_lines(found: Result | Explanation, most: int | None = None) -> Iterator[str]:
    yield f"Exact search: {VERDICTS[found.exact]}"
    yield from (f"  - {conflict.text}" for conflict in found.conflicts[:most])
    if most and len(found.conflicts) > most:
        yield f"  and {len(found.conflicts) - most} more; `pyinfer explain` lists them"


def explanation_lines(found: Explanation) -> Iterator[str]:
    yield from _verdict_lines(found)
    if found.drop:
        values = len(found.details.get("drop_values", ()))
        what = f"Values to drop ({values:,})" if values == len(found.drop) else "Rows to drop"
        yield f"{what}: {listing(found.drop, SHOWN_DROPS)}"
    if found.ceiling < found.max_score:
        yield f"Ceiling: no model can score over {number(found.ceiling)} of {number(found.max_score)}"
    yield from found.claims


def enumeration_lines(found: Enumeration, listed: bool) -> Iterator[str]:
    """Listed models are printed as .bnet, with all else in comments."""
    for position, model in enumerate(found.models if listed else (), start=1):
        rules = (f"{node}, {formula}" for node, formula in model.formulas().items())
        yield "\n".join([f"# model {position}", "targets, factors", *rules, ""])
    total = f"Fitting models: {found.count:,}" + ("" if found.complete else " (there may be more)")
    yield from (f"# {line}" if listed else line for line in (total, *found.claims))


def result_lines(result: Result) -> Iterator[str]:
    from pyinfer.report.standing import claims_of, has_ceiling, optimal

    yield from _verdict_lines(result, SHOWN_CONFLICTS)
    if result.after:
        partial = "a partial fit with the best possible score" if optimal(result) else "the best partial fit found"
        quality = "fits all the evidence" if result.fits else partial
        effort = f"{result.evaluations:,} candidates, {result.seconds:.1f} s, seed {result.seed}"
        yield f"Model: {quality}, by {result.method} ({effort})"
        if result.before:
            broken = result.before.broken
            yield f"Score before: {number(result.before.score)}" + f" (misses must: {listing(broken)})" * bool(broken)
        yield from score_lines(result.after)
        if result.ceiling is not None and has_ceiling(result):
            gap = 0.0 if optimal(result) else result.ceiling - result.after.score
            yield f"Ceiling: no model can score over {number(result.ceiling)} (gap {number(gap)})"
    yield from claims_of(result)
    if changes := result.changes:
        yield f"Rules changed: {len(changes.rules)}"
        for change in changes.ranked[:SHOWN_RULES]:
            points = f"needed for {listing(change.needed_for)} (must): " * bool(change.needed_for)
            if change.points is not None:
                points = f"{number(change.points)} point{'s' * (number(change.points) != '1')}: "
            yield f"  {change.node}: {change.old}  =>  {change.new}"
            yield f"      {points}{change.words}" + f" (with {listing(change.works_with)})" * bool(change.works_with)
        for node, (old, new) in [] if changes.ranked else list(changes.rules.items())[:SHOWN_RULES]:
            yield f"  {node}: {old}  =>  {new}"
        if len(changes.rules) > SHOWN_RULES:
            yield f"  and {len(changes.rules) - SHOWN_RULES} more"
        before, after = result.before, result.after
        for title, items in (
            ("Edges added", changes.edges_added),
            ("Edges removed", changes.edges_removed),
            ("Rows newly right", after.newly_met(before) if before and after else ()),
            ("Rows newly wrong", before.newly_met(after) if before and after else ()),
        ):
            yield f"{title}: {len(items)}" + (f" ({listing(items)})" if items else "")
    if len(result.tradeoff) > 1:
        yield from _curve_lines(result.tradeoff)
    if result.interrupted:
        yield "Interrupted: this is the best so far; --resume continues the run"


def _curve_lines(curve: Sequence[Point]) -> Iterator[str]:
    from pyinfer.model.results import share_of_gain, useful_points

    yield "Best scores with fewer changes (see --max-changes):"
    for point in useful_points(curve):
        share = share_of_gain(curve, point)
        gain = "the least repair" if point is curve[0] and point.changes else f"{share:.0%} of the gain"
        yield f"  {point.changes:3} changed: {number(point.score)}, {gain}" + ", proved" * point.proved


def rule_lines(rules: Mapping[str, RuleStructure]) -> Iterator[str]:
    regulated = {node: rule for node, rule in rules.items() if rule.signs and rule.signs != {node: 1}}
    for node, rule in rules.items():
        yield f"{node} = {rule.formula}"
        if node in regulated:
            roles = {role: [name for name in rule.signs if rule.signs[name] == sign] for sign, role in ROLES.items()}
            yield "  " + "; ".join(f"{role}: {', '.join(names)}" for role, names in roles.items() if names)
        yield "  input" if rule.signs == {node: 1} else f"  {rule.description}"
    nested = sum(rule.nested for rule in regulated.values())
    yield f"Nested canalising: {nested} of {len(regulated)} rules, inputs and constants aside"


def ensemble_lines(found: EnsembleSummary) -> Iterator[str]:
    yield f"Models: {found.models:,}, at a mean Jaccard distance of {found.mean_jaccard_distance:.3f}"
    shared = [f for f in found.features if f.frequency == 1]
    sections = {
        "Proved forced": found.proved("forced"),
        "Proved impossible": found.proved("impossible"),
        "In all these models, but proved not forced": [f.name for f in shared if f.proof == "not forced"],
        "In all these models, without proof": [f.name for f in shared if not f.proof],
        "Most frequent of the rest": [
            f"{f.name} ({min(f.frequency, 0.99):.0%})" for f in found.features if 0 < f.frequency < 1
        ],
    }
    yield from (f"{title}: {listing(names, SHOWN_NAMES)}" for title, names in sections.items() if names)
    for cluster in found.clusters if len(found.clusters) > 1 else ():
        yield f"Cluster {cluster.id}: {cluster.size:,} models, such as number {cluster.example}"
        if own := [name for name in cluster.common if name not in found.common]:
            yield f"  common: {listing(own)}"
        for best in cluster.distinguishing[:1]:
            yield f"  distinguished by: {', '.join(best.features)} (a knock-out costs {best.score_loss:.3g})"
    if len(found.clusters) == 1:
        yield "The models form one cluster."
    yield from found.claims


def control_lines(found: Control) -> Iterator[str]:
    yield f"Target: {found.goal}. Models: {found.models:,}"
    for name in found.backgrounds:
        yield f"Background {name}: {found.verdict(name)}"
        own = [each for each in found.interventions if each.background == name]
        for each in own[:SHOWN_SETS]:
            yield f"  {each.name:50} share {each.share:.3f}" if found.models > 1 else f"  {each.name}"
        if len(own) > SHOWN_SETS:
            yield f"  and {len(own) - SHOWN_SETS:,} more"
    yield from found.claims


def screen_lines(found: Screen) -> Iterator[str]:
    yield f"Conditions: {found.conditions:,}. Models: {found.models:,}. Goal: {found.goal} {found.readout}"
    rows = list(found.rows())
    for background in found.backgrounds:
        yield f"Background {background.name}: the readout is {background.baseline:.3g}"
        if background.unmoved:
            yield "  nothing that was tried moves it in any model, so there is nothing to rank"
            continue
        own = [row for row in rows if row.background == background.name and row.first]
        singles, pairs = ([row for row in own if bool(row.second) == paired] for paired in (False, True))
        helping = sorted((row for row in singles if found.benefit(row) > 0), key=found.benefit, reverse=True)
        yield f"  {len(helping):,} of {len(singles):,} {found.goal} it alone, on average"
        yield from _effect_lines(helping, found.models)
        if pairs and found.drugs:
            yield f"  {sum(bool(row.share) for row in pairs):,} of {len(pairs):,} pairs beat both drugs in some model"
            yield from _effect_lines([row for row in found.ranked(pairs) if row.share], found.models)
        elif pairs:
            synergies = sorted(filter(found.synergy, pairs), key=found.synergy, reverse=True)
            yield f"  {len(synergies):,} pairs that beat their better half, of {len(pairs):,} tried"
            yield from _effect_lines(synergies, found.models)
    for s in found.separation:
        figures = (("ROC area", s.roc_area), ("Mann-Whitney p", s.p_value), ("Spearman", s.spearman))
        told = ", ".join(f"{name} {'undefined' if value is None else f'{value:.3g}'}" for name, value in figures)
        yield f"Measured, {s.background}: {s.hits:,} of {s.rows:,} rows are predicted hits; {told}"
    for (against, name), group in groupby(found.rankings, attrgetter("against", "background")):
        first, *_ = rankings = list(group)
        yield f"Against {against}, in background {name}: {first.positives:,} of {first.ranked:,} are positive"
        for r in rankings:
            areas = (
                f"no areas, as {r.undefined}"
                if r.undefined
                else f"ROC area {r.roc_area:.3f}, precision-recall area {r.pr_area:.3f}"
            )
            yield f"  ranked by {r.measure}: {areas}"
    yield from found.claims


def _effect_lines(rows: Sequence[Effect], models: int) -> Iterator[str]:
    for row in rows[:SHOWN_NAMES]:
        line = f"    {', '.join(filter(None, (row.first, row.second))):40} effect {row.effect:+.3f}"
        line += f" (sd {row.spread:.3f})" if models > 1 else ""
        if row.second:
            line += f", additivity {row.additivity:+.3f}, Bliss {row.bliss:+.3f}"
            line += f", share {row.share:.2f}" if models > 1 else ""
        if row.bliss_vs_reference is not None:
            line += f", Bliss less the reference's {row.bliss_vs_reference:+.3f}"
        yield line
