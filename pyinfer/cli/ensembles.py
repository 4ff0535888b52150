"""What the commands that work on many models share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from pyinfer.cli import options

SHOWN = 10

sources = click.argument("sources", type=options.FILE, nargs=-1, required=True, metavar="DIR|STUDY|MODEL...")
study = click.option(
    "--study", type=options.FILE, help="The study behind model files, for its resting values or states."
)
models = click.option("--models", type=int, metavar="N", help="Use at most this many models.  [default: 200]")
perturb = click.option(
    "--perturb",
    multiple=True,
    metavar="'A, B KO'",
    help="What can be perturbed; a bare name goes both ways.  [default: all]",
)
measure = click.option("--measure", multiple=True, metavar="A,B", help="What can be measured.  [default: all]")
backgrounds = click.option(
    "--background",
    "backgrounds",
    multiple=True,
    metavar="'[NAME:] A=1, B KO'",
    help="A condition to work in; may be repeated.",
)


def table(what: str) -> Callable[[options.F], options.F]:
    def apply(function: options.F) -> options.F:
        return click.option("--out", type=options.FILE, metavar="FILE", help=f"Write {what} here, as TSV.")(
            options.force(function)
        )

    return apply


def source_of(paths: tuple[Path, ...]) -> Any:
    return paths[0] if len(paths) == 1 else list(paths)


def check_out(out: Path | None, force: bool | None) -> None:
    """Before the work, so that none is lost."""
    from pyinfer.runtime.files import refuse_overwrite

    if out:
        refuse_overwrite(out, bool(force))


def deliver(text: str, out: Path | None, to_stdout: bool, remarks: Iterable[str] = ()) -> None:
    """A table goes to its file or else to stdout, where remarks would spoil it."""
    from pyinfer.runtime.files import write_text

    if out:
        write_text(out, text)
    elif to_stdout:
        click.echo(text, nl=False)
    for remark in (*remarks, *[f"Written to {out}"] * bool(out)):
        click.echo(remark, err=True)
