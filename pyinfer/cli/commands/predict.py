from pathlib import Path
from typing import Any

import click

from pyinfer.cli import ensembles, options
from pyinfer.cli.output import print_json


@click.command("predict")
@ensembles.sources
@click.option("--set", "conditions", multiple=True, metavar="'A=1, B KO'", help="A condition; repeat it for more.")
@click.option("--node", "nodes", multiple=True, metavar="A,B", help="The nodes to predict.  [default: all]")
@click.option("--table", type=options.FILE, help="A table of conditions, with or without observed nodes.")
@click.option("--against", type=options.FILE, help="Predict the rows of this evidence, and score the consensus.")
@ensembles.study
@ensembles.models
@ensembles.table("the predictions")
@options.as_json
def command(sources: tuple[Path, ...], out: Path | None, force: bool | None, as_json: bool, **rest: Any) -> None:
    """Predict nodes under any condition, with the models' spread."""
    from pyinfer.analysis.predict import predict

    ensembles.check_out(out, force)
    found = predict(ensembles.source_of(sources), **options.given(rest))
    verdict = [] if found.quality is None else [f"The consensus scores {found.quality:.4f} of 1 on these rows."]
    ensembles.deliver(found.table(), out, not as_json, () if as_json else [*verdict, *found.claims])
    if as_json:
        rows = [row._asdict() for row in found.rows]
        print_json({"models": found.models, "quality": found.quality, "claims": found.claims, "rows": rows})
