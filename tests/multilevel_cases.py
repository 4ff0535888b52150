"""Small multi-level models for tests, and a slow simulator that shares no code with ours."""

import json
import math
import random

from pyinfer.formats.models.bma import parse_bma

HEADER = "experiment_particular,gene,perturbation,expectation_bma\n"
PATTERNS = "({}+{}) ({}-{}) (2-{}) {}*{} {}/3 min({},{}) max({},{}) avg({},{}) ceil({}) floor({}) abs({})"


def bma_text(variables, edges=()):
    """`variables` maps a name to (low, high, formula); ids count from 1. An edge is (source, target, sign)."""
    ids = {name: i for i, name in enumerate(variables, 1)}
    entries = [
        {"Id": ids[name], "Name": name, "RangeFrom": low, "RangeTo": high, "Formula": formula}
        for name, (low, high, formula) in variables.items()
    ]
    links = [
        {"Id": 100 + i, "FromVariable": ids[a], "ToVariable": ids[b], "Type": "Activator" if sign > 0 else "Inhibitor"}
        for i, (a, b, sign) in enumerate(edges)
    ]
    return json.dumps({"Model": {"Name": "test", "Variables": entries, "Relationships": links}}, indent=1)


def bma(variables, edges=()):
    return parse_bma(bma_text(variables, edges))


def random_model(seed, size=4):
    """Mixed ranges, feedback and every function of the language."""
    rng = random.Random(seed)

    def formula(depth):
        if not depth:
            return rng.choice([f"var({rng.randint(1, size)})"] * 3 + [str(rng.randint(0, 3))])
        pattern = rng.choice(PATTERNS.split())
        return pattern.format(formula(depth - 1), formula(depth - 1))

    lows = [rng.choice([0, 0, 1]) for _ in range(size)]
    variables = {
        f"v{i}": (low, low + rng.choice([0, 1, 2, 2, 3]), formula(rng.randint(1, 2)) if rng.random() < 0.7 else "")
        for i, low in enumerate(lows)
    }
    edges = [(a, b, rng.choice([1, 1, -1])) for a in variables for b in variables if rng.random() < 0.4]
    return bma(variables, edges)


def slow_step(model, state, held=()):
    after = []
    for owner, target, level in zip(model.variables, model.targets, state):

        def var(number, owner=owner):
            source = model.variables[model.position[number]]
            if source.low == source.high:
                return source.low
            height = state[model.position[number]] - source.low
            return height * ((owner.high - owner.low) / (source.high - source.low)) + owner.low

        def avg(*values):
            total = 0
            for value in values:
                total += value
            return total / len(values)

        words = {"var": var, "avg": avg, "ceil": math.ceil, "floor": math.floor}
        goal = held[owner.name] if owner.name in held else int(eval(target.text, words) + 0.5)
        goal = max(owner.low, min(owner.high, goal))
        after.append(level + (goal > level) - (goal < level))
    return tuple(after)


def slow_cycle(model, held=(), state=None):
    path = [state or tuple(variable.low for variable in model.variables)]
    while (state := slow_step(model, path[-1], held)) not in path:
        path.append(state)
    return path[path.index(state) :]
