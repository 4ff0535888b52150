"""From a graph and mechanisms to the model space, refusing what no rule can meet."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import combinations, product

from pyinfer.model.knowledge import Knowledge, Prior
from pyinfer.model.network import Edge, Network
from pyinfer.model.options import StudyOptions
from pyinfer.model.rule import Literal, Rule, Term
from pyinfer.model.space import ModelSpace, RuleSpace
from pyinfer.runtime.errors import InputError, LimitError, did_you_mean, listing, notice

MAX_LINK_POOL = 6  # each doubles the rules that are listed


def build_space(
    prior: Prior, knowledge: Knowledge, draft: Network | None, options: StudyOptions, scoring: bool = False
) -> ModelSpace:
    """`knowledge` includes the prior's own, and names only nodes of the prior.

    With `scoring`, the prior is a model to judge, so it may lack regulators that mechanisms name.
    """
    if options.get("family") == "link" and options.get("flip_signs"):
        raise InputError("--rules link uses every edge with its sign; leave out --flip-signs")
    edges: dict[str, dict[Literal, bool]] = {node: {} for node in prior.nodes}  # literal: is it from the pool?
    for pooled, listed in ((False, prior.edges), (True, knowledge.edge_pool)):
        for source, target, sign in listed:
            edges[target].setdefault((source, sign), pooled)
    for edge in knowledge.edge_pool:
        source, target, sign = edge
        if source in prior.knowledge.necessary.get(target, ()) and edges[target][source, sign]:
            message = f"the pool edge {edge} goes against the half-known rule of {target} in {prior.source}; drop one"
            raise InputError(message, knowledge.where("edge_pool"))
    undetermined, fixed = set(prior.undetermined()), set(knowledge.fixed)
    spaces = {}
    for node in prior.nodes:
        own = None if node in undetermined else prior.rules.get(node) or Rule.copy_of(node)
        if options.get("allow_constants") and not prior.rules and edges[node].get((node, 1)) is False:
            own = None  # a graph's self-loop is an edge like any other
        flipped: list[Literal] = []
        if options.get("flip_signs") and not (node in knowledge.rules or node in fixed or node in knowledge.choices):
            flipped = _opposites(node, edges[node], own, prior.knowledge.necessary.get(node, ()))
        space = _graph_space(node, edges[node] | dict.fromkeys(flipped, True), own, knowledge, options)
        space = replace(space, groups=_flipped_gates(knowledge.gates.get(node, ()), flipped))
        if node in knowledge.rules:
            space = _given(space, knowledge.rules[node])
        elif node in fixed:
            if (kept := draft[node] if draft else own) is None:
                message = f"{node} is fixed, but there is no draft to take its rule from; give it under [rules]"
                raise InputError(message, knowledge.where("fixed", node))
            space = _given(space, kept)
        elif node in knowledge.choices:
            space = replace(space, choices=knowledge.choices[node], bare=False)
        elif options.get("family") == "link" and space.choices is None:
            space = _linked(space)
        if space.choices and (idle := space.pool.difference(*(rule.literals for rule in space.choices))):
            unused = listing(Edge(source, node, sign) for source, sign in sorted(idle))
            notice(f"{knowledge.where('edge_pool')}: the rule of {node} is given, so it cannot gain {unused}")
        spaces[node] = _with_mechanisms(space, knowledge, scoring)
        if not scoring:
            spaces[node] = _checked(spaces[node], knowledge, prior.source)
    return ModelSpace(spaces)


def _opposites(node: str, edges: dict[Literal, bool], own: Rule | None, settled: tuple[str, ...]) -> list[Literal]:
    """Those that the graph lacks. An input's loop is no regulation, and a half-known rule has `settled` some signs."""
    drawn = [literal for literal, pooled in edges.items() if not pooled]
    if drawn == [(node, 1)] or (own and own.signs == {node: 1}):
        return []
    return [(name, -sign) for name, sign in drawn if (name, -sign) not in drawn and name not in settled]


def _flipped_gates(gates: tuple[Term, ...], flipped: list[Literal]) -> tuple[Term, ...]:
    """An input of an AND node stays one when its sign flips."""
    ways = (
        [[(name, sign)] + [(name, -sign)] * ((name, -sign) in flipped) for name, sign in sorted(gate)] for gate in gates
    )
    return tuple(frozenset(gate) for way in ways for gate in product(*way))


