"""Minimal sets of rows and mechanisms that contradict each other, and the cheapest rows to drop."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from pyinfer.asp import driver
from pyinfer.asp.driver import Answer, encoding, fact, quoted
from pyinfer.asp.engine import Engine
from pyinfer.asp.fitting import NARROW, Fit, find_fit, is_exact, proving_width, relax
from pyinfer.asp.refinement import Refiner
from pyinfer.asp.relaxation import Relaxation
from pyinfer.asp.rules import MAX_TABLE, Width, cubes, is_complete, reference_facts
from pyinfer.dynamics.wiring import wire
from pyinfer.model.evidence import Experiment
from pyinfer.model.results import Conflict
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.model.study import Study
from pyinfer.runtime.errors import listing

TOLD_ROWS = 8  # a larger conflict is told by its IDs alone


class Diagnosis(NamedTuple):
    conflicts: list[Conflict]  # no two share a row
    ceiling: float
    drop: list[str]
    cured: bool  # a model was found that fits all rows but `drop`, which is then the cheapest such set


def diagnose(study: Study, fit: Fit, engine: Engine, most: int | None = None) -> Diagnosis:
    """For a study that is proved unsatisfiable. With `most`, stop at that many conflicts."""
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
    found = [minimal_conflict(study, core, engine) for core in cores]
    # With any proved minimal to show, those that the budget left unshrunk serve only to choose rows to drop.
    conflicts = [conflict for conflict in found if conflict.minimal] or found
    known = [conflict.rows for conflict in found]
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
    """Inputs and constants stay: they are part of the network, not claims about it."""
    is_claim = space.fixed and space.literals and space.fixed.signs != {space.node: 1}
    return replace(space, choices=None) if is_claim and cubes(space) <= MAX_TABLE else space


def _given_forms(study: Study, rows: Sequence[str]) -> list[str]:
    """Nodes upstream of the rows whose given rules cannot be waived, and so may be to blame unnoticed."""
    observed = [row.node for row in map(study.rows.get, rows) if isinstance(row, Experiment)]
    relevant = wire(study.space.regulators(), observed if len(observed) == len(rows) else None).nodes
    spaces = (study.space[node] for node in relevant if node not in study.space.inputs)
    return [space.node for space in spaces if space.literals and _unfixed(space).choices]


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
    givens += [f"{listing(given)} must have the given form"] if (given := _given_forms(study, rows)) else []
    givens += ["your constraints apply"] * bool(engine.constraints)
    text += f", given the graph and that {'; '.join(givens)}." if givens else " with any rules that the graph allows."
    return Conflict(tuple(rows), tuple(mechanisms or ()), text + ("" if minimal else " (Not proved minimal.)"), minimal)


def cheapest_drop(study: Study, conflicts: Sequence[Sequence[str]], engine: Engine) -> list[str]:
    heaviest = max((row.weight for row in study.rows.values()), default=0) or 1
    facts = [fact("weight", quoted(name), round(1e6 * row.weight / heaviest)) for name, row in study.rows.items()]
    facts += [fact("conflict", number, quoted(row)) for number, rows in enumerate(conflicts) for row in rows]
    control = driver.new_control(encoding("hitting_set"), facts, ["--opt-strategy=usc"])
    control.ground([("base", [])])
    dropped: set[str] = set()
    with control.solve(yield_=True) as answers:
        for answer in answers:
            dropped = {atom.arguments[0].string for atom in answer.symbols(shown=True)}
    engine.stage.spent += 2000
    return [row for row in study.rows if row in dropped]
