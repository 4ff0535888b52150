import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from pyinfer.cli import options
from pyinfer.cli.output import Exit
from pyinfer.runtime.errors import LimitError, notice
from pyinfer.runtime.stopping import Stopped, obeying, ticking

if TYPE_CHECKING:
    from pyinfer.runtime.run import Run

NOUNS = {
    "trap": "minimal trap space",
    "fixed": "fixed point",
    "sync": "synchronous attractor",
    "async": "asynchronous attractor",
}
MOST_COLUMNS = 16  # up to here, a node per line is the easier to read


@click.command("attractors")
@click.argument("model", type=options.FILE)
@click.option("--set", "clamps", multiple=True, metavar="A=1,B=0", help="Clamp these nodes.")
@click.option(
    "--from", "start", multiple=True, metavar="A=1,B=0", help="Only those that this partly known state can reach."
)
@click.option("--inputs", type=click.IntRange(0, 1), metavar="0|1", help="Clamp every node that has no rule.")
@click.option(
    "--kind",
    type=click.Choice(list(NOUNS)),
    help="Minimal trap spaces (the default), fixed points, synchronous cycles, or asynchronous attractors.",
)
@options.flag("--count", help="Only count them.")
@click.option(
    "--limit", type=click.IntRange(0), default=100_000, show_default=True, help="List at most this many; 0 lists all."
)
@click.option("--effort", type=float, help="A multiple of the work allowed for counting.  [default: 1]")
@options.time
@options.as_json
def command(
    model: Path,
    clamps: tuple[str, ...],
    start: tuple[str, ...],
    count: bool,
    limit: int,
    as_json: bool,
    time: float | None,
    **rest: Any,
) -> None:
    """List or count the attractors of a model."""
    from pyinfer.analysis.attractors import attractors
    from pyinfer.runtime.run import Run

    sys.set_int_max_str_digits(0)  # 2 ** 15000 attractors are no error
    run = Run({"time": math.inf if time is None else time, "jobs": 1})
    with run.needing("the attractors were counted" if count else "an attractor was found"):
        found = attractors(model, ",".join(clamps), start=",".join(start), **options.given(rest))
        total = found.count if count else None  # before anything is printed, since counting may fail
        listing = _listing(found, as_json)
    with run, obeying(run.stop):
        _print(found, listing, total, limit, as_json, run)
    if run.interrupted:
        sys.exit(Exit.INTERRUPTED)


class Streamed(NamedTuple):
    stream: Iterator[Any]
    proved: bool = True  # it has them all
    fields: Mapping[str, Any] = {}


def _listing(found: Any, as_json: bool) -> Streamed:
    from pyinfer.analysis.attractors import Attractors
    from pyinfer.analysis.level_spaces import LevelSpaces

    if isinstance(found, Attractors):
        return Streamed(iter(found))
    if isinstance(found, LevelSpaces):
        settled = {"settled": found.settled} if as_json and not found.encoding.model.logical else {}
        return Streamed(found.texts() if as_json else iter(found), True, {"claims": found.claims} | settled)
    stream = iter(found.attractors if as_json else found.cycles)
    return Streamed(stream, found.complete, {"settled": found.settled, "claims": found.claims})


def _print(found: Any, listing: Streamed, total: int | None, limit: int, as_json: bool, run: "Run") -> None:
    """Only the `total`, if there is one."""
    (stream, proved, more), cut = listing, total is None

    def wanted() -> Iterator[Any]:
        nonlocal cut
        with suppress(Stopped):
            yield from islice(ticking(stream), limit or None)
            cut = next(stream, None) is not None

    listed = _print_listing(found.nodes, found.kind, wanted() if cut else (), as_json)
    if cut:
        with suppress(LimitError, Stopped):
            total = None if run.stop else found.count
        rest, why = ("perhaps more", run.cause) if run.stop else ("more", "--limit 0 lists all")
        notice(f"incomplete: listed {listed:,} of {f'{total:,}' if total else rest}; {why}")
    number, counted = total or listed, not cut or total is not None
    if as_json:
        fields = {"count": number, "counted": counted, "complete": proved and not cut, **more}
        click.echo("], " + json.dumps(fields)[1:])
    else:
        bound = "" if counted and proved else "at least " if counted or run.stop else "over "
        click.echo("\n".join([f"{bound}{number:,} {NOUNS[found.kind]}{'s' * (number != 1)}", *more.get("claims", ())]))


def _print_listing(nodes: Sequence[str], kind: str, attractors: Iterable[Any], as_json: bool) -> int:
    """Print them as they are found, and return how many there were. The JSON is left open after the last."""
    listed = 0

    def counting() -> Iterator[Any]:
        nonlocal listed
        for attractor in attractors:
            listed += 1
            yield attractor

    if as_json:
        sys.stdout.write(f'{{"nodes": {json.dumps(nodes)}, "kind": "{kind}", "attractors": [')
        sys.stdout.writelines(", " * (listed > 1) + json.dumps(attractor) for attractor in counting())
    else:
        _print_states(nodes, ([each] if isinstance(each, str) else each for each in counting()))
    return listed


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
        rows = [[">".join(str(state[i]) for state in cycle) for cycle in first] for i in range(len(nodes))]
        widths = [max(map(len, column)) for column in zip(*rows)]
        for node, row in zip(nodes, rows):
            click.echo(f"{node:{width}}  " + "  ".join(map(str.ljust, row, widths)).rstrip())
