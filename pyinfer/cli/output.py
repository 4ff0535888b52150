"""What commands print, and how they end."""

import json
from collections.abc import Mapping
from enum import IntEnum

import click


class Exit(IntEnum):
    BAD_INPUT = 2
    NO_MODEL = 3
    TIMED_OUT = 4
    INTERRUPTED = 130


def print_json(fields: Mapping[str, object]) -> None:
    click.echo(json.dumps(fields, allow_nan=False))
