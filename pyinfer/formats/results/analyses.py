"""The files in which a result folder keeps what `ensemble`, `screen`, `control` and `suggest` find."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pyinfer.formats.results.records import decode, format_record, read_record
from pyinfer.formats.table import format_tsv
from pyinfer.model.analyses import Cluster, Control, EnsembleSummary, Screen, Suggestions
from pyinfer.model.evidence import describe
from pyinfer.runtime.files import reading, write_text
from pyinfer.runtime.folders import replacing

Analysis = TypeVar("Analysis", EnsembleSummary, Screen, Control, Suggestions)
STEMS = {EnsembleSummary: "ensemble", Screen: "screen", Control: "control", Suggestions: "suggestions"}
CLUSTERS = "clusters.tsv"
FILES = (*(f"{stem}.{end}" for stem in STEMS.values() for end in ("json", "tsv")), CLUSTERS)
MOST_STORED = 200  # perturbations in the matrices of screen.json; screen.tsv has all


def format_analysis(found: Analysis) -> str:
    """Its main table, as TSV."""
    if isinstance(found, Screen):
        return format_tsv(columns := found.columns, (row[: len(columns)] for row in found.rows()))
    if isinstance(found, Control):
        sets = (
            (i.background, len(i.perturbations), i.name, describe(frozenset(i.clamps.items())), i.share)
            for i in found.interventions
        )
        return format_tsv(("background", "size", "intervention", "clamps", "share"), sets)
    if isinstance(found, Suggestions):
        rows = ((s.rank, s.condition, s.node, s.disagreement, s.gain, s.poll) for s in found.experiments)
        return format_tsv(("Rank", "Perturbation", "Observed node", "Disagreement", "Gain", "Predictions"), rows)
    header = ("kind", "name", "target", "frequency", "proof")
    return format_tsv(header, ([getattr(feature, column) for column in header] for feature in found.features))


def _cluster_rows(clusters: list[Cluster]) -> Iterator[tuple[object, ...]]:
    for c in clusters:
        yield c.id, c.size, "common", "; ".join(c.common), "", "", ""
        for s in c.distinguishing:
            yield c.id, c.size, "distinguishing", "; ".join(s.features), s.inside, s.outside, s.score_loss


def write_analysis(found: Analysis, folder: Path) -> None:
    stem, stored = STEMS[type(found)], found.strongest(MOST_STORED) if isinstance(found, Screen) else found
    with replacing(folder) as staging:
        write_text(staging / f"{stem}.json", format_record(vars(stored)))
        write_text(staging / f"{stem}.tsv", format_analysis(found))
        if isinstance(found, EnsembleSummary):
            columns = ("cluster", "size", "role", "features", "inside", "outside", "score_loss")
            write_text(staging / CLUSTERS, format_tsv(columns, _cluster_rows(found.clusters)))


def read_analysis(kind: type[Analysis], folder: Path) -> Analysis | None:
    """Such as ``read_analysis(Screen, folder)``; None if that analysis has not been run there."""
    if not (path := folder / f"{STEMS[kind]}.json").exists():
        return None
    with reading(path, "delete it, or run the command that wrote it again"):
        return decode(read_record(path), kind)
