from pathlib import Path
from typing import Any

import click

from pyinfer.cli import options
from pyinfer.runtime.errors import notice


@click.command("encode")
@options.problem
@click.option(
    "--format",
    type=click.Choice(["lp", "facts", "dimacs", "wcnf"]),
    help="A self-contained program, its facts alone, or clauses.  [default: by the suffix of FILE, else lp]",
)
@click.option("--out", type=options.FILE, metavar="FILE", help="Write here instead of to stdout.")
@options.study_options
@options.force
def command(source: Path, evidence: tuple[Path, ...], **rest: Any) -> None:
    """Write a study for clingo or a SAT solver."""
    from pyinfer.inference.encode import encode

    export = encode(source, evidence or None, **options.given(rest))
    if rest["out"] is None:
        click.echo(export.text, nl=False)
    if export.gaps:
        notice(f"this is only a necessary relaxation, so a solution need not fit: {'; '.join(export.gaps)}")
