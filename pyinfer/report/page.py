"""report.html: one file, built from a result folder alone."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from markupsafe import Markup

from pyinfer.formats import results
from pyinfer.formats.text import read_text
from pyinfer.model.results import Model, Result
from pyinfer.report import analyses, evidence, words
from pyinfer.report.network import STYLES, draw
from pyinfer.report.render import Figure, Section, counted, render
from pyinfer.runtime.errors import InputError
from pyinfer.runtime.files import write_text

REPORT, FIGURES, ENUMERATION = "report.html", "figures", "enumeration.json"
MOST_CONFLICTS = 500


def write_report(folder: str | PathLike[str], *, figures: bool = False) -> Path:
    """Write report.html in a result folder and return its path. `figures` also writes figures/*.svg there.

    Raises
    ------
    InputError
        If the folder holds no result, or a damaged one.
    """
    folder = Path(folder)
    name = ENUMERATION if (folder / ENUMERATION).is_file() else results.RESULT
    if not (folder / name).is_file():
        raise InputError(f"has no {name}; give the folder that `pyinfer infer --out` wrote", str(folder))
    fields = results.read_fields(folder, name)
    try:
        result = None if name == ENUMERATION else results.result_from(fields, _models(folder, fields))
        page = _about_run(fields, result)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"is damaged ({error!r}); run the command that wrote it again", str(folder / name)) from None
    page |= _about_result(result) if result else _about_enumeration(fields)
    page["sections"] += analyses.sections_in(folder)
    script = "\n".join(_asset(name) for name in ("tables.js", "network.js", "page.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    write_text(
        folder / REPORT, render("page.html", **page, style=_asset("page.css"), script=Markup(script), digest=digest)
    )
    if figures:
        drawn: list[Figure] = [page["network"].figure] if page["network"] else []
        for figure in (*drawn, *(figure for section in page["sections"] for figure in section.figures)):
            write_text(folder / FIGURES / f"{figure.name}.svg", figure.svg)
    return folder / REPORT


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _models(folder: Path, fields: Mapping[str, Any]) -> list[Model]:
    if not fields["after"]:
        return []
    if fields["kind"] == "multilevel":
        from pyinfer.formats.bma import parse_bma

        return [parse_bma(read_text(path := folder / "model.json"), str(path))]
    from pyinfer.formats.bnet import parse_bnet

    network = parse_bnet(read_text(path := folder / "model.bnet"), str(path)).network()
    return [network] if network else []


def _about_run(fields: Mapping[str, Any], result: Result | None) -> dict[str, Any]:
    settings = fields["settings"]
    source = settings.get("network" if "knowledge" in settings or "study" not in settings else "study")
    named = "/".join(PurePath(source).parts[-2:]) if source in fields["inputs"] else "A study"
    facts = {"Version": f"pyinfer {fields['version']}", "Seed": settings["seed"]}
    if result:
        facts["Found by"] = f"{result.method}, {counted(result.evaluations, 'candidate')} in {result.seconds:.1f}\xa0s"
        facts["Models kept"] = f"{fields['models']:,}"
    return {
        "title": fields.get("title") or named,
        "facts": facts,
        "inputs": dict(fields["inputs"]),
        "command": words.command_for(settings, "infer" if result else "enumerate"),
        "directory": fields["directory"],
        "timed": "time" in settings,
    }


def _about_result(result: Result) -> dict[str, Any]:
    score, sections = result.after or result.before, []
    if score:
        table = evidence.experiments(score, result.before if result.after else None, result.conflicts)
        notes = [] if result.after else ["With no model to show, these are the predictions of the draft."]
        sections.append(Section("evidence", "Experiments", notes, tables=[table]))
    if result.after and (figures := [*evidence.fit_figures(result.after), *filter(None, [evidence.progress(result)])]):
        sections.append(Section("fit", "Fit and search", [*filter(None, [words.metrics_note(result.after)])], figures))
    return {
        "verdict": words.verdict_on(result),
        "network": result.model and draw(result.model, result),
        "styles": STYLES,
        "rules": evidence.changed_rules(result),
        "conflicts": result.conflicts[:MOST_CONFLICTS],
        "conflicts_left_out": max(0, len(result.conflicts) - MOST_CONFLICTS),
        "sections": sections,
    }


def _about_enumeration(fields: Mapping[str, Any]) -> dict[str, Any]:
    count = fields["count"]
    bound = "Exactly" if fields["complete"] else "At least"
    headline = f"{bound} {counted(count, 'model')} fit{'s' * (count == 1)} all the evidence."
    verdict = words.Verdict(headline, "fit" if count else "none", [], words.claims_from(fields["claims"]))
    return {"verdict": verdict, "network": None, "rules": None, "conflicts": (), "sections": []}
