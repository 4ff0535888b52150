"""The ``pyinfer`` program: finds the commands, and turns errors into messages and exit codes."""

import atexit
import gc
import io
import logging
import os
import pkgutil
import sys
from importlib import import_module

import click

from pyinfer.cli import commands
from pyinfer.cli.output import Exit
from pyinfer.runtime.errors import InputError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        known = cmd_name in self.list_commands(ctx)
        return import_module(f"{commands.__name__}.{cmd_name}").command if known else None

    def invoke(self, ctx: click.Context) -> None:
        logger, handler = logging.getLogger("pyinfer"), logging.StreamHandler()
        handler.setFormatter(logging.Formatter("note: %(message)s"))
        logger.addHandler(handler)
        try:
            super().invoke(ctx)
        except InputError as error:
            click.echo(f"error: {error}", err=True)
            sys.exit(Exit.BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            sys.exit(Exit.INTERRUPTED)
        finally:
            logger.removeHandler(handler)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="pyinfer-bn", prog_name="pyinfer")
def cli() -> None:
    """Infer and repair logical models of biological networks."""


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
    cli(prog_name="pyinfer")
