"""List the stable states of published GINsim models, from their own files and from their SBML exports."""

import argparse

from benchmarks.common import DATA, print_table, run_cli


def main(arguments: list[str]) -> None:
    argparse.ArgumentParser(description=__doc__).parse_args(arguments)
    files = sorted(path for path in (DATA / "ginsim").iterdir() if path.suffix in (".zginml", ".sbml"))
    runs = ((path, run_cli("attractors", path, "--kind", "fixed")) for path in files)
    rows = ((path.name, len(run.fields["nodes"]), run.fields["count"], run.wall) for path, run in runs)
    print_table(("file", "variables", "stable states", "seconds"), rows)
