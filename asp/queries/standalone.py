"""Solving exported facts together with the user's own constraints."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import clingo

from pyinfer.asp.core.constraints import check_names, clingo_errors, ground_statements, parse_program
from pyinfer.asp.core.program import SHOWN
from pyinfer.asp.core.rules import RuleGuess, decode, meaning
from pyinfer.asp.queries.export import PROGRAMS
from pyinfer.evidence.outcomes import Experiment, Outcome, Outcomes
from pyinfer.evidence.steady_states import SteadyState, SteadyStates
from pyinfer.formats.text import read_text
from pyinfer.model.network import Network
from pyinfer.model.results import Enumeration
from pyinfer.model.rule import Literal, Rule
from pyinfer.model.space import ModelSpace, RuleSpace, RuleStudy
from pyinfer.model.study import Study
from pyinfer.runtime import driver
from pyinfer.runtime.errors import InputError, listing
from pyinfer.runtime.run import Stage
from pyinfer.runtime.stopping import Stopped, if_stopped, obeying
from pyinfer.scoring.study import fits_flat

CHECKING_WORK = 1000  # per answer set, in about microseconds
ON_RULES = (*RuleGuess.programs, "queries/simplicity")
FACTS = re.compile(r"""(?<=\.\n)(?:[a-z_]+\((?:"(?:[^"\\\n]|\\["\\n])*+"|\w++|,)++\)\.\n){20,}""")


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
        default: list[Any] = ["fixed", "trap"]
        mode, update = next(self("attractors", 2), default)
        return Study(
            self.space(), tuple(b for b in (Outcomes(experiments), SteadyStates(states, mode, update)) if b.rows)
        )

    def space(self) -> ModelSpace:
        def by_node(name: str, arity: int, place: int = 0) -> dict[str, list[list[Any]]]:
            found = defaultdict(list)
            for terms in self(name, arity):
                found[terms.pop(place)].append(terms)
            return found

        edges, groups, choices = by_node("edge", 3, 1), by_node("group", 4), self.choices()
        sets = [by_node(name, 2) for name in ("regulate", "necessary", "may_be_constant")]
        inputs, canalising = by_node("may_be_input", 1), by_node("canalising", 1)
        spaces = {}
        for (node,) in self("node", 1):
            required, necessary, constants = (frozenset(term for (term,) in own[node]) for own in sets)
            members = ({(r, 2 * v - 1) for g, r, v in groups[node] if g == group} for group, *_ in groups[node])
            spaces[node] = RuleSpace(
                node,
                tuple((source, 2 * value - 1) for source, value in edges[node]),
                required=required,
                necessary=necessary,
                groups=tuple(dict.fromkeys(map(frozenset, members))),
                constants=frozenset([0, 1]) if node in choices else constants,
                may_be_input=node in inputs or node in choices,
                choices=choices.get(node),
                canalising=node in canalising,
            )
        return ModelSpace(spaces)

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


class Files:
    """An export and the user's own statements."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths, self._exported = paths, dict.fromkeys(paths, "")
        self._statements, self._names = parse_program(paths, self._read)
        self.facts = sum(text.count("\n") for text in self._exported.values())
        self.own = tuple(path for path, text in self._exported.items() if not text)  # those without an export
        opened = re.findall(r'(?m)^open\((".*")\)\.$', "".join(self._exported.values()))  # known without grounding
        _refuse_open([clingo.parse_term(name).string for name in opened])

    def _read(self, path: Path) -> str:
        """Checking each statement in Python would take most of the time, so exports go straight to clingo."""

        def set_aside(facts: re.Match[str]) -> str:
            self._exported[path] += facts[0]
            return "\n" * facts[0].count("\n")

        text, ours = read_text(path), driver.encoding(*PROGRAMS)
        return text if "%*" in text else FACTS.sub(set_aside, text.replace(ours, "\n" * ours.count("\n")))

    def _ground(self, programs: Sequence[str]) -> tuple[clingo.Control, RuleStudy]:
        with clingo_errors() as logger:
            control = clingo.Control(["0", "--project=show"], logger=logger)
            control.add("base", [], driver.encoding(*programs) + "".join(self._exported.values()))
            ground_statements(control, self._statements)
        study = (facts := _Exported(control)).study()
        if not study.space:
            raise InputError("no file has node/1 facts; write them with `pyinfer encode`", listing(self.paths))
        _refuse_open([node for (node,) in facts("open", 1)])
        texts = (term for signature in (("range", 3), ("attractors", 2)) for atom in facts(*signature) for term in atom)
        check_names(self._names, {*study.space, *study.rows, *texts})
        return control, study

    def solve(self, limit: int | None, stage: Stage) -> Enumeration:
        """Each answer set is checked against the evidence, so a relaxation too gives only fitting models."""
        models: list[Network] = []
        verdicts: list[bool | None] = []

        def check(answer: clingo.Model) -> bool:
            network = decode(answer.symbols(shown=True), study.space, choices)
            stage.spent += CHECKING_WORK + 20 * len(network) + 5 * len(study.rows)
            stage.show()
            with obeying(stage.stop):
                verdicts.append(_fits(network, study))
            models.extend([network] * bool(verdicts[-1]))
            return stage.fraction < 1 and (limit is None or len(models) <= limit)

        with suppress(Stopped):
            control, study = self._ground(PROGRAMS)
            choices = _choices(study)
            if driver.solve(control, stage.stop, check).exhausted and None not in verdicts:
                return Enumeration(len(models[:limit]), len(models) <= (limit or len(models)), models[:limit])
        return Enumeration(len(models[:limit]), False, models[:limit])

    def outline(self) -> "Outline | None":
        """None if the user's statements may speak of more than the rules."""
        of_evidence = _words(driver.encoding(*PROGRAMS)) - _words(driver.encoding(*ON_RULES))
        return None if _words("\n".join(map(str, self._statements))) & of_evidence else Outline(*self._ground(ON_RULES))


