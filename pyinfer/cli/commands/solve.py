from pathlib import Path
from typing import Any

import click

from pyinfer.cli import options


@click.command("solve")
@click.argument("files", type=options.FILE, nargs=-1, required=True, metavar="FILE.lp...")
@click.option("--limit", type=int, metavar="N", help="Stop after this many models.")
@click.option("--effort", type=float, help="A multiple of the default amount of work.  [default: 1]")
@click.option("--time", type=float, metavar="SECONDS", help="Stop solving after this time.")
@options.as_json
def command(files: tuple[Path, ...], as_json: bool, **rest: Any) -> None:
    """Solve an encoded study with your own constraints."""
    from pyinfer.cli.summary import print_enumeration
    from pyinfer.inference.encode import solve

    print_enumeration(solve(files, **options.given(rest)), as_json, listed=True)
