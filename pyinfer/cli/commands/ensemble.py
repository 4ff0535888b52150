from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pyinfer.cli import ensembles, options
from pyinfer.cli.output import print_json
from pyinfer.runtime.errors import listing

if TYPE_CHECKING:
    from pyinfer.formats.results.analyses import EnsembleSummary


@click.command("ensemble")
@ensembles.sources
@click.option("--clusters", type=int, metavar="N", help="The number of clusters.  [default: the best silhouette]")
@click.option("--map", "layout", type=click.Choice(["mds", "tsne", "umap"]), help="How to map them.  [default: mds]")
@click.option("--seed", type=int, help="For the sample of a large ensemble.  [default: 0]")
@click.option("--effort", type=float, help="A multiple of the work on proofs and knock-outs.  [default: 1]")
@ensembles.study
@ensembles.table("the frequencies")
@options.as_json
def command(sources: tuple[Path, ...], out: Path | None, force: bool | None, as_json: bool, **rest: Any) -> None:
    """Show what many models share, and how they cluster.

    A result folder gets ensemble.tsv, clusters.tsv and ensemble.json.
    """
    from pyinfer.analysis.ensemble import ensemble
    from pyinfer.formats.results.analyses import plain

    ensembles.check_out(out, force)
    found = ensemble(ensembles.source_of(sources), **options.given(rest))
    if as_json:
        print_json(plain(found) | {"forced": found.proved("forced")})
    else:
        click.echo("\n".join([*_lines(found), *found.claims, *[f"Written to {sources[0]}"] * sources[0].is_dir()]))
    if out:
        ensembles.deliver(found.tables()["ensemble.tsv"], out, False)


def _lines(found: "EnsembleSummary") -> Iterator[str]:
    yield f"Models: {found.models:,}, at a mean Jaccard distance of {found.mean_jaccard_distance:.3f}"
    shared = [f for f in found.features if f.frequency == 1]
    sections = {
        "Proved forced": found.proved("forced"),
        "Proved impossible": found.proved("impossible"),
        "In all these models, but proved not forced": [f.name for f in shared if f.proof == "not forced"],
        "In all these models, without proof": [f.name for f in shared if not f.proof],
        "Most frequent of the rest": [
            f"{f.name} ({min(f.frequency, 0.99):.0%})" for f in found.features if 0 < f.frequency < 1
        ],
    }
    yield from (f"{title}: {listing(names, ensembles.SHOWN)}" for title, names in sections.items() if names)
    for cluster in found.clusters if len(found.clusters) > 1 else ():
        yield f"Cluster {cluster.id}: {cluster.size:,} models, such as number {cluster.example}"
        if own := [name for name in cluster.common if name not in found.common]:
            yield f"  common: {listing(own)}"
        for best in cluster.distinguishing[:1]:
            yield f"  distinguished by: {', '.join(best.features)} (a knock-out costs {best.score_loss:.3g})"
    if len(found.clusters) == 1:
        yield "The models form one cluster."
