"""Sections for what `ensemble` and `suggest` found, and the analyses of a folder."""

from collections.abc import Iterator
from pathlib import Path

from pyinfer.formats.results.analyses import read_analysis
from pyinfer.model.analyses import EnsembleSummary, Screen, Suggestions
from pyinfer.report import charts
from pyinfer.report.render import Figure, Section, counted, number, plain_sheet
from pyinfer.report.screen import screen
from pyinfer.report.terms import terms_in
from pyinfer.runtime.errors import listing

MOST_BARS = 15
SUGGESTION_TERMS = (
    ("Disagreement", "How far the models' predictions differ: 0 bits if all agree, 1 bit for an even split in two."),
    (
        "Gain",
        "The share of the models' disagreement, over all experiments, that this one's result would settle, less what "
        "those above it settle.",
    ),
)


def sections_in(folder: Path) -> Iterator[Section]:
    if summary := read_analysis(EnsembleSummary, folder):
        yield ensemble(summary)
    if screened := read_analysis(Screen, folder):
        yield screen(screened)
    if suggested := read_analysis(Suggestions, folder):
        yield suggestions(suggested)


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
        plain_sheet(
            "features", "Edges and terms", "", ("Feature", "Kind", "Target", "Share of models", "Proof"), features
        ),
        plain_sheet(
            "clusters", "Clusters", "", ("Cluster", "Models", "Typical model", "Set apart by", "In most"), clusters
        ),
    ]
    notes += found.claims
    terms = terms_in([*notes, *{feature.kind for feature in found.features}])
    return Section("ensemble", "Ensemble", notes, figures, tables, terms)


def suggestions(found: Suggestions) -> Section:
    note = "These experiments best tell the models apart. Each is ranked by what it adds to those above it."
    rows = [(s.rank, s.condition, s.node, s.poll, s.disagreement, s.gain) for s in found.experiments]
    columns = ("Rank", "Perturbation", "Measure", "The models predict", "Disagreement (bits)", "Gain (share)")
    tables = [plain_sheet("suggested", "", "", columns, rows)] if rows else []
    notes, terms = [*[note] * bool(rows), *found.claims], SUGGESTION_TERMS * bool(rows)
    return Section("suggestions", "Suggested experiments", notes, tables=tables, terms=terms)
