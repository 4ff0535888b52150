"""Sections for what `ensemble`, `screen` and `suggest` found."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pyinfer.formats.results.analyses import read_analysis
from pyinfer.model.analyses import EnsembleSummary, Screen, Suggestions
from pyinfer.report import charts
from pyinfer.report.charts import Panel
from pyinfer.report.render import Cells, Figure, Section, Sheet, SheetRow, counted, number
from pyinfer.runtime.errors import listing

MOST_ROWS, MOST_BARS = 2000, 15
MOST_PERTURBATIONS, MOST_BACKGROUNDS = 30, 6  # in heat maps


def sections_in(folder: Path) -> Iterator[Section]:
    if summary := read_analysis(EnsembleSummary, folder):
        yield ensemble(summary)
    if screened := read_analysis(Screen, folder):
        yield screen(screened)
    if suggested := read_analysis(Suggestions, folder):
        yield suggestions(suggested)


def _table(name: str, title: str, caption: str, columns: tuple[str, ...], rows: Sequence[Cells]) -> Sheet:
    if len(rows) > MOST_ROWS:
        caption += f" Shown: the first {MOST_ROWS:,} of {len(rows):,}; the .tsv file has all."
    return Sheet(name, title, caption.strip(), columns, list(map(SheetRow, rows[:MOST_ROWS])))


def ensemble(found: EnsembleSummary) -> Section:
    size = f"{counted(found.models, 'model')} in {counted(len(found.clusters), 'cluster')}"
    notes = [f"{size}, at a mean Jaccard distance of {number(found.mean_jaccard_distance)}."]
    figures = []
    if found.points:
        groups: dict[str, list[charts.XY]] = {}
        for point in sorted(found.points, key=lambda point: point.cluster):
            name = f"cluster {point.cluster}" if point.cluster < len(charts.COLOURS) else "smaller clusters"
            groups.setdefault(name, []).append((point.x, point.y))
        caption = f"A dot per model, with alike models close together ({found.map_method})."
        figures.append(Figure("ensemble-map", "Map of the models", caption, charts.dots(groups)))
    varying = [feature for feature in found.features if 0 < feature.frequency < 1]
    if varying := [feature for feature in varying if feature.kind != "term"] or varying:
        caption = f"Of the {len(varying):,} that only some models have"
        caption += f", the commonest {MOST_BARS}." if len(varying) > MOST_BARS else ", all are shown."
        svg = charts.bars({f.name: f.frequency for f in varying[:MOST_BARS]}, "share of models")
        figures.append(Figure("frequencies", f"Frequency of {varying[0].kind}s", caption, svg))
    features = [(f.name, f.kind, f.target, f.frequency, f.proof or "sampled") for f in found.features]
    apart = ["; ".join(" and ".join(s.features) for s in c.distinguishing[:5]) for c in found.clusters]
    clusters = [(c.id, c.size, c.example, sets, listing(c.common, 12)) for c, sets in zip(found.clusters, apart)]
    tables = [
        _table("features", "Edges and terms", "", ("Feature", "Kind", "Target", "Share of models", "Proof"), features),
        _table("clusters", "Clusters", "", ("Cluster", "Models", "Typical model", "Set apart by", "In most"), clusters),
    ]
    return Section("ensemble", "Ensemble", [*notes, *found.claims], figures, tables)


def screen(found: Screen) -> Section:
    notes = [f"The effect on {found.readout} in {counted(found.models, 'model')}; the goal is to {found.goal} it."]
    if len(found.backgrounds) > MOST_BACKGROUNDS:
        notes.append(f"The heat maps show the first {MOST_BACKGROUNDS} of {len(found.backgrounds):,} backgrounds.")
    sign = 1 if found.goal == "lower" else -1
    rows = sorted((row for row in found.rows() if row.first), key=lambda row: sign * row.effect)
    columns = ("Background", "Perturbation", "With", "Readout", "Effect", "Spread", "Beyond the better half")
    tables = [_table("effects", "Effects", "Nearest to the goal first.", columns, rows)]
    if found.separation:
        agreement = [(s.background, s.rows, s.hits, s.roc_area, s.p_value, s.spearman) for s in found.separation]
        header = ("Background", "Rows", "Predicted hits", "ROC area", "p (Mann-Whitney)", "Spearman")
        tables.append(_table("separation", "Against measured effects", "", header, agreement))
    return Section("screen", "Screen", [*notes, *found.claims], list(_heat_maps(found)), tables)


def _heat_maps(found: Screen) -> Iterator[Figure]:
    top = found.strongest(MOST_PERTURBATIONS)
    names, backgrounds = top.perturbations, top.backgrounds[:MOST_BACKGROUNDS]
    if not names:
        return
    most = max(abs(value or 0) for b in backgrounds for line in b.effect for value in line)
    caption = f"Blue raises {found.readout}, orange lowers it; grey was not run."
    if len(names) < len(found.perturbations):
        caption += f" Shown: the {len(names)} strongest perturbations."
    if all(v is None for b in backgrounds for i, line in enumerate(b.effect) for v in line[:i]):
        singles = [[b.effect[i][i] for b in backgrounds] for i in range(len(names))]
        panel = Panel("background", [b.name for b in backgrounds], singles)
        yield Figure(
            "screen", "Single perturbations", caption, charts.heat_map(names, [panel], most=most, scale="signed")
        )
        return
    for position, b in enumerate(backgrounds, 1):
        svg = charts.heat_map(names, [Panel("", names, b.effect)], most=most, scale="signed")
        yield Figure(f"screen-{position}", f"Pairs: {b.name}", f"{caption} The diagonal has each alone.", svg)


def suggestions(found: Suggestions) -> Section:
    note = "These experiments best tell the models apart. Each is ranked by what it adds to those above it."
    rows = [(s.rank, s.condition, s.node, s.poll, s.disagreement, s.gain) for s in found.experiments]
    columns = ("Rank", "Perturbation", "Measure", "The models predict", "Disagreement (bits)", "Gain (share)")
    tables = [_table("suggested", "", "", columns, rows)] if rows else []
    return Section("suggestions", "Suggested experiments", [*[note] * bool(rows), *found.claims], tables=tables)
