from pathlib import Path
from typing import Any

import click

from pyinfer.cli import options
from pyinfer.cli.output import print_json


@click.command("convert")
@click.argument("source", type=options.FILE, metavar="IN")
@click.argument("target", type=options.FILE, metavar="OUT")
@options.flag("--identifiers", help="Give names only letters, digits and _, as most other tools require.")
@options.force
@options.as_json
def command(source: Path, target: Path, as_json: bool, **rest: Any) -> None:
    """Write a model in another format.

    The suffix of OUT names it: .bnet, .sbml, .aeon, .booleannet or .json (BioModelAnalyzer),
    and .sif or .csv for the graph alone.
    """
    from pyinfer.formats.models.convert import convert

    renamed = convert(source, target, **options.given(rest))
    if as_json:
        print_json({"file": str(target), "renamed": renamed})
    else:
        click.echo("\n".join([f"Wrote {target}", *(f"  {old} is written as {new}" for old, new in renamed.items())]))
