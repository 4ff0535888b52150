"""What `_repr_html_` shows: tables and pictures without scripts, which notebooks may strip."""

from pyinfer.model.analyses import Control, EnsembleSummary, Screen, Suggestions
from pyinfer.model.findings import Conflict, Explanation, Score
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.network import Network
from pyinfer.model.results import Result
from pyinfer.report import analyses, evidence, kinds, screen, words
from pyinfer.report.network import draw
from pyinfer.report.render import Section, Sheet, SheetRow, counted, number, render
from pyinfer.report.rules import rule_sheet
from pyinfer.report.terms import terms_in

MOST_ROWS, MOST_NODES = 20, 150


def to_html(shown: object) -> str | None:
    """None, which makes a notebook fall back on text, for an object that has no display."""
    match shown:
        case Network() | MultilevelNetwork():
            section = _model(shown)
        case Result():
            section = _result(shown)
        case Score():
            section = _score(shown)
        case Explanation():
            section = _explanation(shown)
        case EnsembleSummary():
            section = analyses.ensemble(shown)
        case Screen():
            section = screen.screen(shown)
        case Control():
            section = analyses.control(shown)
        case Suggestions():
            section = analyses.suggestions(shown)
        case _:
            return None
    return str(render("notebook.html", section=section, most=MOST_ROWS))


def _model(model: Network | MultilevelNetwork) -> Section:
    rules = Sheet("rules", "", "", ("Node", "Rule"), [SheetRow(pair) for pair in model.formulas().items()])
    figures = [draw(model).figure._replace(title="")] if 0 < len(model.nodes) <= MOST_NODES else []
    return Section("model", f"A model of {counted(len(model.nodes), 'node')}", (), figures, [rules])


def _result(result: Result) -> Section:
    verdict = words.verdict_on(result)
    notes = [
        *(f"{tile.label}: {tile.value} ({tile.note})" for tile in verdict.tiles),
        *(f"{label}: {text}" if label else text for label, text, _ in verdict.claims),
    ]
    figures, tables = [], [_conflicts(result.conflicts)]
    if result.model and len(result.model.nodes) <= MOST_NODES:
        figures.append(draw(result.model, result).figure)
    if result.model and result.changes:
        tables.insert(0, _only(rule_sheet(result.model, result), "rewritten", "Changed rules"))
    elif result.model:
        tables.insert(0, rule_sheet(result.model, result)._replace(title="Rules"))
    if result.after:
        figures += kinds.fit_figures(result.after)
        tables.append(_missed(result.after, result.before))
    return Section("result", verdict.headline, notes, figures, [t for t in tables if t.rows], verdict.terms)


def _score(score: Score) -> Section:
    title = f"Score: {number(score.score)} of {number(score.max_score)} ({words.score_note(score)})"
    notes = [*filter(None, [words.metrics_note(score)]), *(f"Violation: {text}" for text in score.violations)]
    return Section("score", title, notes, kinds.fit_figures(score), [] if score.fits else [_missed(score)])


def _missed(after: Score, before: Score | None = None) -> Sheet:
    return _only(evidence.experiments(after, before), "missed", "Rows not met")


def _only(table: Sheet, tag: str, title: str) -> Sheet:
    return table._replace(title=title, rows=[row for row in table.rows if tag in row.tags])


def _conflicts(conflicts: tuple[Conflict, ...]) -> Sheet:
    return Sheet(
        "conflicts", "Contradictions", "", ("Rows", "Why"), [SheetRow((", ".join(c.rows), c.text)) for c in conflicts]
    )


def _explanation(found: Explanation) -> Section:
    title = f"Exact search: {found.exact}"
    if found.ceiling < found.max_score:
        title = f"Ceiling: {number(found.ceiling)} of {number(found.max_score)} ({found.exact})"
    tables = [_conflicts(found.conflicts)] if found.conflicts else []
    return Section("explanation", title, found.claims, tables=tables, terms=terms_in([title, *found.claims]))
