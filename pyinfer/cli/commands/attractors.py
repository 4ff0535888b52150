import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pyinfer.cli import options
from pyinfer.cli.output import print_json
from pyinfer.runtime.errors import LimitError, notice

if TYPE_CHECKING:
    from pyinfer.analysis.attractors import Attractors
    from pyinfer.analysis.multilevel import LevelAttractors

NOUNS = {"trap": "minimal trap space", "fixed": "fixed point", "sync": "synchronous attractor"}
MOST_COLUMNS = 16  # up to here, a node per line is the easier to read


@click.command("attractors")
@click.argument("model", type=options.FILE)
@click.option("--set", "clamps", multiple=True, metavar="A=1,B=0", help="Clamp these nodes.")
@click.option("--inputs", type=click.IntRange(0, 1), metavar="0|1", help="Clamp every node that has no rule.")
@click.option(
    "--kind",
    type=click.Choice(list(NOUNS)),
    help="Minimal trap spaces (the default), fixed points, or synchronous cycles.",
)
@options.flag("--count", help="Only count them.")
@click.option(
    "--limit", type=click.IntRange(0), default=100_000, show_default=True, help="List at most this many; 0 lists all."
)
@click.option("--effort", type=float, help="A multiple of the work allowed for counting.  [default: 1]")
@options.as_json
def command(model: Path, clamps: tuple[str, ...], count: bool, limit: int, as_json: bool, **rest: Any) -> None:
    """List or count the attractors of a model."""
    from pyinfer.analysis.attractors import Attractors, attractors

    sys.set_int_max_str_digits(0)  # 2 ** 15000 attractors are no error
    found = attractors(model, ",".join(clamps), **options.given(rest))
    if not isinstance(found, Attractors):
        _print_levels(found, rest["kind"] or "sync", 0 if count else limit or found.count, as_json)
    elif count and as_json:
        print_json({"nodes": found.nodes, "kind": found.kind, "attractors": [], "count": found.count, "complete": True})
    elif count:
        click.echo(_counted(found.count, found.kind))
    else:
        _print_listing(found, limit, as_json)


def _counted(count: int, kind: str) -> str:
    return f"{count:,} {NOUNS[kind]}{'s' * (count != 1)}"


def _print_listing(found: "Attractors", limit: int, as_json: bool) -> None:
    stream, listed = iter(found), 0

    def counting() -> Iterator[str | tuple[str, ...]]:
        nonlocal listed
        for attractor in islice(stream, limit or None):
            listed += 1
            yield attractor

    if as_json:
        sys.stdout.write(f'{{"nodes": {json.dumps(found.nodes)}, "kind": "{found.kind}", "attractors": [')
        sys.stdout.writelines(", " * (listed > 1) + json.dumps(attractor) for attractor in counting())
    else:
        _print_states(found.nodes, ([each] if isinstance(each, str) else each for each in counting()))
    total: int | None = listed
    if not (complete := next(stream, None) is None):
        try:
            total = found.count
        except LimitError:
            total = None
        notice(f"incomplete: listed {listed:,} of {f'{total:,}' if total else 'more'}; --limit 0 lists all")
    if as_json:
        click.echo(
            "], " + json.dumps({"count": total or listed, "counted": total is not None, "complete": complete})[1:]
        )
    else:
        click.echo(("over " * (total is None)) + _counted(total or listed, found.kind))


def _print_states(nodes: Sequence[str], cycles: Iterable[Sequence[Sequence[object]]]) -> None:
    """A few attractors get a column each; many get a line each, printed as they are found."""
    stream = iter(cycles)
    first = list(islice(stream, MOST_COLUMNS + 1))
    if sum(map(len, first)) > MOST_COLUMNS:
        sys.stdout.write(f"# {' '.join(nodes)}\n")
        texts = (
            (state if isinstance(state, str) else ",".join(map(str, state)) for state in c)
            for c in chain(first, stream)
        )
        sys.stdout.writelines(" ".join(cycle) + "\n" for cycle in texts)
    elif first:
        width = max(map(len, nodes))
        for i, node in enumerate(nodes):
            click.echo(f"{node:{width}}  " + "  ".join(">".join(str(state[i]) for state in cycle) for cycle in first))


def _print_levels(found: "LevelAttractors", kind: str, limit: int, as_json: bool) -> None:
    complete = found.complete and not 0 < limit < found.count
    if 0 < limit < found.count:
        notice(f"incomplete: listed {limit:,} of {found.count:,}; --limit 0 lists all")
    if as_json:
        fields = {"nodes": found.nodes, "attractors": found.attractors[:limit], "count": found.count}
        print_json(fields | {"complete": complete, "settled": found.settled, "claims": found.claims})
    else:
        _print_states(found.nodes, found.cycles[:limit])
        click.echo("\n".join(["at least " * (not found.complete) + _counted(found.count, kind), *found.claims]))
