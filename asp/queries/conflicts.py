"""Minimal sets of rows and mechanisms that contradict each other, and the cheapest rows to drop."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from math import fsum, lcm
from typing import NamedTuple

from pyinfer.asp.core.engine import Engine
from pyinfer.asp.core.guess import Scope, Width
from pyinfer.asp.core.rules import MAX_TABLE
from pyinfer.asp.core.waivers import waivers
from pyinfer.asp.encoding import NARROW, UNROLLED, WIDEST, Encoding, guess_of, wide_encodings
from pyinfer.asp.queries.fitting import Fit, find_fit, relax, suits_pairs
from pyinfer.asp.queries.wording import in_words
from pyinfer.asp.refinement import Refiner
from pyinfer.asp.relaxation import Relaxation
from pyinfer.model.findings import ROUNDING, Conflict
from pyinfer.model.study import BooleanStudy
from pyinfer.runtime.driver import Answer
from pyinfer.runtime.stopping import Stopped, if_stopped
from pyinfer.scoring.state_table import StateTable, is_plain

MOST_VALUE_CONFLICTS = 20


class Diagnosis(NamedTuple):
    conflicts: list[Conflict]  # no two share a row
    ceiling: float
    drop: list[str]
    cured: bool  # a model was found that fits all rows but `drop` and the noisy ones; `drop` is then the cheapest


def diagnose(study: BooleanStudy, fit: Fit, engine: Engine, most: int | None = None) -> Diagnosis:
    """For a study that is proved unsatisfiable; noise is never blamed. With `most`, stop at that many conflicts."""
    with suppress(Stopped):
        return _diagnose_rows(study, fit, engine, most)
    return Diagnosis([], study.ceiling, [], False)


def _diagnose_rows(study: BooleanStudy, fit: Fit, engine: Engine, most: int | None) -> Diagnosis:
    split = study.split()
    if split.noisy:
        firm = split.without(split.noisy)
        if (fit := find_fit(firm, engine)).answer != "unsatisfiable":
            return Diagnosis([], study.ceiling, [], fit.answer == "satisfiable")
        found, noise = _diagnose(firm, fit, engine, most), sum(split.rows[row].weight for row in split.noisy)
        ceiling = found.ceiling + noise if found.ceiling < firm.max_score else study.max_score
        found = found._replace(ceiling=min(ceiling, study.ceiling))
    elif split is study or (not engine.constraints and suits_pairs(study)):
        found = _diagnose(split, fit, engine, most)
    else:
        again = find_fit(split, engine)
        found = _diagnose(*((split, again) if again.answer == "unsatisfiable" else (study, fit)), engine, most)
    states = {row.id: origin[0] for block in split.evidence for row in block.rows if (origin := block.origin(row))}
    named = (dict.fromkeys(row if row in study.rows else states[row] for row in c.rows) for c in found.conflicts)
    conflicts = [conflict._replace(rows=tuple(rows)) for conflict, rows in zip(found.conflicts, named)]
    lowered = found.ceiling < split.max_score * (1 - ROUNDING)
    return found._replace(conflicts=conflicts, ceiling=found.ceiling if lowered else study.ceiling)


def _diagnose(study: BooleanStudy, fit: Fit, engine: Engine, most: int | None) -> Diagnosis:
    if not engine.constraints and suits_pairs(study):
        return _diagnose_values(study, engine, most)
    encoding = fit.refiner.encoding if fit.refiner else Encoding(study, Scope(NARROW[0]))
    relaxation = fit.relaxation
    if not relaxation or (len(relaxation.rows) < len(study.rows) and 4 * relaxation.size < engine.groundable):
        if relaxation:
            del relaxation.program  # its first core is all that is still needed, and memory is dear
        relaxation = relax(encoding, engine, 0.45)
    cores: list[list[str]] = []
    with engine.share(0.4) as relaxation.engine, suppress(Stopped):
        while core := relaxation.core(row for rows in cores for row in rows):
            cores.append(core)
    del relaxation.program
    # Other conditions hardly ever lower the ceiling, and the solver would search long for a model of them.
    suspects, ceiling = [row for rows in cores for row in rows], study.max_score
    if any(encoder.limits_score and encoder.views(suspects) for encoder in encoding.encoders):
        with engine.share(0.4) as part, suppress(Stopped):
            ceiling = Relaxation(study, part, suspects, part.groundable).ceiling()
    apart: Sequence[Sequence[str]] = cores if most and len(cores) > most else []  # more than will be shrunk
    cores = sorted(cores, key=len)[:most] or [_blamed(study, fit)]
    shrunk = [minimal_conflict(study, core, engine) for core in cores]
    # With any proved minimal to show, those that the budget left unshrunk serve only to choose rows to drop.
    conflicts = [conflict for conflict in shrunk if conflict.minimal] or shrunk
    known = [conflict.rows for conflict in shrunk]
    drop, cured = cheapest_drop(study, known, engine), False
    # Implicit hitting sets: while the rows left still contradict each other, that is one more conflict to hit.
    while most is None and all(known) and not cured and not engine.exhausted:
        rest = find_fit(others := study.without(drop), engine)
        if rest.answer == "undecided":
            break
        if not (cured := rest.answer == "satisfiable"):
            conflict = minimal_conflict(study, _blamed(others, rest), engine)
            if all(set(conflict.rows).isdisjoint(other.rows) for other in conflicts):
                conflicts.append(conflict)
            known.append(conflict.rows)
            drop = cheapest_drop(study, known, engine)
    ceiling = min(ceiling, _ceiling(study, apart or [conflict.rows for conflict in conflicts]))
    return Diagnosis(sorted(conflicts, key=lambda c: len(c.rows)), ceiling, drop, cured)


def _ceiling(study: BooleanStudy, apart: Sequence[Sequence[str]]) -> float:
    """From conflicts that share no row. Of each, a row is missed that is not hard."""
    losses = {row.id: block.least_loss(row) for block in study.evidence for row in block.rows}
    hard = set(study.hard)
    certain = fsum(min((losses[row] for row in rows if row not in hard), default=0) for rows in apart)
    return min(study.ceiling, study.max_score - certain)


def _diagnose_values(study: BooleanStudy, engine: Engine, most: int | None) -> Diagnosis:
    """Without encoding rules, and so without telling which mechanisms are to blame. Each row is one value."""
    from pyinfer.asp.states.solving import StateSolver, affordable_part

    if not (table := affordable_part(whole := StateTable(study), engine)):
        return Diagnosis([], study.ceiling, [], False)
    solver, rows = StateSolver(table, engine), enumerate(state.rows for state in table.states)
    cells = {row.id: (table.index[row.seen[0][0]], s) for s, own in rows for row in own if row.seen}
    names = {cell: name for name, cell in cells.items()}

    def test(some: list[str], checking: bool = True) -> tuple[Answer, Collection[str]]:
        answer, core = solver.meet([cells[name] for name in some])
        doubtful = checking and answer == "satisfiable" and not table.has_rules(solver.cells)
        return "undecided" if doubtful else answer, [names[cell] for cell in core]

    shaped = any(not is_plain(rules) and not rules.bare for rules in table.space.values())
    conflicts: list[Conflict] = []
    left = list(cells)
    with engine.share(0.5) as solver.engine:
        while len(conflicts) < (most or MOST_VALUE_CONFLICTS) and (core := test(left, checking=False)[1]):
            core, minimal = _shrink(list(core), test)
            conflicts.append(in_words(study, core, None if shaped else [], minimal, False))
            left = [name for name in left if name not in core]
    known = [conflict.rows for conflict in conflicts]
    ceiling, drop, cured = _ceiling(study, known), cheapest_drop(study, known, engine), False
    if most is None:  # the cheapest values to drop are those that a best model misses
        soft = study.softened() if len(study.hard) == len(study.rows) else study
        solver.engine = engine
        best = (solver if soft is study else StateSolver(StateTable(soft.only(cells)), engine)).best()
        ceiling = min(ceiling, best.ceiling + (study.ceiling - table.study.ceiling))
        if best.model:
            drop = [names[cell] for cell in best.missed]
            lost = fsum(soft.rows[name].weight for name in drop)
            cured = table is whole and soft.ceiling - lost >= best.ceiling - ROUNDING * soft.max_score
    return Diagnosis(sorted(conflicts, key=lambda conflict: len(conflict.rows)), ceiling, drop, cured)


def _blamed(study: BooleanStudy, fit: Fit) -> list[str]:
    """Rows that are known to contradict each other."""
    if fit.relaxation:
        return fit.relaxation.first_core
    return (
        [row for encoder in fit.refiner.encoding.encoders for row in encoder.tried()] if fit.refiner else [*study.rows]
    )


def _testing_scopes(study: BooleanStudy, engine: Engine) -> list[Scope]:
    """Small programs settle most questions: a relaxed one can prove a contradiction, and a narrow one show a fit."""
    if study.horizons:
        return [Scope(UNROLLED), *(encoding.scope for encoding in wide_encodings(study, engine))]
    if guess_of(study, small := NARROW[0]).distinct:
        return [Scope(small)]
    return [
        Scope(Width(small.table)),
        Scope(small),
        Scope(WIDEST if guess_of(study, WIDEST).complete else Width(MAX_TABLE)),
    ]


def minimal_conflict(study: BooleanStudy, rows: Sequence[str], engine: Engine) -> Conflict:
    """Shrink rows that contradict each other, then find the mechanisms that make them do so."""
    if engine.exhausted:
        return in_words(study, rows, None, False, bool(engine.constraints))
    part, mechanisms, facts = waivers(study.only(rows), bool(engine.constraints))
    scopes = _testing_scopes(part, engine)

    @cache
    def refiner_at(scope: Scope) -> tuple[Refiner, dict[str, int]]:
        refiner = Refiner(Encoding(part, scope), engine, facts, selectable=True)
        refiner.open_all()
        return refiner, {name: -refiner.program.literal(f"waived({name})") for name in mechanisms}

    @if_stopped(("undecided", (), ()))
    def test(some_rows: list[str], some_mechanisms: list[str]) -> tuple[Answer, Collection[str], Collection[str]]:
        """The verdict, with the rows and the mechanisms to blame."""
        for scope in scopes:
            if engine.exhausted:
                break
            refiner, kept = refiner_at(scope)
            answer, _, core = refiner.solve(set(some_rows), [kept[name] for name in some_mechanisms])
            if answer == "satisfiable" or (answer == "unsatisfiable" and refiner.encoding.complete):
                blamed = ([name for name, x in switches.items() if x in core] for switches in (refiner.switches, kept))
                return answer, next(blamed), next(blamed)
        return "undecided", (), ()

    rows, rows_proved = _shrink(rows, lambda some: test(some, list(mechanisms))[:2])
    answer, _, suspects = test(rows, list(mechanisms))
    suspects = suspects if answer == "unsatisfiable" else mechanisms
    names, names_proved = _shrink(list(suspects), lambda some: test(rows, some)[::2])
    blamed = [mechanisms[name] for name in names] if names_proved else None
    return in_words(study, rows, blamed, rows_proved and names_proved, bool(engine.constraints))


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


def cheapest_drop(study: BooleanStudy, conflicts: Sequence[Sequence[str]], engine: Engine) -> list[str]:
    """The lightest rows that hit every conflict, and of those the fewest. Weights are never rounded."""
    from pysat.examples.rc2 import RC2
    from pysat.formula import WCNF

    involved = set().union(*conflicts)
    weights = {name: weight for name, weight in study.weights.items() if name in involved}
    weights |= dict.fromkeys(involved.intersection(study.hard), sum(weights.values(), Fraction(1)))
    variables = {name: number for number, name in enumerate(weights, 1)}
    scale, formula = (len(weights) + 1) * lcm(*(weight.denominator for weight in weights.values())), WCNF()
    formula.extend([[variables[row] for row in rows] for rows in conflicts if rows])
    for name, weight in weights.items():
        formula.append([-variables[name]], weight=int(scale * weight) + 1)
    with RC2(formula) as maxsat:
        true = set(maxsat.compute(expect_interrupt=True))  # which leaves Ctrl-C to the run
    engine.stage.spent += 2000
    return [name for name in weights if variables[name] in true]
