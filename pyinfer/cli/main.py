"""The ``pyinfer`` program: gathers the commands, and turns errors into messages and exit codes."""

import atexit
import gc
import io
import logging
import os
import sys

import click

from pyinfer.cli.commands import attractors, ensembles, inference, models
from pyinfer.cli.output import Exit
from pyinfer.runtime.errors import InputError, TimedOut
from pyinfer.runtime.stopping import has_abandoned_work


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        logger, handler = logging.getLogger("pyinfer"), logging.StreamHandler()
        handler.setFormatter(logging.Formatter("note: %(message)s"))
        logger.addHandler(handler)
        try:
            super().invoke(ctx)
        except InputError as error:
            click.echo(f"error: {error}", err=True)
            sys.exit(Exit.TIMED_OUT if isinstance(error, TimedOut) else Exit.BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            sys.exit(Exit.INTERRUPTED)
        finally:
            logger.removeHandler(handler)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="pyinfer-bn", prog_name="pyinfer")
def cli() -> None:
    """Infer and repair logical models of biological networks."""


cli.add_command(attractors.command)
for module in (ensembles, inference, models):
    cli.commands.update(module.commands.commands)


def main() -> None:
    # No command multiplies large matrices, and idle BLAS threads spin at start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing numba makes a million lasting objects, and sweeping them is a fifth of a short command.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    # Windows gives a pipe a code page without Greek letters. What is piped is data, and our files are UTF-8.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        cli(prog_name="pyinfer")
    except SystemExit as end:
        if has_abandoned_work():
            sys.stdout.flush()
            os._exit(int(end.code or 0))
        raise
