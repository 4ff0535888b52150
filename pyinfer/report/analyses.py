"""Sections for what `ensemble`, `control` and `suggest` found, and the analyses of a folder."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pyinfer.formats.results.analyses import read_analysis
from pyinfer.model.analyses import Control, EnsembleSummary, Screen, Suggestions
from pyinfer.report import charts
from pyinfer.report.render import Figure, Section, counted, number, plain_sheet
from pyinfer.report.screen import screen
from pyinfer.report.terms import terms_in
from pyinfer.runtime.errors import listing

MOST_BARS = 15
CONTROL_TERMS = (
    ("Minimal set", "It brings the target about from any state, for as long as it is held, and no part of it does."),
    ("Share of models", "Those in which the set works, whether or not it is minimal there."),
)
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
    if controlled := read_analysis(Control, folder):
        yield control(controlled)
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


def control(found: Control) -> Section:
    question = f"The smallest sets of up to {found.max_size} perturbations after which every attractor has {found.goal}"
    notes = [f"{question}, in {counted(found.models, 'model')}."]
    notes += [f"Background {name}: {found.verdict(name)}." for name in found.backgrounds]
    rows = [(each.background, each.name, len(each.perturbations), each.share) for each in found.interventions]
    columns = ("Background", "Intervention", "Size", "Share of models")
    tables, figures = [plain_sheet("interventions", "", "", columns, rows)] if rows else [], []
    if len(uses := Counter(name for each in found.interventions for name in each.perturbations)) > 1:
        caption = f"Of the {len(uses):,} that occur in a set, the commonest {min(len(uses), MOST_BARS)}."
        svg = charts.bars({name: n / len(rows) for name, n in uses.most_common(MOST_BARS)}, "share of the sets")
        figures.append(Figure("control", "Perturbations", caption, svg))
    return Section("control", "Control", [*notes, *found.claims], figures, tables, CONTROL_TERMS, tables_first=True)


def suggestions(found: Suggestions) -> Section:
    note = "These experiments best tell the models apart. Each is ranked by what it adds to those above it."
    rows = [(s.rank, s.condition, s.node, s.poll, s.disagreement, s.gain) for s in found.experiments]
    columns = ("Rank", "Perturbation", "Measure", "The models predict", "Disagreement (bits)", "Gain (share)")
    tables = [plain_sheet("suggested", "", "", columns, rows)] if rows else []
    notes, terms = [*[note] * bool(rows), *found.claims], SUGGESTION_TERMS * bool(rows)
    return Section("suggestions", "Suggested experiments", notes, tables=tables, terms=terms)
