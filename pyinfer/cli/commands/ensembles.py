"""Commands that ask many models at once."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import option

import pyinfer
from pyinfer.cli import options, summary
from pyinfer.cli.options import FILE, flag
from pyinfer.cli.output import Answer, Exit, Jobs, until_interrupted

if TYPE_CHECKING:
    from collections.abc import Iterable

    from pyinfer.formats.results.analyses import Analysis

commands = Jobs()


@commands.command()
@options.sources
@option("--set", "conditions", multiple=True, metavar="'A=1, B KO'", help="A condition; repeat it for more.")
@option("--node", "nodes", multiple=True, metavar="A,B", help="The nodes to predict.  [default: all]")
@option("--table", type=FILE, help="A table of conditions, with or without observed nodes.")
@option("--against", type=FILE, multiple=True, help="Predict the rows of this evidence, and score the consensus.")
@options.drugs
@options.readouts
@options.study
@options.models
@options.limits
@options.table("the predictions")
@options.as_json
def predict(**given: Any) -> Answer:
    """Predict nodes under any condition, with the models' spread."""
    found, code = until_interrupted(lambda: pyinfer.predict(**given))
    verdict = [] if found.quality is None else [f"The consensus scores {found.quality:.4f} of 1 on these rows."]
    fields = {"models": found.models, "quality": found.quality, "claims": found.claims}
    remarks = [*verdict, *found.claims]
    return Answer(
        None, lambda: fields | {"rows": [row._asdict() for row in found.rows]}, found.table, remarks, exit=code
    )


@commands.command()
@options.sources
@option("--clusters", type=int, metavar="N", help="The number of clusters.  [default: the best silhouette]")
@option("--map", "layout", type=click.Choice(["mds", "tsne", "umap"]), help="How to map them.  [default: mds]")
@option("--seed", type=int, help="For the sample of a large ensemble.  [default: 0]")
@option("--effort", type=float, help="A multiple of the work on proofs and knock-outs.  [default: 1]")
@options.study
@options.limits
@options.table("the frequencies")
@options.as_json
def ensemble(source: Path | list[Path], **given: Any) -> Answer:
    """Show what many models share, and how they cluster.

    A result folder gets ensemble.tsv, clusters.tsv and ensemble.json.
    """
    found, code = until_interrupted(lambda: pyinfer.ensemble(source, **given))
    kept = [f"Written to {source}"] if isinstance(source, Path) and source.is_dir() else []
    return _analysed(found, [*summary.ensemble_lines(found), *kept], forced=found.proved("forced"))._replace(exit=code)


@commands.command()
@options.sources
@option(
    "--readout", metavar="NAME|'A + B - 2*C'", help="A node, a sum or a named readout.  [default: the only named one]"
)
@options.readouts
@option("--goal", type=click.Choice(["lower", "raise"]), help="Which way the readout should go.  [default: lower]")
@options.perturb
@options.backgrounds
@flag("--singles", help="Leave out the pairs.")
@option("--measured", type=FILE, metavar="TABLE", help="Compare with these measured effects.")
@options.drugs
@option("--pairs", type=FILE, help="Try only the pairs that this lists.")
@option("--synergies", type=FILE, multiple=True, help="Known synergies, to judge the ranking by; may be repeated.")
@option("--reference", type=FILE, multiple=True, metavar="DIR|MODEL", help="Give the differences from these models.")
@options.study
@options.models
@options.limits
@options.workers
@options.table("every effect")
@options.as_json
def screen(source: Path | list[Path], **given: Any) -> Answer:
    """Try all single and double perturbations, or drugs, against a readout.

    A result folder gets screen.tsv and screen.json.
    """
    if len(given.get("reference", ())) == 1:
        given["reference"] = given["reference"][0]
    found, code = until_interrupted(lambda: pyinfer.screen(source, **given))
    return _analysed(found, summary.screen_lines(found))._replace(
        without_out=_kept(source, "screen", "effect"), exit=code
    )


@commands.command()
@options.sources
@option("--target", required=True, metavar="'A=1, B=0'", help="What every attractor is to show.")
@option("--max-size", type=int, metavar="K", help="The most perturbations in a set.  [default: 2]")
@options.perturb
@options.backgrounds
@options.drugs
@options.readouts
@option("--min-share", type=float, metavar="S", help="List the smallest sets that work in this share of the models.")
@options.study
@options.models
@options.limits
@options.workers
@options.table("every set")
@options.as_json
def control(source: Path | list[Path], **given: Any) -> Answer:
    """List the minimal sets of clamps after which every attractor shows a target.

    A result folder gets control.tsv and control.json.
    """
    found, code = until_interrupted(lambda: pyinfer.control(source, **given))
    code = code or (None if found.complete or found.interventions else Exit.TIMED_OUT)
    return _analysed(found, summary.control_lines(found))._replace(
        without_out=_kept(source, "control", "set"), exit=code
    )


@commands.command()
@options.sources
@option("--count", type=int, metavar="N", help="The size of the batch.  [default: 10]")
@options.perturb
@options.measure
@options.backgrounds
@flag("--doubles", help="Consider pairs of perturbations too.")
@options.study
@options.models
@options.limits
@options.workers
@options.table("the batch")
@options.as_json
def suggest(**given: Any) -> Answer:
    """Rank the experiments on which good models disagree most.

    A result folder gets suggestions.tsv and suggestions.json.
    """
    found, code = until_interrupted(lambda: pyinfer.suggest(**given))
    return _analysed(found, None)._replace(remarks=found.claims, exit=code)


def _kept(source: Path | list[Path], stem: str, row: str) -> list[str]:
    in_folder = isinstance(source, Path) and source.is_dir()
    return [f"Written to {Path(str(source), stem)}.tsv" if in_folder else f"--out FILE keeps every {row}"]


def _analysed(found: Analysis, lines: Iterable[str] | None, **more: object) -> Answer:
    from pyinfer.formats.results.analyses import format_analysis
    from pyinfer.formats.results.records import plain

    return Answer(lines, lambda: plain(found) | more, lambda: format_analysis(found))
