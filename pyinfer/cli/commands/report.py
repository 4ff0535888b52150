from pathlib import Path

import click

from pyinfer.cli import options


@click.command("report")
@click.argument("folder", type=options.FILE, metavar="DIR")
@click.option("--figures", is_flag=True, help="Also write each figure as an SVG file in DIR/figures.")
def command(folder: Path, figures: bool) -> None:
    """Rebuild report.html from the files in a result folder."""
    from pyinfer.report.page import FIGURES, write_report

    page = write_report(folder, figures=figures)
    click.echo(f"Wrote {page}" + (f" and {folder / FIGURES}" if figures else ""))
