import heapq
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pyinfer.cli import ensembles, options
from pyinfer.cli.output import print_json

if TYPE_CHECKING:
    from pyinfer.formats.results.analyses import Screen


@click.command("screen")
@ensembles.sources
@click.option("--readout", required=True, metavar="NODE|'A - B'", help="A node, or the difference of two.")
@click.option("--goal", type=click.Choice(["lower", "raise"]), help="What a hit does to the readout.  [default: lower]")
@ensembles.perturb
@ensembles.backgrounds
@options.flag("--singles", help="Leave out the pairs.")
@click.option("--measured", type=options.FILE, metavar="TABLE", help="Compare with these measured effects.")
@ensembles.study
@ensembles.models
@click.option("--jobs", type=int, help="Cores to use.  [default: all]")
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler.")
@ensembles.table("every effect")
@options.as_json
def command(sources: tuple[Path, ...], out: Path | None, force: bool | None, as_json: bool, **rest: Any) -> None:
    """Try all single and double perturbations against a readout.

    A result folder gets screen.tsv and screen.json.
    """
    from pyinfer.analysis.screen import screen
    from pyinfer.formats.results.analyses import plain

    ensembles.check_out(out, force)
    found = screen(ensembles.source_of(sources), **options.given(rest))
    if as_json:
        print_json(plain(found))
    else:
        kept = f"Written to {sources[0] / 'screen.tsv'}" if sources[0].is_dir() else "--out FILE keeps every effect"
        click.echo("\n".join([*_lines(found), *found.claims, *[kept] * (not out)]))
    if out:
        ensembles.deliver(found.tables()["screen.tsv"], out, False)


def _lines(found: "Screen") -> Iterator[str]:
    yield f"Conditions: {found.conditions:,}. Models: {found.models:,}. Goal: {found.goal} {found.readout}"
    sign, rows = -1 if found.goal == "lower" else 1, list(found.rows())
    for background in found.backgrounds:
        yield f"Background {background.name}: the readout is {background.baseline:.3g}"
        own = [row for row in rows if row[0] == background.name]
        singles = [row for row in own if not row[2] and sign * row[4] > 0]
        pairs = [row for row in own if row[2] and sign * row[6] > 0]
        found_by = [("single hits", singles, 4), ("pairs that beat their better half", pairs, 6)]
        for title, hits, column in found_by[: 1 + any(row[2] for row in own)]:  # no pair may have been tried
            yield f"  {len(hits):,} {title}"
            for _, first, second, _, effect, spread, added in (heapq.nlargest if sign > 0 else heapq.nsmallest)(
                ensembles.SHOWN, hits, itemgetter(column)
            ):
                line = f"    {', '.join(filter(None, (first, second))):40} effect {effect:+.3f}"
                yield (
                    line + f" (sd {spread:.3f})" * (found.models > 1) + (f", additivity {added:+.3f}" if second else "")
                )
    for s in found.separation:
        figures = (("ROC area", s.roc_area), ("Mann-Whitney p", s.p_value), ("Spearman", s.spearman))
        told = ", ".join(f"{name} {'undefined' if value is None else f'{value:.3g}'}" for name, value in figures)
        yield f"Measured, {s.background}: {s.hits:,} of {s.rows:,} rows are predicted hits; {told}"
