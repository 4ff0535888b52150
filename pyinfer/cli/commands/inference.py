"""Commands that fit, score and count the models of a study."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from click import argument, option

import pyinfer
from pyinfer.cli import options, summary
from pyinfer.cli.options import FILE, flag
from pyinfer.cli.output import Answer, Exit, Jobs, until_interrupted
from pyinfer.model.options import Method
from pyinfer.runtime.errors import UnsavedResult, notice

if TYPE_CHECKING:
    from collections.abc import Callable

    from pyinfer.model.results import Enumeration

commands = Jobs()


@commands.command()
@options.problem
@option("--out", type=FILE, required=True, metavar="DIR", help="The folder for the result.")
@option("--method", type=click.Choice(get_args(Method)), help="[default: auto, which is exact first]")
@option("--models", type=int, metavar="N", help="Keep this many distinct good models.")
@option("--minimise", type=click.Choice(["changes", "literals"]), help="Work to prove the smallest fitting model.")
@option("--max-changes", type=int, metavar="K", help="Change at most this many rules of the draft.")
@option("--constraints", type=FILE, multiple=True, help="An .lp file with your own constraints on rules.")
@option("--priorities", type=FILE, help="The priority matrix for --method conflicts.")
@options.study_options
@options.run_options
@flag("--resume", help="Continue the run in DIR.")
@options.force
@options.as_json
def infer(**given: Any) -> Answer:
    """Find a model that fits the evidence, or the best partial fit."""
    from pyinfer.formats.results.stored import summary_fields

    try:
        result, _ = until_interrupted(lambda: pyinfer.infer(**given))
    except UnsavedResult as error:
        if error.model_text:
            click.echo(error.model_text, nl=False)
            click.echo("The model could not be saved, so it was printed instead.", err=True)
        raise
    code = None
    if result.interrupted:
        code = Exit.INTERRUPTED
    elif "hard_rows" in result.details:
        code = Exit.NO_MODEL if result.details["hard_rows"] == "unsatisfiable" else Exit.TIMED_OUT
    elif given.get("method") == "exact" and result.exact != "satisfiable":
        code = Exit.NO_MODEL if result.exact == "unsatisfiable" else Exit.TIMED_OUT
    return Answer(
        [*summary.result_lines(result), f"Written to {given['out']}"], lambda: summary_fields(result), exit=code
    )


@commands.command()
@argument("model", type=FILE)
@argument("evidence", type=FILE, nargs=-1, required=True, metavar="EVIDENCE...|STUDY")
@options.study_options
@options.time
@option("--rows", is_flag=True, help="Print each row's prediction and score as TSV.")
@options.as_json
def score(rows: bool, **given: Any) -> Answer:
    """Score a model against evidence, and list the mechanisms it breaks."""
    from pyinfer.formats.results.stored import format_rows, score_fields

    found = pyinfer.score(**given)
    return Answer(None if rows else summary.score_lines(found), lambda: score_fields(found), lambda: format_rows(found))


@commands.command()
@options.problem
@options.study_options
@options.run_options
@options.as_json
def explain(**given: Any) -> Answer:
    """Name the rows and mechanisms that contradict each other."""
    found, code = until_interrupted(lambda: pyinfer.explain(**given))
    conflicts = [conflict._asdict() for conflict in found.conflicts]
    return Answer(summary.explanation_lines(found), lambda: vars(found) | {"conflicts": conflicts}, exit=code)


@commands.command("enumerate")
@options.problem
@flag("--count", help="Only count the models.")
@option("--limit", type=int, metavar="N", help="Stop after this many models.")
@flag("--diverse", help="With --limit, prefer models that are unlike each other.")
@option("--out", type=FILE, metavar="DIR", help="Store the models here instead of printing them.")
@options.study_options
@options.run_options
@options.force
@options.as_json
def enumerate_models(**given: Any) -> Answer:
    """List or count every model that fits."""
    return _enumerated(lambda: pyinfer.enumerate_models(**given), listed=not given.keys() & {"out", "count"})


@commands.command()
@options.problem
@option(
    "--format",
    type=click.Choice(["lp", "facts", "dimacs", "wcnf"]),
    help="A self-contained program, its facts alone, or clauses.  [default: by the suffix of FILE, else lp]",
)
@option("--out", type=FILE, metavar="FILE", help="Write here instead of to stdout.")
@options.study_options
@options.force
def encode(**given: Any) -> Answer:
    """Write a study for clingo or a SAT solver."""
    export = pyinfer.encode(**given)
    if export.gaps:
        notice(f"this is only a necessary relaxation, so a solution need not fit: {'; '.join(export.gaps)}")
    return Answer(() if "out" in given else None, table=lambda: export.text)


@commands.command()
@argument("files", type=FILE, nargs=-1, required=True, metavar="FILE.lp...")
@option("--limit", type=int, metavar="N", help="Stop after this many models.")
@option("--effort", type=float, help="A multiple of the default amount of work.  [default: 1]")
@options.limits
@options.as_json
def solve(**given: Any) -> Answer:
    """Solve an encoded study with your own constraints."""
    return _enumerated(lambda: pyinfer.solve(**given), listed=True)


def _enumerated(job: Callable[[], Enumeration], listed: bool) -> Answer:
    found, code = until_interrupted(job)

    def fields() -> dict[str, object]:
        models = {"models": [model.formulas() for model in found.models]} if listed else {}
        return {**found.details, "count": found.count, "complete": found.complete, "claims": found.claims, **models}

    return Answer(summary.enumeration_lines(found, listed), fields, exit=code)


@commands.command()
@options.problem
@option("--folds", type=int, metavar="K", help="Into how many parts the conditions are split.  [default: 5]")
@option("--models", type=int, metavar="N", help="Also score the consensus of this many models.")
@option("--method", type=click.Choice(get_args(Method)), help="As for infer.")
@option("--constraints", type=FILE, multiple=True, help="As for infer.")
@options.study_options
@options.run_options
@options.table("the scores of each fold")
@options.as_json
def crossvalidate(**given: Any) -> Answer:
    """Score inference on conditions that it has not seen."""
    found = pyinfer.cross_validate(**given)
    totals = [f"{f.predictor}: {f.seen:.3f} on seen conditions, {f.unseen:.3f} on unseen ones" for f in found.overall]
    fields = {name: [fold._asdict() for fold in folds] for name, folds in vars(found).items()}
    return Answer(None, lambda: fields, found.table, totals)


@commands.command()
@argument("folder", type=FILE, metavar="DIR")
@option("--figures", is_flag=True, help="Also write each figure as an SVG file in DIR/figures.")
@option("--max-changes", type=int, metavar="K", help="Write report-K.html, on the best model with at most K changes.")
def report(folder: Path, figures: bool, max_changes: int | None = None) -> Answer:
    """Rebuild report.html from the files in a result folder."""
    from pyinfer.report.page import FIGURES, write_report

    page = write_report(folder, None if max_changes is None else pyinfer.at(folder, max_changes), figures=figures)
    return Answer([f"Wrote {page}" + (f" and {folder / FIGURES}" if figures else "")])
