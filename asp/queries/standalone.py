"""Solving exported facts together with the user's own constraints."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import clingo

from pyinfer.asp.core.constraints import check_names, clingo_errors, ground_statements, parse_program
from pyinfer.asp.core.rules import decode
from pyinfer.asp.queries.export import PROGRAMS
from pyinfer.evidence.outcomes import Experiment, Outcome, Outcomes
from pyinfer.evidence.steady_states import SteadyState, SteadyStates
from pyinfer.formats.text import read_text
from pyinfer.model.network import Network
from pyinfer.model.results import Enumeration
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace, RuleStudy
from pyinfer.model.study import Study
from pyinfer.runtime import driver
from pyinfer.runtime.errors import InputError, listing
from pyinfer.runtime.run import Stage
from pyinfer.scoring.study import score_evidence

CHECKING_WORK = 1000  # per answer set, in about microseconds
FACTS = re.compile(r"""(?<=\.\n)(?:[a-z_]+\((?:"[^"\\\n]*+"|\w++|,)++\)\.\n){20,}""")


class _Exported:
    """Reads back what `export` wrote."""

    def __init__(self, control: clingo.Control) -> None:
        self._atoms = control.symbolic_atoms

    def __call__(self, name: str, arity: int) -> Iterator[list[Any]]:
        for atom in self._atoms.by_signature(name, arity):
            kinds = {clingo.SymbolType.String: "string", clingo.SymbolType.Number: "number"}
            yield [getattr(term, kinds.get(term.type, "name")) for term in atom.symbol.arguments]

    def _pairs(self, name: str) -> dict[Any, frozenset[tuple[str, int]]]:
        pairs: dict[Any, frozenset[tuple[str, int]]] = defaultdict(frozenset)
        for owner, node, value in self(name, 3):
            pairs[owner] |= {(node, value)}
        return pairs

    def study(self) -> RuleStudy:
        clamps, values = self._pairs("clamp"), self._pairs("measured")
        ranges = {row: Outcome(float(low), float(high), "") for row, low, high in self("range", 3)}
        experiments = tuple(
            Experiment(row, clamps[condition], node, ranges.get(row, Outcome(low / 1000, high / 1000, "")), flat=True)
            for row, condition, node, low, high in self("observed", 5)
        )
        states = tuple(SteadyState(row, values[row], clamps[condition]) for row, condition in self("steady", 2))
        space = ModelSpace({node: RuleSpace(node) for (node,) in self("node", 1)})
        default: list[Any] = ["fixed", "trap"]
        mode, update = next(self("attractors", 2), default)
        return Study(space, tuple(b for b in (Outcomes(experiments), SteadyStates(states, mode, update)) if b.rows))

    def choices(self) -> dict[str, tuple[Rule, ...]]:
        arcs = {(node, vertex, value): (source, to) for node, vertex, source, value, to in self("decision", 5)}
        terms: dict[tuple[str, int], dict[int, list[tuple[str, int]]]] = defaultdict(dict)
        for node, option, term in self("option_term", 3):
            terms[node, option][term] = []
        for node, option, term, source, value in self("option_literal", 5):
            terms[node, option][term].append((source, 2 * value - 1))

        def expand(node: str, vertex: int) -> Rule:
            if vertex < 2:
                return Rule.always(vertex)
            (source, low), (_, high) = arcs[node, vertex, 0], arcs[node, vertex, 1]
            return Rule.copy_of(source) & expand(node, high) | ~Rule.copy_of(source) & expand(node, low)

        choices: dict[str, tuple[Rule, ...]] = defaultdict(tuple)
        for node, option, root in sorted(self("option", 3)):
            listed = terms.get((node, option))
            choices[node] += (Rule.from_terms(listed.values()) if listed else expand(node, root),)
        return dict(choices)


def solve_files(paths: Sequence[Path], limit: int | None, stage: Stage) -> Enumeration:
    """Each answer set is checked against the evidence, so a relaxation too gives only fitting models."""
    exported: list[str] = []

    def set_aside(facts: re.Match[str]) -> str:
        exported.append(facts[0])
        return "\n" * facts[0].count("\n")

    def read(path: Path) -> str:
        """Checking each statement in Python would take most of the time, so exported facts go straight to clingo."""
        text = read_text(path)
        return text if "%*" in text else FACTS.sub(set_aside, text)

    statements, names = parse_program(paths, read)
    with clingo_errors() as logger:
        control = clingo.Control(["0", "--project=show"], logger=logger)
        # A self-contained file repeats these rules, which does no harm.
        control.add("base", [], driver.encoding(*PROGRAMS) + "".join(exported))
        ground_statements(control, statements)
    facts = _Exported(control)
    study, choices = facts.study(), facts.choices()
    if not study.space:
        raise InputError("no file has node/1 facts; write them with `pyinfer encode`", listing(paths))
    if wide := [node for (node,) in facts("open", 1)]:
        raise InputError(f"the rules of {listing(wide)} are too wide to export in full; use `infer --constraints`")
    texts = (term for signature in (("range", 3), ("attractors", 2)) for atom in facts(*signature) for term in atom)
    check_names(names, {*study.space, *study.rows, *texts})
    models: list[Network] = []

    def check(answer: clingo.Model) -> bool:
        network = decode(answer.symbols(shown=True), study.space, choices)
        stage.spent += CHECKING_WORK
        if score_evidence(network, study).fits:
            models.append(network)
        return stage.fraction < 1 and (limit is None or len(models) <= limit)

    result = driver.solve(control, stage.stop, check)
    complete = result.exhausted and len(models) <= (limit or len(models))
    return Enumeration(len(models[:limit]), complete, models[:limit])
