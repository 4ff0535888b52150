"""What the report adds to the plain table for each kind of evidence. A kind needs no entry here."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from markupsafe import Markup

from pyinfer.model.findings import Conflict, RowScore, Score
from pyinfer.report import charts
from pyinfer.report.charts import Panel
from pyinfer.report.render import Cell, Figure, Sheet, SheetRow, counted, node_link, rows_link
from pyinfer.runtime.errors import listing

MOST_BARS, MOST_MISSED = 15, 5000
MOST_CONDITIONS, MOST_ATTRACTORS, MOST_CELLS = 12, 3, 2000  # of the pictures of states
MOST_NODES, MOST_TIMES, MOST_VALUES = 60, 24, 4  # of a picture, of a run, and in a cell of the table


class Presentation(NamedTuple):
    """The functions get the whole score, and those of its rows that are of this kind."""

    figures: Callable[[Score, Sequence[RowScore]], Iterable[Figure]] = lambda score, rows: ()
    reworded: Callable[[Score, Sequence[RowScore]], Iterable[RowScore]] = lambda score, rows: rows  # for the table
    caption: str = ""  # of the table
    unit: str = ""  # of a score of this kind alone, if it is not points
    additive: bool = True  # the score is the sum over the rows


def presentation(kind: str) -> Presentation:
    return PRESENTATIONS.get(kind, Presentation())


def fit_figures(score: Score) -> list[Figure]:
    return [figure for kind in score.kinds for figure in presentation(kind).figures(score, _rows_of(score, kind))]


def shown_rows(score: Score) -> list[RowScore]:
    reworded = {kind: iter(presentation(kind).reworded(score, _rows_of(score, kind))) for kind in score.kinds}
    return [next(reworded[row.kind]) for row in score.rows]


def _rows_of(score: Score, kind: str) -> list[RowScore]:
    return [row for row in score.rows if row.kind == kind]


def _points_lost(score: Score, rows: Sequence[RowScore]) -> Iterator[Figure]:
    lost: dict[str, float] = {}
    for row in rows:
        lost[row.node] = lost.get(row.node, 0) + row.weight - row.score
    if score.max_score <= charts.LARGEST:
        yield from _worst(lost, "Points lost per node", "points lost")


def _level_errors(score: Score, rows: Sequence[RowScore]) -> Iterator[Figure]:
    levels, counts = list(map(str, score.metrics["confusion"]["levels"])), score.metrics["confusion"]["counts"]
    panels = [Panel("predicted level", levels, counts)]
    svg = charts.heat_map(levels, panels, most=max(map(max, counts)), numbers=True, axis="observed level")
    yield Figure("confusion", "Confusion matrix", "Rows of evidence; those on the diagonal are met.", svg)
    errors = {node: error["mae"] for node, error in score.metrics["node_errors"].items()}
    yield from _worst(errors, "Error per node", "mean absolute error, in levels")


def _worst(errors: Mapping[str, float], title: str, unit: str) -> Iterator[Figure]:
    if wrong := sorted((node for node in errors if errors[node] > 1e-9), key=errors.__getitem__, reverse=True):
        caption = f"{len(wrong):,} of {counted(len(errors), 'observed node')} fall short"
        caption += f"; the worst {MOST_BARS} are shown." if len(wrong) > MOST_BARS else "."
        yield Figure("node-errors", title, caption, charts.bars({n: errors[n] for n in wrong[:MOST_BARS]}, unit))


def _attractors_in_words(score: Score, rows: Sequence[RowScore]) -> Iterator[RowScore]:
    """Strings of bits say little, and the figures show them."""

    def summary(attractors: Sequence[Mapping[str, Any]], more: int = 0) -> str:
        kinds = Counter("fixed point" if found["period"] == 1 else "cycle" for found in attractors)
        return ", ".join(counted(count, kind) for kind, count in kinds.items()) + f" and {more:,} more" * bool(more)

    for row, trial in zip(rows, score.metrics["attractors"], strict=True):
        predicted = summary(trial["reached"], trial["reached_total"] - len(trial["reached"]))
        yield row._replace(observed=summary(trial["target"]), predicted=predicted)


def _reached_states(score: Score, rows: Sequence[RowScore]) -> Iterator[Figure]:
    metrics = score.metrics
    trials = [trial for _, trial in sorted(zip(rows, metrics["attractors"]), key=lambda pair: pair[0].met)]
    cells = metrics["cells"][: max(1, MOST_CELLS // len(metrics["species"]))]
    for position, trial in enumerate(trials[:MOST_CONDITIONS], 1):
        panels = [
            Panel(f"{side}: {found['count']}", cells, [line[: len(cells)] for line in found["mean"]])
            for side in ("target", "reached")
            for found in trial[side][:MOST_ATTRACTORS]
        ]
        notes = ["A column per cell. " * (len(cells) > 1) + "Numbers count initial states; a cycle shows as its mean."]
        if max(len(trial["target"]), trial["reached_total"]) > MOST_ATTRACTORS:
            notes.append(f"Only the {MOST_ATTRACTORS} commonest attractors a side are drawn.")
        if len(cells) < len(metrics["cells"]):
            notes.append(f"Only the first {len(cells)} cells are drawn.")
        if position == MOST_CONDITIONS < len(trials):
            notes.append(f"Not drawn: {listing(other['condition'] for other in trials[position:])}.")
        title = f"Target against reached: {trial['condition']}"
        yield Figure(f"states-{position}", title, " ".join(notes), charts.heat_map(metrics["species"], panels, most=1))


def _steady_states(score: Score, rows: Sequence[RowScore]) -> Iterator[Figure]:
    states: dict[str, list[tuple[str, float, float | None]]] = {}
    for row in rows:
        states.setdefault(row.state or row.id, []).extend(row.values)
    missed = Counter((row.state or row.id, node) for row in rows for node, _, _ in _missed_values(row))
    by_state, by_node = (Counter(pair[side] for pair in missed) for side in (0, 1))
    worst = sorted(states, key=lambda name: -by_state[name])[:MOST_TIMES]
    shown = [name for name in states if name in worst]
    if nodes := list(dict.fromkeys(node for name in shown for node, _, _ in states[name])):
        drawn = sorted(nodes, key=lambda node: -by_node[node])[:MOST_NODES]
        marked = {(node, shown.index(name)) for name, node in missed if name in shown}

        def panel(title: str, side: int) -> Panel:
            columns: list[dict[str, Any]] = [{value[0]: value[side] for value in states[name]} for name in shown]
            return Panel(title, shown, [[column.get(node) for column in columns] for node in drawn], marked)

        caption = "Each steady state beside the model's nearest fixed point. Grey is unknown."
        caption += f" It misses {counted(len(missed), 'value')}, marked \u00d7; their nodes come first." * bool(missed)
        if len(drawn) < len(nodes) or len(shown) < len(states):
            caption += f" Shown: {len(drawn)} of {len(nodes):,} nodes, {len(shown)} of {len(states):,} states."
        svg = charts.heat_map(drawn, [panel("observed", 1), panel("fixed point", 2)], most=1)
        yield Figure("steady-states", "Steady states", caption, svg)


def missed_sheet(score: Score, conflicts: Sequence[Conflict]) -> Sheet | None:
    """The values of steady states that the model misses."""
    disputed = {(state, node): number for number, c in enumerate(conflicts, 1) for state, node, _ in c.values}
    rows = [
        SheetRow([node_link(node), rows_link(state, [row.id]), seen, got, disputed.get((state, node), "")], node=node)
        for row in _rows_of(score, "steady_states")
        for state in [row.state or row.id]
        for node, seen, got in _missed_values(row)
    ]
    caption = "Another model that scores as well may miss other values instead."
    caption += f" Shown: {MOST_MISSED:,} of {len(rows):,}; experiments.tsv has all." * (len(rows) > MOST_MISSED)
    columns = ["Node", "State", "Observed", "Fixed point", "In contradiction"]
    listed = sorted(rows, key=lambda row: row.node)[:MOST_MISSED]
    return Sheet("missed-values", "Values that the model misses", caption, columns, listed) if rows else None


def conflict_grid(conflict: Conflict) -> tuple[list[str], list[list[Cell]]]:
    """Its values, with a column per state and a row per node."""
    values = {(state, node): value for state, node, value in conflict.values}
    states, nodes = (list(dict.fromkeys(key[side] for key in values)) for side in (0, 1))
    return states, [[node_link(node), *(values.get((state, node), "") for state in states)] for node in sorted(nodes)]


def _missed_values(row: RowScore) -> list[tuple[str, float, float]]:
    """A measured number is met as well as it can be by its nearer end."""
    return [(node, seen, got) for node, seen, got in row.values if got is not None and abs(seen - got) > 0.5]


def _values_in_brief(score: Score, rows: Sequence[RowScore], most: int = MOST_VALUES) -> Iterator[RowScore]:
    """Of a long list, only what the run misses; the figures have the rest."""
    for row in rows:
        if len(row.values) <= most:
            yield row
        elif all(got is None for _, _, got in row.values):
            yield row._replace(observed=f"{len(row.values):,} values")
        elif missed := _missed_values(row):
            seen, got = (listing((f"{v[0]}={v[side]:.3g}" for v in missed), most=most) for side in (1, 2))
            yield row._replace(observed=f"{seen} (of {len(row.values):,} values)", predicted=got)
        else:
            exact = all(seen == got for _, seen, got in row.values)
            yield row._replace(observed=f"{len(row.values):,} values", predicted="the same" + ", rounded" * (not exact))


def _runs(score: Score, rows: Sequence[RowScore]) -> Iterator[Figure]:
    by_id = {row.id: row for row in rows}
    series = [
        (each["name"], points)
        for each in score.metrics["series"]
        if (points := [(time, by_id[name]) for time, name in zip(each["times"], each["rows"]) if by_id[name].values])
    ]
    series.sort(key=lambda each: sum(row.score - row.weight for _, row in each[1]))
    for position, (name, points) in enumerate(series[:MOST_CONDITIONS], 1):
        svg, notes = _run(points)
        if position == 1:
            notes.insert(0, "A column per time, beside the model's run that agrees best. Grey was not measured.")
        if position == MOST_CONDITIONS < len(series):
            notes.append(f"Not drawn, and no worse: {listing(other for other, _ in series[position:])}.")
        condition = points[0][1].condition
        title = f"Series: {name}" + f" ({condition})" * (condition not in ("", name))
        yield Figure(f"series-{position}", title, " ".join(notes), svg)


def _run(points: Sequence[tuple[float, RowScore]]) -> tuple[Markup, list[str]]:
    missed = Counter(node for _, row in points for node, _, _ in _missed_values(row))
    nodes = list(dict.fromkeys(node for _, row in points for node, _, _ in row.values))
    drawn = sorted(nodes, key=lambda node: node not in missed)[:MOST_NODES] if len(nodes) > MOST_NODES else nodes
    worst = sorted(range(len(points)), key=lambda number: points[number][1].agreement)[:MOST_TIMES]
    times, shown = zip(*(points[number] for number in sorted(worst)))

    def panel(title: str, side: int) -> Panel:
        states = [{value[0]: value[side] for value in row.values} for row in shown]
        values = [[state.get(node) for state in states] for node in drawn]
        marked = {(node, j) for j, row in enumerate(shown) for node, _, _ in _missed_values(row)}
        return Panel(title, [f"{time:g}" for time in times], values, marked)

    total = counted(sum(len(row.values) for _, row in points), "value")
    notes = [f"It misses {missed.total():,} of {total}, marked \u00d7." if missed else f"It misses none of {total}."]
    if restless := [f"{time:g}" for time, row in points if row.note]:
        notes.append(f"It is at no fixed point at time {listing(restless)}.")
    if len(drawn) < len(nodes) or len(shown) < len(points):
        notes.append(
            f"Shown, misses first: {len(drawn)} of {len(nodes):,} nodes, {len(shown)} of {len(points):,} times."
        )
    return charts.heat_map(drawn, [panel("observed", 1), panel("fitted", 2)], most=1), notes


def _named_states(score: Score, rows: Sequence[RowScore]) -> Iterator[Figure]:
    nodes, states = (score.metrics["completion"][key] for key in ("nodes", "states"))
    if names := list(states)[:MOST_TIMES]:
        drawn = nodes[:MOST_NODES]
        panel = Panel("completed", names, [[int(states[name][i]) for name in names] for i in range(len(drawn))])
        caption = "The states that the properties name, with unknown values filled in so that most weight holds."
        if len(drawn) < len(nodes) or len(names) < len(states):
            caption += f" Shown: {len(drawn)} of {len(nodes):,} nodes, {len(names)} of {len(states):,} states."
        yield Figure("named-states", "Named states", caption, charts.heat_map(drawn, [panel], most=1))


PRESENTATIONS = {
    "outcomes": Presentation(
        _points_lost,
        caption="A prediction runs from 0 (OFF) to 1 (ON); between, the node oscillates or has several outcomes.",
    ),
    "comparisons": Presentation(caption="The row's own prediction comes first, then that of the row it names."),
    "steady_states": Presentation(_steady_states, partial(_values_in_brief, most=MOST_CONDITIONS)),
    "series": Presentation(_runs, _values_in_brief, "A row of many values lists only those that the best run misses."),
    "properties": Presentation(_named_states),
    "trajectories": Presentation(_reached_states, _attractors_in_words, unit="similarity"),
    "levels": Presentation(_level_errors, unit="kappa", additive=False),
}
