from pathlib import Path
from typing import Any

import click

from pyinfer.cli import ensembles, options
from pyinfer.cli.output import print_json


@click.command("simulate")
@click.argument("model", type=options.FILE)
@click.option("--rows", type=int, metavar="N", help="How many observations.  [default: 10 per node]")
@click.option("--noise", type=float, metavar="P", help="The chance that an observation is wrong.  [default: 0]")
@ensembles.perturb
@ensembles.measure
@click.option(
    "--initial-states", type=int, metavar="N", help="Make trajectories, as JSON: N initial states in each of 10 rows."
)
@click.option("--seed", type=int, help="The same seed gives the same table.  [default: 0]")
@ensembles.table("the experiments")
@options.as_json
def command(model: Path, out: Path | None, as_json: bool, **rest: Any) -> None:
    """Make an experiment table from a known model."""
    from pyinfer.analysis.simulate import simulate

    found = simulate(model, out, **options.given(rest))
    if as_json:
        print_json(vars(found))
    elif out:
        click.echo(f"Wrote {out}: {found.rows:,} rows in {found.conditions:,} conditions, {found.changed:,} made wrong")
    else:
        click.echo(found.text, nl=False)
