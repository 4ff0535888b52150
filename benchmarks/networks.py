"""Random networks of several shapes, each with a graph and rows that are simulated from it."""

import random
from pathlib import Path

import pyinfer
from pyinfer.formats.models.bnet import format_bnet

SHAPES = {
    "signalling": "mostly feed-forward, with some local feedback",
    "dense": "the same, hidden in a graph where a third of the nodes, or 40, regulate each",
    "tangled": "two or three regulators from anywhere",
    "multistable": "signalling, with a dozen switches that give thousands of attractors",
    "inputs": "signalling, with a third of the nodes, or 40, as inputs",
}
SWITCHES = 12


def count_inputs(nodes: int, shape: str) -> int:
    return min(40, nodes // 3) if shape == "inputs" else max(2, nodes // 25)


def _rules(nodes: int, shape: str, rng: random.Random) -> dict[str, str]:
    inputs = count_inputs(nodes, shape)
    rules = {f"n{i}": f"n{i}" for i in range(inputs)}
    for i in range(inputs, nodes):
        if shape == "tangled":
            sources = set(rng.sample(range(nodes), rng.choice([2, 3])))
        else:
            sources = {rng.randrange(max(0, i - 100), i) for _ in range(rng.choice([1, 1, 2, 2, 3, 4]))}
            sources |= {min(nodes - 1, i + rng.randint(1, 20))} - {i} if rng.random() < 0.05 else set()
        first, *others = (rng.choice(["", "", "!"]) + f"n{s}" for s in rng.sample(sorted(sources), len(sources)))
        for literal in others:
            first = f"{literal} {rng.choice('&|')} ({first})"
        rules[f"n{i}"] = first
    for i in rng.sample(range(inputs, nodes), SWITCHES) if shape == "multistable" else ():
        rules[f"n{i}"] = f"n{i} | n0 & ({rules[f'n{i}']})"
    return rules


def generate(folder: Path, nodes: int, rows: int, seed: int = 0, shape: str = "signalling") -> None:
    """Writes true.bnet, graph.sif, train-1.tsv and valid-1.tsv."""
    rng, inputs = random.Random(seed), count_inputs(nodes, shape)
    model = pyinfer.read_network(_rules(nodes, shape, rng))
    names, signs = model.nodes, {(source, target): sign for source, target, sign in model.edges()}
    for target in names[inputs:] if shape == "dense" else ():
        signs = {(source, target): rng.choice([1, -1]) for source in rng.sample(names, min(40, nodes // 3))} | signs
    edges = [(s, t, sign) for (s, t), sign in signs.items()] if shape == "dense" else model.edges()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "graph.sif").write_text("".join(f"{s}\t{sign}\t{t}\n" for s, t, sign in edges))
    (folder / "true.bnet").write_text(format_bnet(model))
    for part, count in (("train", rows), ("valid", rows // 4)):
        asked = []
        for _ in range(count // 8):
            clamped = [*names[:inputs], *rng.sample(names[inputs:], rng.randint(0, 3))]
            condition = ",".join(f"{name}={rng.randrange(2)}" for name in clamped)
            asked += [f"{condition}\t{name}" for name in rng.sample(names[inputs:], 8)]
        table = folder / f"{part}-1.tsv"
        table.write_text("Perturbation\tNode\tOutcome\n" + "".join(f"{row}\tON\n" for row in asked))
        means = [row.predicted for row in pyinfer.score(model, table).rows]
        labels = [
            {0: "OFF", 1: "ON"}.get(p, "OFF/Some" if p < 0.25 else "Some/ON" if p > 0.75 else "Some") for p in means
        ]
        table.write_text("Perturbation\tNode\tOutcome\n" + "".join(f"{r}\t{x}\n" for r, x in zip(asked, labels)))
