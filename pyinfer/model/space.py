"""The model space: which rules each node may have."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

from pyinfer.model.canalising import canalising_layers
from pyinfer.model.network import Edge, Network
from pyinfer.model.rule import Literal, Rule, Term
from pyinfer.model.study import BooleanSpace, Study
from pyinfer.model.tissue import Tissue
from pyinfer.runtime.errors import LimitError

# Of many candidate regulators most are false, and a guess that uses them all has attractors beyond counting.
MANY_REGULATORS, FEW_REGULATORS = 16, 3
REPAIR_ATTEMPTS = 20_000


@dataclass(frozen=True)
class RuleSpace:
    """The rules that one node may have."""

    node: str
    literals: tuple[Literal, ...] = ()  # the edges it may use, pool included
    pool: frozenset[Literal] = frozenset()
    required: frozenset[str] = frozenset()  # regulators that must have an effect
    necessary: frozenset[str] = frozenset()
    groups: tuple[Term, ...] = ()
    constants: frozenset[int] = frozenset()  # the constant values it may take
    may_be_input: bool = False
    choices: tuple[Rule, ...] | None = None  # if given, the rule is one of these
    canalising: bool = False  # nested canalising rules only
    together: tuple[tuple[str, ...], ...] = ()  # groups as the user named them; they hold for edges of either sign
    bare: bool = False  # an input or constant that is fixed only for want of edges

    @cached_property
    def regulators(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, _ in self.literals))

    @cached_property
    def signs(self) -> dict[str, int]:
        """Of each regulator; 0 if it may act both ways."""
        signs = dict.fromkeys(self.regulators, 0)
        for name, sign in set(self.literals):
            signs[name] += sign
        return signs

    @property
    def fixed(self) -> Rule | None:
        return self.choices[0] if self.choices and len(self.choices) == 1 else None

    @property
    def takes_edges(self) -> bool:
        return self.choices is None or self.bare

    def with_pool(self, added: Iterable[Literal]) -> "RuleSpace":
        """With these edges on offer too, and the groups that they join."""
        pool = tuple(literal for literal in added if literal not in self.literals)
        literals = self.literals + pool
        ways = (
            [[x for x in literals if x[0] == name] or [(name, 1)] for name in dict.fromkeys(names)]
            for names in self.together
        )
        groups = tuple(dict.fromkeys([*self.groups, *(frozenset(group) for way in ways for group in product(*way))]))
        space = replace(self, literals=literals, pool=self.pool.union(pool), groups=groups)
        return replace(space, choices=None, bare=False) if pool and self.bare else space

    def allows(self, rule: Rule) -> bool:
        return next(self.violations(rule), None) is None

    def violations(self, rule: Rule) -> Iterator[str]:
        """Each sign or mechanism that `rule` breaks, in words."""
        node = self.node
        if self.choices is not None and rule not in self.choices:
            yield f"{node} must keep the rule {self.fixed}" if self.fixed else f"{node} does not have its given form"
        for name, sign in rule.literals:
            if self.signs.get(name) not in (sign, 0):
                yield f"{Edge(name, node, sign)} is not in the graph"
        if rule.constant is not None and rule.constant not in self.constants:
            yield f"{node} may not be constant {rule.constant}"
        if rule.signs == {node: 1} and not self.may_be_input:
            yield f"{node} may not become an input"
        for name in sorted((self.required | self.necessary) - rule.signs.keys()):
            yield f"{name} must regulate {node}"
        for name in sorted(self.necessary & rule.signs.keys()):
            # A prime implicant lacks the regulator exactly if the rule can hold for both of its values.
            low, high = (rule.substitute({name: Rule.always(value)}) for value in (0, 1))
            if (low & high).constant != 0:
                yield f"{name} must be necessary for {node}"
        if self.groups:
            if (primes := rule.primes()) is None:
                raise LimitError(f"the rule of {node} has too many prime implicants to check its groups; drop them")
            if any(self.split(term) for term in primes):
                yield f"the rule of {node} splits a group"
        if self.canalising and not canalising_layers(rule).nested:
            yield f"the rule of {node} is not nested canalising"

    def split(self, term: Term) -> Term:
        """The literals of `term` that belong to groups, none of which it holds whole."""
        whole = frozenset().union(*(group for group in self.groups if group <= term))
        return (term & frozenset().union(*self.groups)) - whole

    def repair(self, rule: Rule | None = None) -> Rule | None:
        """An allowed rule, near `rule` if one is given; None if none was found."""
        if rule is not None and self.allows(rule):
            return rule
        if self.choices is not None:
            return next(filter(self.allows, self.choices), None)
        drafts = [] if rule is None else [[term & set(self.literals) for term in rule.primes() or []]]
        core = [frozenset([literal]) for literal in self.literals if literal not in self.pool]
        core = core[:FEW_REGULATORS] if len(core) > MANY_REGULATORS else core
        return next(filter(self.allows, self._repairs([*drafts, self._default(core)])), None)

    def _default(self, singles: list[Term]) -> list[Term]:
        """The usual first guess: any activator, and no inhibitor."""
        activators = [term for term in singles if min(term)[1] > 0]
        inhibitors = frozenset().union(*singles) - {(name, sign) for ((name, _),) in activators for sign in (1, -1)}
        return [term | inhibitors for term in activators or [frozenset()]]

    def _repairs(self, starts: list[list[Term]]) -> Iterator[Rule]:
        ways = {name: (name, sign) for name, sign in reversed(self.literals)}
        for start in starts:
            terms = [self._complete(term, ways) for term in start if term]
            used = {name for term in terms for name, _ in term}
            missing = frozenset(ways[name] for name in self.required - used if name in ways)
            for candidate in ([term | missing for term in terms], [*terms, *(frozenset([x]) for x in missing)]):
                yield Rule.from_terms(self._complete(term, ways) for term in candidate).simplified()
        yield Rule.from_terms([self._complete(frozenset(ways[n] for n in self.required if n in ways), ways)])
        yield from map(Rule.always, sorted(self.constants))
        # Groups with signs can rule out all of the above, so try the ORs and ANDs of a few blocks.
        blocks = [*self.groups, *(frozenset([x]) for x in self.literals)]
        subsets = (subset for size in range(len(blocks), 0, -1) for subset in combinations(blocks, size))
        for _, subset in zip(range(REPAIR_ATTEMPTS), subsets):
            yield Rule.from_terms([frozenset().union(*subset)]).simplified()
            yield Rule.from_terms(self._complete(block, ways) for block in subset).simplified()

    def _complete(self, term: Term, ways: Mapping[str, Literal]) -> Term:
        """Add the necessary regulators to a term, and the rest of a group that it splits."""
        term |= {ways[name] for name in self.necessary - {name for name, _ in term} if name in ways}
        while loose := self.split(term):
            term |= min((group for group in self.groups if min(loose) in group), key=lambda group: len(group - term))
        return term


class ModelSpace(Mapping[str, RuleSpace], BooleanSpace):
    """A `RuleSpace` per node; a model picks one rule from each. In a tissue the nodes are species and signals."""

    family = "rules"

    def __init__(self, spaces: Mapping[str, RuleSpace], tissue: Tissue | None = None) -> None:
        self._spaces, self.tissue = dict(spaces), tissue
        self.nodes = tuple(spaces)
        self.inputs = tuple(node for node, space in spaces.items() if space.fixed and space.fixed.signs == {node: 1})

    def __getitem__(self, node: str) -> RuleSpace:
        return self._spaces[node]

    def __iter__(self) -> Iterator[str]:
        return iter(self._spaces)

    def __len__(self) -> int:
        return len(self._spaces)

    def regulators(self) -> dict[str, tuple[str, ...]]:
        """The graph that holds the edges of every model."""
        return {node: tuple(space.fixed.signs) if space.fixed else space.regulators for node, space in self.items()}

    def changed(self, spaces: Mapping[str, RuleSpace]) -> "ModelSpace":
        return ModelSpace({**self, **spaces}, self.tissue)

    def violations(self, model: Network) -> list[str]:
        if (shared := self.shared(model)) is None:
            return ["the cells do not share one set of rules over the graph"]
        return [text for node, space in self._spaces.items() for text in space.violations(shared[node])]

    def beyond_graph(self, model: Network) -> list[Edge]:
        """A model's edges from the pool, and any others that the graph lacks."""
        own = {node: set(rules.literals) - rules.pool for node, rules in self.items()}
        return sorted(edge for edge in model.edges() if (edge.source, edge.sign) not in own[edge.target])

    def unused(self, model: Network) -> list[Edge]:
        """The graph's edges, the pool aside, whose source has no effect on their target."""
        shared = self.shared(model)
        return [
            Edge(name.removesuffix("@nb") if self.tissue else name, node, sign)
            for node, rules in self.items()
            for name, sign in rules.literals
            if shared and name not in shared[node].signs and (name, sign) not in rules.pool
        ]

    def first_model(self, reference: Network | None) -> Network:
        rules = {node: space.repair(reference[node] if reference else None) for node, space in self.items()}
        return Network({node: rule for node, rule in rules.items() if rule})

    def shared(self, model: Network) -> Network | None:
        if not self.tissue:
            return model
        return self.tissue.shared_rules(model, {name: self[name].fixed or Rule.copy_of(name) for name in self})

    def flatten(self, model: Network) -> Network:
        return self.tissue.flatten(model) if self.tissue else model

    def flatten_all(self, models: Iterable[Network]) -> Iterable[Network]:
        return list(map(self.flatten, models)) if self.tissue else models

    def measures(self, drafted: bool, first: str | None) -> dict[str, str]:
        nouns = {"pool": "pool edges"} if any(rules.pool for rules in self.values()) else {}
        nouns |= {"changes": "changed rules"} if drafted else {}
        return dict(sorted((nouns | {"literals": "literals"}).items(), key=lambda pair: pair[0] != first))

    def tie_break(self, model: Network, reference: Network | None) -> tuple[int, int, int]:
        pool = sum(len(space.pool.intersection(model[node].literals)) for node, space in self._spaces.items())
        return pool, len(model.changed_from(reference)) if reference else 0, sum(rule.size for rule in model.values())


RuleStudy = Study[ModelSpace, Network]
