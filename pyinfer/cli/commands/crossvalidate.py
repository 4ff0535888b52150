from pathlib import Path
from typing import Any, get_args

import click

from pyinfer.cli import ensembles, options
from pyinfer.cli.output import print_json
from pyinfer.model.options import Method


@click.command("crossvalidate")
@options.problem
@click.option("--folds", type=int, metavar="K", help="Into how many parts the conditions are split.  [default: 5]")
@click.option("--models", type=int, metavar="N", help="Also score the consensus of this many models.")
@click.option("--method", type=click.Choice(get_args(Method)), help="As for infer.")
@click.option("--constraints", type=options.FILE, multiple=True, help="As for infer.")
@options.study_options
@options.run_options
@ensembles.table("the scores of each fold")
@options.as_json
def command(
    source: Path, evidence: tuple[Path, ...], out: Path | None, force: bool | None, as_json: bool, **rest: Any
) -> None:
    """Score inference on conditions that it has not seen."""
    from pyinfer.analysis.cross_validation import cross_validate

    ensembles.check_out(out, force)
    found = cross_validate(source, evidence or None, **options.given(rest))
    totals = [f"{f.predictor}: {f.seen:.3f} on seen conditions, {f.unseen:.3f} on unseen ones" for f in found.overall]
    ensembles.deliver(found.table(), out, not as_json, () if as_json else totals)
    if as_json:
        print_json({name: [fold._asdict() for fold in folds] for name, folds in vars(found).items()})
