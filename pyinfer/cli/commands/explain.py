from pathlib import Path
from typing import Any

import click

from pyinfer.cli import options
from pyinfer.cli.output import print_json


@click.command("explain")
@options.problem
@options.study_options
@options.run_options
@options.as_json
def command(source: Path, evidence: tuple[Path, ...], as_json: bool, **rest: Any) -> None:
    """Name the rows and mechanisms that contradict each other."""
    from pyinfer.cli.summary import VERDICTS, conflict_lines, number
    from pyinfer.inference.jobs import explain

    found = explain(source, evidence or None, **options.given(rest))
    if as_json:
        print_json(vars(found) | {"conflicts": [conflict._asdict() for conflict in found.conflicts]})
        return
    lines = [f"Exact search: {VERDICTS[found.exact]}", *conflict_lines(found.conflicts)]
    if found.drop:
        lines.append(f"Rows to drop: {', '.join(found.drop)}")
    if found.ceiling < found.max_score:
        lines.append(f"Ceiling: no model can score over {number(found.ceiling)} of {number(found.max_score)}")
    click.echo("\n".join([*lines, *found.claims]))