class Outline(NamedTuple):
    """The program without the part on evidence, which is nearly all of it, and which any fit satisfies."""

    control: clingo.Control
    study: RuleStudy

    def admits(self, model: Network) -> bool:
        choices, terms = _choices(self.study), defaultdict[tuple[str, int], set[Literal]](set)
        atoms = [(meaning(a.symbol), a.literal) for s in SHOWN for a in self.control.symbolic_atoms.by_signature(*s)]
        for (_, node, number, literal), _ in atoms:
            terms[node, number].update([literal] if literal else [])
        primes = {node: set(map(frozenset, rule.primes() or ())) for node, rule in model.items() if node not in choices}
        assumed = [
            x if (choices[n][k] == model[n] if n in choices else frozenset(terms[n, k]) in primes[n]) else -x
            for (predicate, n, k, _), x in atoms
            if x and predicate == ("chosen" if n in choices else "term")
        ]
        found: list[Network] = []

        def keep(answer: clingo.Model) -> bool:
            found.append(decode(answer.symbols(shown=True), model, choices))
            return False

        driver.solve(self.control, None, keep, assumed)
        return found == [model]


def _refuse_open(nodes: Sequence[str]) -> None:
    if nodes:
        raise InputError(f"the rules of {listing(nodes)} are too wide to export in full; use `infer --constraints`")


@if_stopped(None)
def _fits(network: Network, study: RuleStudy) -> bool | None:
    return fits_flat(network, study)


def _choices(study: RuleStudy) -> dict[str, tuple[Rule, ...]]:
    return {node: rules.choices for node, rules in study.space.items() if rules.choices}


def _words(program: str) -> set[str]:
    """The names of its predicates and constants."""
    return set(re.findall(r"(?<![\w#])[a-z]\w*", re.sub(r'"(?:[^"\\\n]|\\.)*"|%.*', "", program)))
