"""A study as one program, for solvers that run without the refinement loop."""

from collections.abc import Iterator
from itertools import product
from math import lcm
from typing import Any, NamedTuple

from pyinfer.asp.core.facts import BASE, STEPWISE, EvidenceFacts, is_definite
from pyinfer.asp.core.rules import MAX_TABLE, Width, rule_facts
from pyinfer.asp.queries.fitting import WIDEST, is_exact
from pyinfer.asp.relaxation import ask_witnesses
from pyinfer.model.study import Study
from pyinfer.runtime.driver import encoding, fact, quoted

MAX_EXACT = 500_000  # ground rules spent on probing every state


class Export(NamedTuple):
    text: str
    gaps: list[str]  # why it admits more than the fitting models; empty if it is exact


def _facts(study: Study, exhaustive: bool, selectable: bool = False) -> tuple[list[str], list[str]]:
    """The facts, and the gaps. With `exhaustive`, probe every state if that is affordable."""
    facts, gaps = EvidenceFacts(study, Width(MAX_TABLE)), []
    if not is_exact(study.space, WIDEST):
        gaps.append("the widest rules are left open")
    if not all(map(is_definite, study.evidence.experiments)):
        gaps.append("outcomes between ON and OFF are only bounded, not averaged")
    if study.evidence.states and study.states != "fixed":
        gaps.append("surplus attractors are not excluded")
    exhaustive &= (2 * facts.view_size * len(facts.experiments)) << len(facts.feedback) <= MAX_EXACT
    if facts.experiments and facts.feedback and not exhaustive:
        gaps.append("ON and OFF are required of some trap space, not of every minimal one")
    for clamps in facts.states:
        facts.state_condition(clamps)
    for clamps in facts.experiments:
        condition = ask_witnesses(facts, clamps, judged=False)
        held = dict(clamps)
        for seed in product(*([held[n]] if n in held else [0, 1] for n in facts.feedback)) if exhaustive else ():
            facts.add("inside", "step", facts.witness(condition), facts.probe(condition, seed))
    for row in study.evidence.experiments:
        facts.add("range", quoted(row.id), quoted(repr(row.outcome.low)), quoted(repr(row.outcome.high)))
    facts.add("attractors", quoted(study.states), quoted(study.update))
    rows = (fact("selectable" if selectable else "active", quoted(row)) for row in study.rows)
    return [*rule_facts(study.space, Width(MAX_TABLE), study.draft), *rows, *facts.take()], gaps


def _header(gaps: list[str], comment: str) -> str:
    if not gaps:
        return f"{comment} Exact: the solutions, projected on the rules, are the fitting models.\n"
    reasons = "; ".join(gaps)
    return f"{comment} A necessary relaxation: unsatisfiable is a proof, but a solution need not fit ({reasons}).\n"


def as_program(study: Study, self_contained: bool) -> Export:
    facts, gaps = _facts(study, exhaustive=True)
    parts = [encoding(*BASE, *STEPWISE), *facts] if self_contained else facts
    return Export(_header(gaps, "%") + "\n".join(parts) + "\n", gaps)


def as_clauses(study: Study, weighted: bool) -> Export:
    """DIMACS, or WCNF with a soft clause per row. Comments name the variables of rules and rows."""
    from pyinfer.asp.core.sat import SatProgram

    # Probes are least fixed points, which clauses cannot express as they stand.
    facts, gaps = _facts(study, exhaustive=False, selectable=weighted)
    program = SatProgram(encoding(*BASE, *STEPWISE), "", facts)
    named = program.atoms(("term", 2), ("literal", 4), ("chosen", 2), ("active", 1))
    variables = {atom: program.completion.variable(literal) for atom, literal in named.items()}
    clauses = program.translate()
    largest = max(abs(literal) for clause in clauses for literal in clause)
    lines = [f"c {variable} {atom}" for atom, variable in variables.items()]
    if not weighted:
        lines += [f"p cnf {largest} {len(clauses)}", *_lines("", clauses)]
        return Export(_header(gaps, "c") + "\n".join(lines) + "\n", gaps)
    weights = study.weights
    scale = lcm(*(weight.denominator for weight in weights.values()))  # solvers take whole numbers
    soft = [(int(scale * weights[a.arguments[0].string]), v) for a, v in variables.items() if a.name == "active"]
    soft = [(weight, variable) for weight, variable in soft if weight]
    top = 1 + sum(weight for weight, _ in soft)
    lines += [f"p wcnf {largest} {len(clauses) + len(soft)} {top}", *_lines(f"{top} ", clauses)]
    lines += (f"{weight} {variable} 0" for weight, variable in soft)
    return Export(_header(gaps, "c") + "\n".join(lines) + "\n", gaps)


def _lines(prefix: str, clauses: list[Any]) -> Iterator[str]:
    return (f"{prefix}{' '.join(map(str, clause))} 0" for clause in clauses)
