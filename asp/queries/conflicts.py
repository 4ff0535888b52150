"""Minimal sets of rows and mechanisms that contradict each other, and the cheapest rows to drop."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from math import lcm
from typing import NamedTuple

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.rules import MAX_TABLE, Width, cubes, is_complete, reference_facts
from pyinfer.asp.queries.fitting import NARROW, Fit, find_fit, is_exact, proving_width, relax
from pyinfer.asp.refinement import Refiner
from pyinfer.asp.relaxation import Relaxation
from pyinfer.dynamics.wiring import wire
from pyinfer.model.evidence import Experiment
from pyinfer.model.results import Conflict
from pyinfer.model.rule import Rule
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import Study
from pyinfer.runtime.driver import Answer, fact, quoted
from pyinfer.runtime.errors import listing

TOLD_ROWS = 8  # a larger conflict is told by its IDs alone


class Diagnosis(NamedTuple):
    conflicts: list[Conflict]  # no two share a row
    ceiling: float
    drop: list[str]
    cured: bool  # a model was found that fits all rows but `drop`, which is then the cheapest such set


def diagnose(study: Study, fit: Fit, engine: Engine, most: int | None = None) -> Diagnosis:
    """For a study that is proved unsatisfiable; noise is never blamed. With `most`, stop at that many conflicts."""
    if (firm := study.firm) is not study:
        found = Diagnosis([], firm.max_score, [], False)
        if (fit := find_fit(firm, engine)).answer == "unsatisfiable":
            found = diagnose(firm, fit, engine, most)
        noise = sum(row.weight for name, row in study.rows.items() if name not in firm.rows)
        ceiling = found.ceiling + noise if found.ceiling < firm.max_score else study.max_score
        return found._replace(ceiling=ceiling, cured=found.cured or fit.answer == "satisfiable")
    relaxation = fit.relaxation
    if not relaxation or (len(relaxation.rows) < len(study.rows) and 4 * relaxation.size < engine.groundable):
        if relaxation:
            del relaxation.program  # its first core is all that is still needed, and memory is dear
        relaxation = relax(study, fit.refiner, engine, 0.45)
    cores: list[list[str]] = []
    with engine.share(0.4) as relaxation.engine:
        while core := relaxation.core(row for rows in cores for row in rows):
            cores.append(core)
    del relaxation.program
    # Other conditions hardly ever lower the ceiling, and the solver would search long for a model of them.
    suspects = [study.rows[row] for rows in cores for row in rows]
    conditions = list(dict.fromkeys(study.clamps(row.condition) for row in suspects if isinstance(row, Experiment)))
    with engine.share(0.4) as part:
        ceiling = Relaxation(study, part, conditions, part.groundable).ceiling() if conditions else study.max_score
    cores = sorted(cores, key=len)[:most] or [_blamed(fit)]
    shrunk = [minimal_conflict(study, core, engine) for core in cores]
    # With any proved minimal to show, those that the budget left unshrunk serve only to choose rows to drop.
    conflicts = [conflict for conflict in shrunk if conflict.minimal] or shrunk
    known = [conflict.rows for conflict in shrunk]
    drop, cured = cheapest_drop(study, known, engine), False
    # Implicit hitting sets: while the rows left still contradict each other, that is one more conflict to hit.
    while most is None and all(known) and not cured and not engine.exhausted:
        rest = find_fit(study.without(drop), engine)
        if rest.answer == "undecided":
            break
        if not (cured := rest.answer == "satisfiable"):
            conflict = minimal_conflict(study, _blamed(rest), engine)
            if all(set(conflict.rows).isdisjoint(other.rows) for other in conflicts):
                conflicts.append(conflict)
            known.append(conflict.rows)
            drop = cheapest_drop(study, known, engine)
    return Diagnosis(sorted(conflicts, key=lambda c: len(c.rows)), ceiling, drop, cured)


def _blamed(fit: Fit) -> list[str]:
    """Rows that are known to contradict each other."""
    if fit.relaxation:
        return fit.relaxation.first_core
    facts = fit.refiner.facts
    tried = [row.id for clamps in fit.refiner.trials for row in facts.experiments[clamps]]
    return tried + [state.id for states in facts.states.values() for state in states]


def minimal_conflict(study: Study, rows: Sequence[str], engine: Engine) -> Conflict:
    """Shrink rows that contradict each other, then find the mechanisms that make them do so."""
    if engine.exhausted:
        return _in_words(study, rows, None, False, engine)
    part = study.without(set(study.rows).difference(rows))
    space, mechanisms, facts = _waivable(part, engine)
    # Small programs settle most questions: open rules can prove a contradiction, and few terms can show a fit.
    small = NARROW[0]
    widths = [small] if is_exact(space, small) else [Width(small.table), small, proving_width(space)]

    @cache
    def refiner_at(width: Width) -> tuple[Refiner, dict[str, int]]:
        refiner = Refiner(replace(part, space=space), width, engine, facts, selectable=True)
        refiner.open_all()
        return refiner, {name: -refiner.program.literal(f"waived({name})") for name in mechanisms}

    def test(some_rows: list[str], some_mechanisms: list[str]) -> tuple[Answer, Collection[str], Collection[str]]:
        """The verdict, with the rows and the mechanisms to blame."""
        for width in widths:
            if engine.exhausted:
                break
            refiner, kept = refiner_at(width)
            answer, _, core = refiner.solve(set(some_rows), [kept[name] for name in some_mechanisms])
            if answer == "satisfiable" or (answer == "unsatisfiable" and is_complete(space, width)):
                blamed = ([name for name, x in switches.items() if x in core] for switches in (refiner.switches, kept))
                return answer, next(blamed), next(blamed)
        return "undecided", (), ()

    rows, rows_proved = _shrink(rows, lambda some: test(some, list(mechanisms))[:2])
    answer, _, suspects = test(rows, list(mechanisms))
    suspects = suspects if answer == "unsatisfiable" else mechanisms
    names, names_proved = _shrink(list(suspects), lambda some: test(rows, some)[::2])
    blamed = [mechanisms[name] for name in names] if names_proved else None
    return _in_words(study, rows, blamed, rows_proved and names_proved, engine)


def _shrink(
    items: Sequence[str], test: Callable[[list[str]], tuple[Answer, Collection[str]]]
) -> tuple[list[str], bool]:
    """Drop each item that the contradiction does not need. Also tell whether all that stay were proved needed."""
    left, proved = list(items), True
    needed: list[str] = []
    while left:
        item = left.pop(0)
        answer, blamed = test([*needed, *left])
        if answer == "unsatisfiable":
            left = [other for other in left if other in blamed]
        else:
            needed.append(item)
            proved &= answer == "satisfiable"
    return needed, proved


def _waivable(study: Study, engine: Engine) -> tuple[ModelSpace, dict[str, str], list[str]]:
    """The model space with each mechanism optional: that space, the mechanisms in words by ASP term, and facts."""
    spaces = {node: _unfixed(space) for node, space in study.space.items()}
    evidence = study.evidence
    observed = None if evidence.states or engine.constraints else [row.node for row in evidence.experiments]
    relevant = wire(ModelSpace(spaces).regulators(), observed).index
    mechanisms: dict[str, str] = {}
    facts: list[str] = []
    for node, space in study.space.items():
        if node not in relevant:
            spaces[node] = replace(space, choices=(study.first_model[node],))
        elif spaces[node].choices is None:
            mechanisms.update(_mechanisms(space))
            if space.fixed:
                facts += [fact("keep", quoted(node)), *reference_facts(node, "given", space.fixed)]
    if any(space.canalising for space in spaces.values()):
        mechanisms["canalising"] = "the rules are nested canalising"
    return ModelSpace(spaces), mechanisms, [*facts, *(fact("optional", name) for name in mechanisms)]


def _unfixed(space: RuleSpace) -> RuleSpace:
    """What the node could do without its fixed rule. A constant that has no edges could have the other value."""
    if not space.fixed or _is_plain_input(space) or cubes(space) > MAX_TABLE:
        return space
    return replace(space, choices=None, constants=space.constants if space.literals else frozenset((0, 1)))


def _is_plain_input(space: RuleSpace) -> bool:
    """The graph itself makes it one."""
    return space.literals == ((space.node, 1),) and space.fixed == Rule.copy_of(space.node) and not space.constants


def _givens(study: Study, rows: Sequence[str]) -> Iterator[str]:
    """What lies upstream of the rows and cannot be waived, and so may be to blame unnoticed."""
    observed = [row.node for row in map(study.rows.get, rows) if isinstance(row, Experiment)]
    graph = {node: space.regulators for node, space in study.space.items()}
    spaces = [study.space[node] for node in wire(graph, observed if len(observed) == len(rows) else None).nodes]
    if given := [space.node for space in spaces if _unfixed(space).choices and not _is_plain_input(space)]:
        yield f"{listing(given)} must have the given form"
    for node in (space.node for space in spaces if space.node in study.resting):
        if any(node not in dict(study.rows[row].condition) for row in rows):
            yield f"{node} rests at {study.resting[node]}"


def _mechanisms(space: RuleSpace) -> Iterator[tuple[str, str]]:
    node, name = space.node, quoted(space.node)
    if space.fixed:
        yield f"keep({name})", f"{node} has the fixed rule {space.fixed}"
    yield from ((f"regulate({name},{quoted(r)})", f"{r} must regulate {node}") for r in sorted(space.required))
    yield from ((f"necessary({name},{quoted(r)})", f"{r} is necessary for {node}") for r in sorted(space.necessary))
    if space.groups:
        groups = " or ".join("(" + " & ".join(sorted(r for r, _ in group)) + ")" for group in space.groups)
        yield f"group({name})", f"the grouped regulators of {node} act only as {groups}"


def _in_words(
    study: Study, rows: Sequence[str], mechanisms: list[str] | None, minimal: bool, engine: Engine
) -> Conflict:
    """Mechanisms are None if it is not known which are to blame."""
    rows = [row for row in study.rows if row in set(rows)]
    told = [f"{row} ({study.rows[row]})" for row in rows]
    if len(rows) > TOLD_ROWS:
        text = f"Rows {listing(rows, most=30)} cannot all hold"
    elif len(rows) > 1:
        text = f"Rows {', '.join(told[:-1])} and {told[-1]} cannot {'both' if len(rows) == 2 else 'all'} hold"
    else:
        text = f"Row {told[0]} cannot hold" if rows else "No model is allowed"
    if study.states != "fixed" and any(state.id in rows for state in study.evidence.states):
        text += f" as the only {'attractors' if study.states == 'only' else 'fixed points'}"
    givens = ["the mechanisms hold"] if mechanisms is None else list(mechanisms)
    givens += _givens(study, rows)
    givens += ["your constraints apply"] * bool(engine.constraints)
    text += f", given the graph and that {'; '.join(givens)}." if givens else " with any rules that the graph allows."
    return Conflict(tuple(rows), tuple(mechanisms or ()), text + ("" if minimal else " (Not proved minimal.)"), minimal)


def cheapest_drop(study: Study, conflicts: Sequence[Sequence[str]], engine: Engine) -> list[str]:
    """The lightest rows that hit every conflict, and of those the fewest. Weights are never rounded."""
    from pysat.examples.rc2 import RC2
    from pysat.formula import WCNF

    involved = set().union(*conflicts)
    weights = {name: weight for name, weight in study.weights.items() if name in involved}
    variables = {name: number for number, name in enumerate(weights, 1)}
    scale, formula = (len(weights) + 1) * lcm(*(weight.denominator for weight in weights.values())), WCNF()
    formula.extend([[variables[row] for row in rows] for rows in conflicts if rows])
    for name, weight in weights.items():
        formula.append([-variables[name]], weight=int(scale * weight) + 1)
    with RC2(formula) as maxsat:
        true = set(maxsat.compute(expect_interrupt=True))  # which leaves Ctrl-C to the run
    engine.stage.spent += 2000
    return [name for name in weights if variables[name] in true]
