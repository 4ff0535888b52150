"""Options that several commands share. Each is the API keyword of the same name."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
from click import argument, option

from pyinfer.model.options import Family, States, Steps, Update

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


def _time(context: click.Context, parameter: click.Parameter, text: str | None) -> float | str | None:
    return text and ("all" if text.lower() == "all" else click.FLOAT(text, parameter, context))


def _one_or_all(context: click.Context, parameter: click.Parameter, paths: tuple[Path, ...]) -> Path | list[Path]:
    return paths[0] if len(paths) == 1 else list(paths)


def flag(*names: str, help: str) -> Callable[[F], F]:
    return option(*names, is_flag=True, default=None, help=help)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, so that defaults live in the API alone."""
    if "progress" in options and options["progress"] is None:
        options["progress"] = sys.stderr.isatty()
    return {name: value for name, value in options.items() if value is not None and value != ()}


as_json = option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
force = flag("--force", help="Replace earlier output.")

problem = _all(
    argument("source", type=FILE, metavar="STUDY|NETWORK"),
    argument("evidence", type=FILE, nargs=-1),
)

readouts = option("--readouts", type=FILE, help="Nodes and weights, which make the readout globaloutput.")

study_options = _all(
    option("--knowledge", type=FILE, metavar="STUDY", help="Take mechanisms and resting values from this study."),
    option("--start", type=FILE, metavar="MODEL", help="The draft, if it is not the network itself."),
    option("--confidence", type=FILE, metavar="TABLE", help="A weight, or must, for each value of the steady states."),
    option("--rules", "family", type=click.Choice(get_args(Family)), help="The family of rules."),
    readouts,
    option("--drugs", type=FILE, metavar="PANEL", help="The drugs that Gitsbe's training data names."),
    flag("--require-edges", help="Every edge of the graph must have an effect."),
    flag("--allow-constants", help="Rules may become constant, and nodes inputs."),
    flag("--flip-signs", help="Put the opposite of each edge in the pool."),
    flag("--flat", help="Score each row alone, without the rows above it."),
    option(
        "--states",
        type=click.Choice(get_args(States)),
        help="Steady states are fixed points (the default), the only fixed points, or the only attractors.",
    ),
    option("--update", type=click.Choice(get_args(Update)), help="What an attractor is under --states only."),
    option("--steps", type=click.Choice(get_args(Steps)), help="From one row of a series to the next.  [default: any]"),
    option("--time-point", metavar="T|all", callback=_time, help="The MIDAS time point to fit.  [default: the last]"),
    option("--cell-line", help="The MIDAS cell line to fit."),
    option("--similarity", type=click.Choice(["transport", "greedy"]), help="How attractors are matched."),
    option("--horizon", type=int, help="The most steps from an initial state that the exact engine unrolls."),
    option("--levels", type=int, help="Fit a multi-level model with this many levels to a signed graph."),
)

workers = _all(
    option("--jobs", type=int, help="Cores to use.  [default: all]"),
    option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler."),
)

progress = option("--progress/--no-progress", default=None, help="Draw progress bars.  [default: on a terminal]")

run_options = _all(
    option("--seed", type=int, help="The same seed and effort give the same result.  [default: 0]"),
    option("--effort", type=float, help="A multiple of the default amount of work.  [default: 1]"),
    option("--time", type=float, metavar="SECONDS", help="Plan to finish within this time; overrides --effort."),
    workers,
    option(
        "--param", "parameters", multiple=True, metavar="NAME=VALUE", callback=_pairs, help="A setting of the search."
    ),
    progress,
)
time = option("--time", type=float, metavar="SECONDS", help="Stop by then, with what is known.")
limits = _all(time, progress)

# For the commands that work on many models.
at_changes = option(
    "--max-changes", "at_changes", type=int, metavar="K", help="Use DIR's best model with at most K changes."
)
sources = _all(
    argument("source", type=FILE, nargs=-1, required=True, metavar="DIR|STUDY|MODEL...", callback=_one_or_all),
    at_changes,
)
study = option("--study", type=FILE, help="The study behind model files, for its resting values or states.")
models = option("--models", type=int, metavar="N", help="Use at most this many models.  [default: 200]")
perturb = option(
    "--perturb",
    multiple=True,
    metavar="'A, B KO'",
    help="What can be perturbed; a bare name goes both ways.  [default: all]",
)
drugs = option("--drugs", type=FILE, metavar="PANEL", help="Named drugs and their targets, to use in place of clamps.")
measure = option("--measure", multiple=True, metavar="A,B", help="What can be measured.  [default: all]")
backgrounds = option(
    "--background",
    "backgrounds",
    multiple=True,
    metavar="'[NAME:] A=1, B KO'",
    help="A condition to work in; may be repeated.",
)


def table(what: str, out: str = "table_file", force: str = "replace_table") -> Callable[[F], F]:
    """Under the default names, `Job` writes the file; an API that writes it itself takes "out" and "force"."""
    return _all(
        option("--out", out, type=FILE, metavar="FILE", help=f"Write {what} here, as TSV."),
        flag("--force", force, help="Replace earlier output."),
    )
