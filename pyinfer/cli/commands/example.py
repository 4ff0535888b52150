from pathlib import Path

import click

from pyinfer.cli import options
from pyinfer.formats.study.examples import example, example_names


@click.command("example")
@click.argument("name", type=click.Choice(example_names()))
@click.argument("folder", type=options.FILE, metavar="DIR")
@options.force
def command(name: str, folder: Path, force: bool | None) -> None:
    """Write a built-in example study to DIR."""
    study = example(name, folder, force=bool(force))
    click.echo(f"Wrote {study}. Next: pyinfer infer {study} --out {folder / 'result'}")
