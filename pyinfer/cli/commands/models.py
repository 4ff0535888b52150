"""Commands that read, write and make single models and studies."""

from pathlib import Path
from typing import Any, get_args

import click
from click import argument, option

import pyinfer
from pyinfer.cli import options, summary
from pyinfer.cli.options import FILE, flag
from pyinfer.cli.output import Answer, Jobs
from pyinfer.formats.study.examples import example_names
from pyinfer.model.options import Steps

commands = Jobs()


@commands.command()
@argument("name", type=click.Choice(example_names()))
@argument("folder", type=FILE, metavar="DIR")
@options.force
def example(name: str, folder: Path, force: bool = False) -> Answer:
    """Write a built-in example study to DIR."""
    study = pyinfer.example(name, folder, force=force)
    return Answer([f"Wrote {study}. Next: pyinfer infer {study} --out {folder / 'result'}"])


@commands.command()
@argument("source", type=FILE, metavar="IN")
@argument("target", type=FILE, metavar="OUT")
@flag("--identifiers", help="Give names only letters, digits and _, as most other tools require.")
@flag("--multi-valued", help="Keep a model's levels in .sbml, in place of its Boolean encoding.")
@options.force
@options.as_json
def convert(target: Path, **given: Any) -> Answer:
    """Write a model in another format.

    The suffix of OUT names it: .bnet, .sbml, .aeon, .booleannet, .ginml or .zginml (GINsim),
    .bnd (MaBoSS; a .cfg goes beside it) or .json (BioModelAnalyzer), and .sif or .csv for the graph alone.
    """
    renamed = pyinfer.convert(target=target, **given)
    lines = [f"Wrote {target}", *(f"  {old} is written as {new}" for old, new in renamed.items())]
    return Answer(lines, lambda: {"file": str(target), "renamed": renamed})


@commands.command()
@argument("sources", type=FILE, nargs=-1, required=True, metavar="TABLE|KGML...")
@option("--genes", type=FILE, metavar="FILE", help="Keep only the cheapest paths between these genes.")
@option("--out", type=FILE, required=True, metavar="FILE", help="The graph: .sif, or .json with --levels.")
@option("--levels", type=int, metavar="N", help="The number of levels, for BioModelAnalyzer's .json.")
@option("--max-length", type=int, metavar="N", help="The most edges on a path between two genes.")
@option("--min-references", type=int, metavar="N", help="Leave out interactions with fewer.  [default: 1]")
@options.force
@options.as_json
def graph(out: Path, **given: Any) -> Answer:
    """Build a signed graph from interaction tables or KEGG pathways.

    A TABLE is an export of OmniPath or SIGNOR, a SIF file, or any table of signed edges. KGML files end in
    .xml or .kgml. All are merged.
    """
    found = pyinfer.graph(out=out, **given)
    edges = [edge._asdict() for edge in found.edges]
    fields = {"file": str(out), "nodes": found.nodes, "edges": edges, "missing": found.missing}
    return Answer([f"Wrote {out}: {len(found.nodes):,} nodes and {len(edges):,} edges"], lambda: fields)


@commands.command()
@argument("model", type=FILE)
@options.as_json
def rules(model: Path) -> Answer:
    """List each rule with its signs, canalising layers and depth."""
    found = pyinfer.rules(model)
    fields = {
        node: rule._asdict() | {"layers": [{"inputs": dict(inputs), "output": out} for inputs, out in rule.layers]}
        for node, rule in found.items()
    }
    return Answer(summary.rule_lines(found), lambda: {"rules": fields})


@commands.command()
@argument("model", type=FILE)
@option("--rows", type=int, metavar="N", help="How many observations.  [default: 10 per node]")
@option("--noise", type=float, metavar="P", help="The chance that an observation is wrong.  [default: 0]")
@options.perturb
@options.measure
@option(
    "--initial-states", type=int, metavar="N", help="Make trajectories, as JSON: N initial states in each of 10 rows."
)
@option("--series", type=int, metavar="N", help="Make N time series, each from a random state.")
@option("--times", type=int, metavar="T", help="The time points of each series.  [default: 6]")
@option("--steps", type=click.Choice(get_args(Steps)), help="From one time point to the next.  [default: any]")
@option("--seed", type=int, help="The same seed gives the same table.  [default: 0]")
@options.table("the experiments", "out", "force")
@options.as_json
def simulate(out: Path | None = None, **given: Any) -> Answer:
    """Make an experiment table or time series from a known model."""
    found = pyinfer.simulate(out=out, **given)
    wrong = f"{found.changed:,} {'values flipped' if given.get('series') else 'made wrong'}"
    wrote = f"Wrote {out}: {found.rows:,} rows in {found.conditions:,} conditions, {wrong}"
    return Answer([wrote] if out else None, lambda: vars(found), lambda: found.text)
