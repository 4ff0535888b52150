"""Options that several commands share. Each is the API keyword of the same name."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from pyinfer.model.options import Family, States, Update

F = TypeVar("F", bound=Callable[..., Any])
FILE = click.Path(path_type=Path)


def _all(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _pairs(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str] | None:
    if bad := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"expected NAME=VALUE, got {bad[0]!r}")
    return dict(text.split("=", 1) for text in texts) or None


def flag(*names: str, help: str) -> Callable[[F], F]:
    return click.option(*names, is_flag=True, default=None, help=help)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, so that defaults live in the API alone."""
    if "progress" in options and options["progress"] is None:
        options["progress"] = sys.stderr.isatty()
    return {name: value for name, value in options.items() if value is not None and value != ()}


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
force = flag("--force", help="Replace earlier output.")

problem = _all(
    click.argument("source", type=FILE, metavar="STUDY|NETWORK"),
    click.argument("evidence", type=FILE, nargs=-1),
)

study_options = _all(
    click.option("--knowledge", type=FILE, metavar="STUDY", help="Take mechanisms and resting values from this study."),
    click.option("--start", type=FILE, metavar="MODEL", help="The draft, if it is not the network itself."),
    click.option("--rules", "family", type=click.Choice(get_args(Family)), help="The family of rules."),
    flag("--require-edges", help="Every edge of the graph must have an effect."),
    flag("--allow-constants", help="Rules may become constant, and nodes inputs."),
    flag("--flat", help="Score each row alone, without the rows above it."),
    click.option(
        "--states",
        type=click.Choice(get_args(States)),
        help="Steady states are fixed points (the default), the only fixed points, or the only attractors.",
    ),
    click.option("--update", type=click.Choice(get_args(Update)), help="What an attractor is under --states only."),
    click.option("--time-point", type=float, help="The MIDAS time point to fit.  [default: the last]"),
    click.option("--cell-line", help="The MIDAS cell line to fit."),
    click.option("--similarity", type=click.Choice(["transport", "greedy"]), help="How attractors are matched."),
    click.option("--horizon", type=int, help="The most steps from an initial state that the exact engine unrolls."),
    click.option("--levels", type=int, help="Fit a multi-level model with this many levels to a signed graph."),
)

run_options = _all(
    click.option("--seed", type=int, help="The same seed and effort give the same result.  [default: 0]"),
    click.option("--effort", type=float, help="A multiple of the default amount of work.  [default: 1]"),
    click.option("--time", type=float, metavar="SECONDS", help="Plan to finish within this time; overrides --effort."),
    click.option("--jobs", type=int, help="Cores to use.  [default: all]"),
    click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler."),
    click.option(
        "--param", "parameters", multiple=True, metavar="NAME=VALUE", callback=_pairs, help="A setting of the search."
    ),
    click.option("--progress/--no-progress", default=None, help="Draw progress bars.  [default: on a terminal]"),
)
