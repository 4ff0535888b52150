from pathlib import Path
from typing import Any

import click

from pyinfer.cli import options
from pyinfer.cli.output import print_json


@click.command("score")
@click.argument("model", type=options.FILE)
@click.argument("evidence", type=options.FILE, nargs=-1, required=True, metavar="EVIDENCE...|STUDY")
@options.study_options
@click.option("--rows", is_flag=True, help="Print each row's prediction and score as TSV.")
@options.as_json
def command(model: Path, evidence: tuple[Path, ...], rows: bool, as_json: bool, **rest: Any) -> None:
    """Score a model against evidence, and list the mechanisms it breaks."""
    from pyinfer.cli.summary import score_lines
    from pyinfer.formats.results.stored import format_rows, score_fields
    from pyinfer.inference.jobs import score

    result = score(model, evidence, **options.given(rest))
    if as_json:
        print_json(score_fields(result))
    elif rows:
        click.echo(format_rows(result), nl=False)
    else:
        click.echo("\n".join(score_lines(result)))
