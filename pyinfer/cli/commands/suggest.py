from pathlib import Path
from typing import Any

import click

from pyinfer.cli import ensembles, options
from pyinfer.cli.output import print_json


@click.command("suggest")
@ensembles.sources
@click.option("--count", type=int, metavar="N", help="The size of the batch.  [default: 10]")
@ensembles.perturb
@ensembles.measure
@ensembles.backgrounds
@options.flag("--doubles", help="Consider pairs of perturbations too.")
@ensembles.study
@ensembles.models
@ensembles.table("the batch")
@options.as_json
def command(sources: tuple[Path, ...], out: Path | None, force: bool | None, as_json: bool, **rest: Any) -> None:
    """Rank the experiments on which good models disagree most.

    A result folder gets suggestions.tsv and suggestions.json.
    """
    from pyinfer.analysis.suggest import suggest
    from pyinfer.formats.results.analyses import plain

    ensembles.check_out(out, force)
    found = suggest(ensembles.source_of(sources), **options.given(rest))
    ensembles.deliver(found.tables()["suggestions.tsv"], out, not as_json, () if as_json else found.claims)
    if as_json:
        print_json(plain(found))
