from pathlib import Path
from typing import Any

import click

from pyinfer.cli import options


@click.command("enumerate")
@options.problem
@options.flag("--count", help="Only count the models.")
@click.option("--limit", type=int, metavar="N", help="Stop after this many models.")
@options.flag("--diverse", help="With --limit, prefer models that are unlike each other.")
@click.option("--out", type=options.FILE, metavar="DIR", help="Store the models here instead of printing them.")
@options.study_options
@options.run_options
@options.force
@options.as_json
def command(source: Path, evidence: tuple[Path, ...], as_json: bool, **rest: Any) -> None:
    """List or count every model that fits."""
    from pyinfer.cli.summary import print_enumeration
    from pyinfer.inference.jobs import enumerate_models

    found = enumerate_models(source, evidence or None, **options.given(rest))
    print_enumeration(found, as_json, listed=not rest["out"] and not rest["count"])
