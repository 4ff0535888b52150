"""A study as one program, for solvers that run without the refinement loop."""

from collections.abc import Iterator
from math import lcm
from typing import Any, NamedTuple

from pyinfer.asp.core.guess import Scope, Width
from pyinfer.asp.core.program import SHOWN
from pyinfer.asp.core.rules import MAX_TABLE
from pyinfer.asp.encoding import Encoding
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import encoding

# As in study.lp.
PROGRAMS = (
    *("rules/rules", "rules/mechanisms", "queries/selection", "rules/show", "dynamics/evaluation"),
    *("dynamics/trap_spaces", "evidence/outcomes", "evidence/steady_states", "queries/simplicity"),
)


class Export(NamedTuple):
    text: str
    gaps: list[str]  # why it admits more than the fitting models; empty if it is exact


def _facts(study: BooleanStudy, exhaustive: bool, selectable: bool = False) -> tuple[list[str], list[str]]:
    """The facts, and the gaps. With `exhaustive`, probe every state if that is affordable."""
    encoded = Encoding(study, Scope(Width(MAX_TABLE)))
    facts = list(encoded.begin(selectable, compare=True))
    gaps = [] if encoded.guess.distinct else ["the widest rules are left open"]
    gaps += (gap for encoder in encoded.encoders for gap in encoder.export(exhaustive))
    return [*facts, *encoded.facts.take()], gaps


def _header(gaps: list[str], comment: str) -> str:
    if not gaps:
        return f"{comment} Exact: the solutions, projected on the rules, are the fitting models.\n"
    reasons = "; ".join(gaps)
    return f"{comment} A necessary relaxation: unsatisfiable is a proof, but a solution need not fit ({reasons}).\n"


def as_program(study: BooleanStudy, self_contained: bool) -> Export:
    facts, gaps = _facts(study, exhaustive=True)
    parts = [encoding(*PROGRAMS), *facts] if self_contained else facts
    return Export(_header(gaps, "%") + "\n".join(parts) + "\n", gaps)


def as_clauses(study: BooleanStudy, weighted: bool) -> Export:
    """DIMACS, or WCNF with a soft clause per row. Comments name the variables of rules and rows."""
    from pyinfer.asp.core.sat import SatProgram

    # Probes are least fixed points, which clauses cannot express as they stand.
    facts, gaps = _facts(study, exhaustive=False, selectable=weighted)
    program = SatProgram(encoding(*PROGRAMS), "", facts)
    named = program.atoms(*SHOWN, ("active", 1))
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
