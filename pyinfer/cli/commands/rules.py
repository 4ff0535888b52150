from pathlib import Path

import click

from pyinfer.cli import options
from pyinfer.cli.output import print_json

ROLES = {1: "activators", -1: "inhibitors", 0: "both ways"}


@click.command("rules")
@click.argument("model", type=options.FILE)
@options.as_json
def command(model: Path, as_json: bool) -> None:
    """List each rule with its signs, canalising layers and depth."""
    from pyinfer.analysis.rules import rules

    found = rules(model)
    if as_json:
        fields = {
            node: rule._asdict() | {"layers": [{"inputs": dict(inputs), "output": out} for inputs, out in rule.layers]}
            for node, rule in found.items()
        }
        print_json({"rules": fields})
        return
    lines = []
    regulated = {node: rule for node, rule in found.items() if rule.signs and rule.signs != {node: 1}}
    for node, rule in found.items():
        lines.append(f"{node} = {rule.formula}")
        if node not in regulated:
            lines.append("  input" if rule.signs else f"  {rule.description}")
            continue
        roles = {role: [name for name in rule.signs if rule.signs[name] == sign] for sign, role in ROLES.items()}
        lines.append("  " + "; ".join(f"{role}: {', '.join(names)}" for role, names in roles.items() if names))
        lines.append(f"  {rule.description}")
    nested = sum(rule.nested for rule in regulated.values())
    click.echo(
        "\n".join([*lines, f"Nested canalising: {nested} of {len(regulated)} rules, inputs and constants aside"])
    )
