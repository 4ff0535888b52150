from pathlib import Path
from typing import Any

import click

from pyinfer.cli import options
from pyinfer.cli.output import print_json


@click.command("graph")
@click.argument("sources", type=options.FILE, nargs=-1, required=True, metavar="TABLE|KGML...")
@click.option("--genes", type=options.FILE, metavar="FILE", help="Keep only the cheapest paths between these genes.")
@click.option(
    "--out", type=options.FILE, required=True, metavar="FILE", help="The graph: .sif, or .json with --levels."
)
@click.option("--levels", type=int, metavar="N", help="The number of levels, for BioModelAnalyzer's .json.")
@click.option("--max-length", type=int, metavar="N", help="The most edges on a path between two genes.")
@click.option("--min-references", type=int, metavar="N", help="Leave out interactions with fewer.  [default: 1]")
@options.force
@options.as_json
def command(sources: tuple[Path, ...], out: Path, as_json: bool, **rest: Any) -> None:
    """Build a signed graph from interaction tables or KEGG pathways.

    A TABLE is an export of OmniPath or SIGNOR, or has the columns source, sign and target. KGML files end in .xml
    or .kgml. All are merged.
    """
    from pyinfer.formats.models.prior_graph import graph

    found = graph(sources, out=out, **options.given(rest))
    if as_json:
        edges = [edge._asdict() for edge in found.edges]
        print_json({"file": str(out), "nodes": found.nodes, "edges": edges, "missing": found.missing})
    else:
        click.echo(f"Wrote {out}: {len(found.nodes):,} nodes and {len(found.edges):,} edges")
