"""How commands are run, what they print, and how they end."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import click

import pyinfer
from pyinfer.cli.options import given
from pyinfer.runtime.errors import Interrupted, notice

T = TypeVar("T")


class Exit(IntEnum):
    BAD_INPUT = 2
    NO_MODEL = 3
    TIMED_OUT = 4
    INTERRUPTED = 130


class Answer(NamedTuple):
    """What a command found, in each of its forms. Only those that the user asked for are made."""

    lines: Iterable[str] | None = None  # for people; None if the table is what they read
    fields: Callable[[], Mapping[str, object]] = dict  # for --json
    table: Callable[[], str] = str
    remarks: Iterable[str] = ()  # go to stderr, since they would spoil a table
    without_out: Iterable[str] = ()  # more lines, if --out was not given
    exit: Exit | None = None


class Job(click.Command):
    """Calls its function with the options that the user set, and prints the `Answer`.

    It takes care of `options.as_json`, `options.table` and `options.at_changes`, which the function never sees.
    """

    def invoke(self, ctx: click.Context) -> None:
        from pyinfer.runtime.files import refuse_overwrite, write_text

        ctx.params = given(ctx.params)
        as_json = ctx.params.pop("as_json", False)
        out: Path | None = ctx.params.pop("table_file", None)
        force = ctx.params.pop("replace_table", False)
        if out:
            refuse_overwrite(out, force)  # before the work, so that none is lost
        if (changes := ctx.params.pop("at_changes", None)) is not None:
            if not isinstance(folder := ctx.params["source"], Path) or not folder.is_dir():
                raise click.UsageError("--max-changes goes with one result folder", ctx)
            ctx.params["source"] = pyinfer.at(folder, changes, study=ctx.params.get("study"))
            notice(f"using the model with {len(ctx.params['source'].changes.rules)} changed rules")
        answer: Answer = super().invoke(ctx)
        if out:
            write_text(out, answer.table())
        if as_json:
            print_json(answer.fields())
        else:
            if answer.lines is None and not out:
                click.echo(answer.table(), nl=False)
            for line in chain(answer.lines or (), () if out else answer.without_out):
                click.echo(line)
            for remark in answer.remarks:
                click.echo(remark, err=True)
        if out:
            click.echo(f"Written to {out}", err=True)
        if answer.exit:
            sys.exit(answer.exit)


class Jobs(click.Group):
    command_class = Job


def until_interrupted(job: Callable[[], T]) -> tuple[T, Exit | None]:
    """Its result, or what it had at Ctrl-C."""
    try:
        return job(), None
    except Interrupted as interruption:
        return interruption.result, Exit.INTERRUPTED


def print_json(fields: Mapping[str, object]) -> None:
    click.echo(json.dumps(fields, allow_nan=False))