def _graph_space(
    node: str, edges: dict[Literal, bool], own: Rule | None, knowledge: Knowledge, options: StudyOptions
) -> RuleSpace:
    loose = options.get("allow_constants", False)
    space = RuleSpace(
        node,
        literals=tuple(edges),
        pool=frozenset(literal for literal, pooled in edges.items() if pooled),
        constants=frozenset((0, 1) if loose or node in knowledge.possible_constant else ()),
        may_be_input=loose or (own is None and list(edges) == [(node, 1)]),
        canalising=options.get("family") == "canalising",
    )
    if own and (own.constant is not None or own.signs == {node: 1}):
        # An input or a constant stays as it is, but for the edges and values that the study offers it.
        offered = node in knowledge.possible_constant
        space = replace(
            space,
            literals=tuple(dict.fromkeys([*own.literals, *(x for x in edges if edges[x] or not own.signs)])),
            pool=space.pool.difference(own.literals),
            constants=frozenset((0, 1) if offered else () if own.constant is None else [own.constant]),
            may_be_input=loose or bool(own.signs),
        )
        return (
            space if offered or len(space.literals) > len(own.literals) else replace(space, choices=(own,), bare=True)
        )
    if options.get("require_edges"):
        return replace(space, required=frozenset(name for (name, _), pooled in edges.items() if not pooled))
    return space


def _given(space: RuleSpace, rule: Rule) -> RuleSpace:
    """A rule that the user states outranks the graph, the family and the defaults."""
    return replace(
        space,
        literals=tuple(dict.fromkeys([*space.literals, *rule.literals])),
        required=frozenset(),
        constants=space.constants if rule.constant is None else space.constants | {rule.constant},
        may_be_input=space.may_be_input or rule.signs == {space.node: 1},
        choices=(rule,),
        canalising=False,
        bare=False,
    )


def link_rules(literals: Collection[Literal], gates: Iterable[Term] = ()) -> list[Rule]:
    """Any activator AND NOT, and then OR NOT, any inhibitor. An AND node of the graph counts as one activator.

    >>> [str(rule) for rule in link_rules([("A", 1), ("B", 1), ("C", -1)])]
    ['(A | B) & !C', 'A | B | !C']
    """
    whole = [gate for gate in gates if gate.issubset(literals)]
    single = set(literals).difference(*whole)
    activators = [*whole, *([(name, 1)] for name, sign in single if sign > 0)]
    inhibitors = [[(name, 1)] for name, sign in single if sign < 0]
    driven, unopposed = Rule.from_terms(activators), ~Rule.from_terms(inhibitors)
    if activators and inhibitors:
        return [driven & unopposed, driven | unopposed]
    return [driven] * bool(activators) + [unopposed] * bool(inhibitors)


def _linked(space: RuleSpace) -> RuleSpace:
    """Every edge of the graph is in the formula, and any of the pool."""
    if len(space.pool) > MAX_LINK_POOL:
        raise LimitError(
            f"--rules link takes {MAX_LINK_POOL} pool edges for a node, and {space.node} has {len(space.pool)}"
        )
    drawn, pool = [x for x in space.literals if x not in space.pool], sorted(space.pool)
    added = (some for size in range(len(pool) + 1) for some in combinations(pool, size))
    rules = [rule.without_idle() for some in added for rule in link_rules([*drawn, *some], space.groups)]
    choices = tuple(dict.fromkeys([*rules, *map(Rule.always, sorted(space.constants))]))
    # A regulator of both signs cancels itself, which may leave a constant or a mere loop.
    return replace(
        space,
        choices=choices,
        required=frozenset(),
        constants=frozenset(rule.constant for rule in choices if rule.constant is not None),
        may_be_input=any(rule.signs == {space.node: 1} for rule in choices),
    )


def _with_mechanisms(space: RuleSpace, knowledge: Knowledge, scoring: bool) -> RuleSpace:
    node = space.node
    regulate, necessary = knowledge.regulate.get(node, ()), knowledge.necessary.get(node, ())
    named_groups = knowledge.group.get(node, ())
    grouped = [name for group in named_groups for name in group]
    for mechanism, names in (("regulate", regulate), ("necessary", necessary), ("group", grouped)):
        for name in names:
            if name not in space.regulators and not scoring:
                raise InputError(
                    f"{mechanism}: {name} is not a regulator of {node}{did_you_mean(name, space.regulators)}; "
                    f"its regulators are {listing(space.regulators) or 'none'}. Add the edge to the graph or the pool",
                    knowledge.where(mechanism, node),
                )
    space = replace(space, required=space.required.union(regulate), necessary=frozenset(necessary))
    return replace(space, together=named_groups).with_pool(())


def _checked(space: RuleSpace, knowledge: Knowledge, source: str) -> RuleSpace:
    if space.repair() is None:
        node = space.node
        mechanisms = ("necessary", "group", "regulate", "rules", "choices")
        where = next((knowledge.where(m, node) for m in mechanisms if node in getattr(knowledge, m)), None)
        reason = (
            "; ".join(space.violations(space.choices[0]))
            if space.choices
            else f"its edges ({listing(space.regulators) or 'none'}) allow no rule that keeps them"
        )
        raise InputError(f"no rule for {node} meets its mechanisms: {reason}. Drop or loosen one", where or source)
    return space if space.choices is None else replace(space, choices=tuple(filter(space.allows, space.choices)))
