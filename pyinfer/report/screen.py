"""The section for a screen: single perturbations, then the pairs that beat both their halves."""

from collections.abc import Iterator, Sequence

from pyinfer.model.analyses import Effect, Screen
from pyinfer.report import charts
from pyinfer.report.charts import Panel
from pyinfer.report.render import Cells, Figure, Section, Sheet, counted, plain_sheet
from pyinfer.runtime.errors import listing

MOST_PERTURBATIONS, MOST_BACKGROUNDS = 30, 6  # in heat maps
TERMS = {
    "Effect": "The readout with the perturbation minus the readout without, averaged over the models.",
    "Synergy": "How much further a pair moves the readout towards the goal than the better of its two halves.",
    "Spread": "The standard deviation of the effect over the models: 0 if they all agree.",
}
PAIR_TERMS = {
    "Share": "The part of the models in which the pair moves the readout further towards the goal than either drug.",
    "Bliss excess": "The mean readout under the pair, on a scale of 0 to 1, less what independent drugs would give.",
    "HSA excess": "The pair's effect minus that of the better drug. For both excesses, a synergy has the goal's sign.",
}


def screen(found: Screen) -> Section:
    rows = [row for row in found.rows() if row.first]
    singles = sorted((row for row in rows if not row.second), key=lambda row: -found.benefit(row))
    synergies = sorted(filter(found.synergy, rows), key=lambda row: (-found.synergy(row), -found.benefit(row)))
    pairs = len(rows) - len(singles)
    notes = [f"The effect on {found.readout} in {counted(found.models, 'model')}; the goal is to {found.goal} it."]
    if len(found.backgrounds) > MOST_BACKGROUNDS:
        notes.append(f"The heat maps show the first {MOST_BACKGROUNDS} of {len(found.backgrounds):,} backgrounds.")
    still = [b.name for b in found.backgrounds if b.unmoved]
    if still:
        notes.append(f"Nothing that was tried moves the readout in any model, in background {listing(still)}.")
    moved = len(still) < len(found.backgrounds)
    if pairs and moved and not synergies and not found.drugs:
        notes.append("No pair does more for the goal than the better of its halves; screen.tsv lists them all.")
    helping = sum(found.benefit(row) > 0 for row in singles)
    caption = (
        f"Of these, {helping:,} {found.goal}{'s' * (helping == 1)} the readout. Nearest to the goal first." * moved
    )
    cells = [(row.background, row.first, row.readout, row.effect, row.spread) for row in singles]
    columns = ("Background", "Perturbation", "Readout", "Effect", "Spread")
    tables = [plain_sheet("effects", "Single perturbations", caption, columns, cells)]
    if found.drugs and pairs and moved:
        tables.append(_drug_pairs(found, [row for row in rows if row.second and row.background not in still]))
    elif synergies:
        tables.append(_synergies(found, singles, synergies, pairs))
    if found.separation:
        agreement = [(s.background, s.rows, s.hits, s.roc_area, s.p_value, s.spearman) for s in found.separation]
        header = ("Background", "Rows", "Predicted hits", "ROC area", "p (Mann-Whitney)", "Spearman")
        tables.append(plain_sheet("separation", "Against measured effects", "", header, agreement))
    if found.rankings:
        areas = [
            (r.against, r.background, r.measure, r.ranked, r.positives, r.roc_area, r.pr_area, r.undefined)
            for r in found.rankings
        ]
        titles = (
            "Against",
            "Background",
            "Ranked by",
            "Ranked",
            "Positive",
            "ROC area",
            "Precision-recall area",
            "No areas, as",
        )
        caption = "By chance the ROC area is 0.5, and the precision-recall area is the share of positives."
        tables.append(plain_sheet("rankings", "Our ranking against the lab's findings", caption, titles, areas))
    if found.drugs:
        tables.append(plain_sheet("drugs", "Drugs", "", ("Drug", "Holds"), list(found.drugs.items())))
    figures = [*_singles_map(found, singles), *_synergy_maps(found, synergies)]
    terms = [(term, meaning) for term, meaning in TERMS.items() if synergies or term != "Synergy"]
    terms += PAIR_TERMS.items() if found.drugs and pairs else ()
    return Section("screen", "Screen", [*notes, *found.claims], figures, tables, terms, tables_first=True)


def _drug_pairs(found: Screen, pairs: Sequence[Effect]) -> Sheet:
    titles = {"share": "Share", "bliss": "Bliss excess", "additivity": "HSA excess"}
    titles |= {
        f"{name}_vs_reference": f"{title} less the reference's" for name, title in titles.items() if found.reference
    }
    cells: list[Cells] = [
        (row.background, row.first, row.second, row.effect, *(getattr(row, name) for name in titles))
        for row in found.ranked(pairs)
    ]
    columns = ("Background", "First", "Second", "Effect", *titles.values())
    return plain_sheet("pairs", "Drug pairs", "The largest share first.", columns, cells)


def _synergies(found: Screen, singles: Sequence[Effect], synergies: Sequence[Effect], pairs: int) -> Sheet:
    alone = {(row.background, row.first): row.effect for row in singles}
    cells = [
        (
            *row[:3],
            *(alone.get((row.background, half)) for half in row[1:3]),
            row.effect,
            found.synergy(row),
            row.spread,
        )
        for row in synergies
    ]
    columns = ("Background", "First", "Second", "First alone", "Second alone", "Effect", "Synergy", "Spread")
    caption = "Largest synergy first."
    if others := pairs - len(synergies):
        caption += f" Only screen.tsv lists the {counted(others, 'pair')} without any."
    return plain_sheet("synergies", "Synergies", caption, columns, cells)


def _singles_map(found: Screen, singles: Sequence[Effect]) -> Iterator[Figure]:
    backgrounds = [background.name for background in found.backgrounds[:MOST_BACKGROUNDS]]
    effects = {(row.first, row.background): row.effect for row in singles if row.background in backgrounds}
    if names := list(dict.fromkeys(name for (name, _), effect in effects.items() if effect)):
        caption = f"Blue raises {found.readout}, orange lowers it."
        if len(names) > MOST_PERTURBATIONS:
            caption += f" Drawn: the first {MOST_PERTURBATIONS} of the table's {len(names):,} with an effect."
        names = names[:MOST_PERTURBATIONS]
        panel = Panel("effect", backgrounds, [[effects.get((name, b)) for b in backgrounds] for name in names])
        svg = charts.heat_map(names, [panel], most=max(map(abs, effects.values())), scale="signed")
        yield Figure("screen", "Single perturbations", caption, svg)


def _synergy_maps(found: Screen, synergies: Sequence[Effect]) -> Iterator[Figure]:
    for position, background in enumerate(found.backgrounds[:MOST_BACKGROUNDS], 1):
        own = {(row.first, row.second): found.synergy(row) for row in synergies if row.background == background.name}
        if not (names := list(dict.fromkeys(name for pair in own for name in pair))):
            continue
        caption = "The darker, the larger the synergy; white has none."
        if len(names) > MOST_PERTURBATIONS:
            caption += f" Drawn: the first {MOST_PERTURBATIONS} of the table's {len(names):,} perturbations."
        names = names[:MOST_PERTURBATIONS]
        values = [[own.get((a, b), own.get((b, a), 0.0)) if a != b else None for b in names] for a in names]
        svg = charts.heat_map(names, [Panel("synergy", names, values)], most=found.synergy(synergies[0]))
        yield Figure(f"screen-{position}", f"Synergies: {background.name}", caption, svg)
