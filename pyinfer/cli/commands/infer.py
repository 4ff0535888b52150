import sys
from pathlib import Path
from typing import Any, get_args

import click

from pyinfer.cli import options
from pyinfer.cli.output import Exit, print_json
from pyinfer.model.options import Method


@click.command("infer")
@options.problem
@click.option("--out", type=options.FILE, required=True, metavar="DIR", help="The folder for the result.")
@click.option("--method", type=click.Choice(get_args(Method)), help="[default: auto, which is exact first]")
@click.option("--models", type=int, metavar="N", help="Keep this many distinct good models.")
@click.option(
    "--minimise", type=click.Choice(["changes", "literals"]), help="Work to prove the smallest fitting model."
)
@click.option("--constraints", type=options.FILE, multiple=True, help="An .lp file with your own constraints on rules.")
@click.option("--priorities", type=options.FILE, help="The priority matrix for --method conflicts.")
@options.study_options
@options.run_options
@options.flag("--resume", help="Continue the run in DIR.")
@options.force
@options.as_json
def command(source: Path, evidence: tuple[Path, ...], out: Path, as_json: bool, **rest: Any) -> None:
    """Find a model that fits the evidence, or the best partial fit."""
    from pyinfer.cli.summary import result_lines
    from pyinfer.formats.results.stored import summary_fields
    from pyinfer.inference.jobs import infer
    from pyinfer.runtime.errors import Interrupted, UnsavedResult

    try:
        result = infer(source, evidence or None, out=out, **options.given(rest))
    except Interrupted as interruption:
        result = interruption.result
    except UnsavedResult as error:
        if error.model_text:
            click.echo(error.model_text, nl=False)
            click.echo("The model could not be saved, so it was printed instead.", err=True)
        raise
    if as_json:
        print_json(summary_fields(result))
    else:
        click.echo("\n".join([*result_lines(result), f"Written to {out}"]))
    if result.interrupted:
        sys.exit(Exit.INTERRUPTED)
    if rest["method"] == "exact" and result.exact != "satisfiable":
        sys.exit(Exit.NO_MODEL if result.exact == "unsatisfiable" else Exit.TIMED_OUT)
