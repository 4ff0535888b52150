"""report.html: one file, built from a result folder alone."""

import base64
import hashlib
from importlib.resources import files
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from markupsafe import Markup

from pyinfer.formats.results import stored as results
from pyinfer.formats.text import read_text
from pyinfer.model.findings import Model
from pyinfer.model.results import Result
from pyinfer.report import analyses, changes, evidence, kinds, words
from pyinfer.report.network import draw, draw_alone
from pyinfer.report.render import Figure, Section, counted, render, rows_link
from pyinfer.report.rules import rule_sheet
from pyinfer.runtime.errors import notice
from pyinfer.runtime.files import reading, write_text
from pyinfer.runtime.folders import replacing, was_edited

REPORT, FIGURES = "report.html", "figures"
MOST_CONFLICTS = 500


def write_report(folder: str | PathLike[str], result: Result | None = None, *, figures: bool = False) -> Path:
    """Write report.html in a result folder and return its path. `figures` also writes figures/*.svg there.

    With a `result` from `at`, the page is about that model, and is called report-K.html.
    Raises
    ------
    InputError
        If the folder holds no result, or a damaged one.
    """
    folder = Path(folder)
    stored = results.read_stored(folder)
    with reading(results.stored_path(folder)):  # settings, details and metrics are free in form
        if result:
            page = _about_run(stored) | _about_result(result)
        elif isinstance(stored, results.StoredResult):
            page = _about_run(stored) | _about_result(stored.with_models(_models(folder, stored)))
        else:
            page = _about_run(stored) | _about_enumeration(stored)
    page["sections"] += [] if result else analyses.sections_in(folder)
    suffix = f"-{len(result.changes.rules) if result.changes else 0}" if result else ""
    name = REPORT.replace(".", f"{suffix}.")
    script = "\n".join(_asset(name) for name in ("tables.js", "panel.js", "network.js", "page.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    html = render("page.html", **page, style=_asset("page.css"), script=Markup(script), digest=digest)
    with replacing(folder) as staging:
        write_text(staging / name, html)
        if figures:
            drawn: list[Figure] = [page["network"].figure, page["model"]] if page["network"] else []
            for figure in (*drawn, *(x for section in page["opening"] + page["sections"] for x in section.figures)):
                write_text(staging / FIGURES / f"{figure.name}{suffix}.svg", figure.svg)
    return folder / name


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _models(folder: Path, stored: results.StoredResult) -> list[Model]:
    if not stored.after:
        return []
    path = folder / ("model.json" if stored.kind == "multilevel" else "model.bnet")
    if was_edited(folder, path.name):
        notice(f"{path} was edited; the report draws it, but its scores and claims are those of the model as found")
    if stored.kind == "multilevel":
        from pyinfer.formats.models.bma import parse_bma

        return [parse_bma(read_text(path), str(path))]
    from pyinfer.formats.models.bnet import parse_bnet

    network = parse_bnet(read_text(path), str(path)).network()
    return [network] if network else []


def _about_run(stored: results.Stored) -> dict[str, Any]:
    settings, result = stored.settings, stored if isinstance(stored, results.StoredResult) else None
    from_file = stored.source in stored.inputs
    named = "/".join(PurePath(stored.source).parts[-2:]) if from_file else "A study"
    facts = {"Version": f"pyinfer {stored.version}", "Seed": settings["seed"]}
    if result:
        facts["Found by"] = f"{result.method}, {counted(result.evaluations, 'candidate')} in {result.seconds:.1f}\xa0s"
        facts["Models kept"] = f"{result.models:,}"
    return {
        "title": stored.title or named,
        "facts": facts,
        "inputs": stored.inputs,
        "command": words.command_for("infer" if result else "enumerate", stored.source, settings)
        if from_file
        else None,
        "directory": stored.directory,
        "timed": "time" in settings,
    }


def _about_result(result: Result) -> dict[str, Any]:
    score, sections = result.after or result.before, []
    if result.model:
        sections.append(Section("rules", "Rules", tables=[rule_sheet(result.model, result)]))
    if score:
        table = evidence.experiments(score, result.before if result.after else None, result.conflicts)
        notes = [] if result.after else ["With no model to show, these are the predictions of the draft."]
        missed = kinds.missed_sheet(result.after, result.conflicts) if result.after else None
        sections.append(Section("evidence", "Experiments", notes, tables=[table, *filter(None, [missed])]))
    if result.after and (figures := [*kinds.fit_figures(result.after), *filter(None, [evidence.progress(result)])]):
        sections.append(Section("fit", "Fit and search", [*filter(None, [words.metrics_note(result.after)])], figures))
    return {
        "verdict": words.verdict_on(result),
        "network": result.model and draw(result.model, result),
        "model": result.model and draw_alone(result.model, result),
        "conflicts": [
            (conflict, rows_link("Show row" + "s" * (len(conflict.rows) > 1), conflict.rows) if score else None)
            for conflict in result.conflicts[:MOST_CONFLICTS]
        ],
        "grid_of": kinds.conflict_grid,
        "conflicts_left_out": max(0, len(result.conflicts) - MOST_CONFLICTS),
        "opening": [*filter(None, [changes.section(result)])],
        "sections": sections,
    }


def _about_enumeration(stored: results.StoredEnumeration) -> dict[str, Any]:
    count = stored.count
    bound = "Exactly" if stored.complete else "At least"
    headline = f"{bound} {counted(count, 'model')} fit{'s' * (count == 1)} all the evidence."
    verdict = words.Overview(headline, "fit" if count else "none", [], words.statements(stored.claims))
    return {"verdict": verdict, "network": None, "conflicts": (), "opening": [], "sections": []}
