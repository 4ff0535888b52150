from pathlib import Path
from typing import Any

import click

from pyinfer.cli import options
from pyinfer.cli.output import print_json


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
    from pyinfer.inference import enumerate_models

    found = enumerate_models(source, evidence or None, **options.given(rest))
    models = () if rest["out"] else found.models
    if as_json:
        listed = {} if rest["out"] or rest["count"] else {"models": [model.formulas() for model in models]}
        print_json(
            {"count": found.count, "complete": found.complete, "claims": found.claims, **found.details, **listed}
        )
        return
    for number, model in enumerate(models, start=1):
        click.echo("\n".join([f"# model {number}", *(f"{n}, {text}" for n, text in model.formulas().items()), ""]))
    click.echo(f"{found.count:,} fitting models" + ("" if found.complete else "; there may be more"))
    for claim in found.claims:
        click.echo(claim)
