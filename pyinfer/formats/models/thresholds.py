"""A Boolean or multi-level model as conditions on thresholds, which is how SBML-qual and GINML are written."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyinfer.formats.models.boolean_encoding import formula_of, level_nodes, tabulated
from pyinfer.formats.models.multilevel import resting_levels
from pyinfer.formats.names import original_names
from pyinfer.model.knowledge import Prior
from pyinfer.model.multilevel import MultilevelNetwork
from pyinfer.model.rule import Rule


class LevelCases(NamedTuple):
    default: int
    conditions: Mapping[int, Rule]  # by level; their names are tests
    signs: Mapping[str, int]  # of each test that has an effect: +1, -1, or 0 for both

    @classmethod
    def of(cls, rule: Rule) -> "LevelCases":
        """Without idle names, since AEON refuses an input that has no effect."""
        return cls(0, {1: rule.without_idle()}, rule.signs) if rule.constant is None else cls(rule.constant, {}, {})


class Thresholds(NamedTuple):
    tops: Mapping[str, int]  # the highest level of each node; the lowest is 0
    targets: Mapping[str, LevelCases]  # of all but the inputs
    tests: Mapping[str, tuple[str, int]]  # each holds when this node is at this level or above
    resting: Mapping[str, int]
    labels: Mapping[str, str]  # where a node's name is not the original one

    def regulators(self, node: str) -> dict[str, dict[int, int]]:
        """For each, the sign at each of its thresholds, in rising order."""
        found: dict[str, dict[int, int]] = {}
        for test, sign in self.targets[node].signs.items():
            found.setdefault(self.tests[test][0], {})[self.tests[test][1]] = sign
        return {name: dict(sorted(signs.items())) for name, signs in found.items()}

    @classmethod
    def of_rules(cls, prior: Prior) -> "Thresholds":
        targets = {node: LevelCases.of(rule) for node, rule in prior.rules.items()}
        tests = {node: (node, 1) for node in prior.nodes}
        return cls(dict.fromkeys(prior.nodes, 1), targets, tests, prior.knowledge.resting, original_names(prior))

    @classmethod
    def of_levels(cls, model: MultilevelNetwork) -> "Thresholds":
        """Levels count from each variable's lowest."""
        nodes, box, inputs = level_nodes(model), [v.range for v in model.variables], set(model.free_inputs)
        targets = {}
        for i, variable in enumerate(model.variables):
            if variable.name in inputs and variable.low < variable.high:
                continue
            table, varying = tabulated(model, i, box)
            table, axes, signs = table - variable.low, [nodes[source] for source in varying], {}
            for axis, tests in enumerate(axes):
                for test, rise in zip(tests, np.moveaxis(np.diff(table, axis=axis), axis, 0)):
                    if rise.any():
                        signs[test] = int(rise.max() > 0) - int(rise.min() < 0)
            levels = np.unique(table).tolist()
            conditions = {k: Rule.from_postfix(formula_of(table == k, axes)) for k in levels if k and signs}
            targets[variable.name] = LevelCases(0 if signs else levels[0], conditions, signs)
        return cls(
            {variable.name: max(1, variable.high - variable.low) for variable in model.variables},
            targets,
            {test: (name, k) for name, own in zip(model.nodes, nodes) for k, test in enumerate(own, 1)},
            {name: level - model.variable(name).low for name, level in resting_levels(model).items()},
            {},
        )
