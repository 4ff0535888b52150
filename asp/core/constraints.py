"""The user's own ASP constraints on the rules."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import clingo
from clingo import ast

from pyinfer.asp.core.guess import Width
from pyinfer.asp.core.rules import RuleGuess, rule_facts
from pyinfer.formats.text import read_text
from pyinfer.model.network import Network
from pyinfer.model.space import ModelSpace
from pyinfer.model.study import BooleanSpace
from pyinfer.runtime.driver import encoding, fact, ground, new_control, quoted
from pyinfer.runtime.errors import InputError, Location, did_you_mean

Logger = Callable[[clingo.MessageCode, str], None]
UNSUPPORTED = {
    ast.ASTType.Minimize: "#minimize and weak constraints",
    ast.ASTType.Script: "scripts",
    ast.ASTType.External: "#external",
    ast.ASTType.ProjectAtom: "#project",
    ast.ASTType.ProjectSignature: "#project",
}


@contextmanager
def clingo_errors(path: Path | None = None) -> Iterator[Logger]:
    """Turn clingo's complaints into an InputError. An atom that no rule derives is taken for a misspelling."""
    messages: list[str] = []
    serious = (clingo.MessageCode.RuntimeError, clingo.MessageCode.AtomUndefined)
    try:
        yield lambda code, text: messages.append(text) if code in serious else None
    except RuntimeError as error:
        messages = messages or [str(error)]
    if messages:
        text = " ".join(messages[0].replace("<string>", str(path)).replace("info: ", "").replace("error: ", "").split())
        raise InputError(f"{text}; docs/encodings.md lists the predicates")


class _Locator(ast.Transformer):
    """Points each part of a statement at its file, and collects the quoted names."""

    def __init__(self, path: Path) -> None:
        self.path = str(path)
        self.names: list[tuple[str, Location]] = []

    def visit(self, node: ast.AST, *args: object, **kwargs: object) -> ast.AST:  # type: ignore[override]
        changes = self.visit_children(node)
        if "location" in node.keys():  # noqa: SIM118
            begin, end = (position._replace(filename=self.path) for position in node.location)
            changes["location"] = ast.Location(begin, end)
            if node.ast_type == ast.ASTType.SymbolicTerm and node.symbol.type == clingo.SymbolType.String:
                self.names.append((node.symbol.string, Location(self.path, begin.line)))
        return node.update(**changes)


def parse_program(
    paths: Sequence[Path], read: Callable[[Path], str] = read_text
) -> tuple[list[ast.AST], list[tuple[str, Location]]]:
    """The statements of the files, without #show, and their quoted names."""
    statements: list[ast.AST] = []
    names = []
    for path in paths:
        parsed: list[ast.AST] = []
        with clingo_errors(path) as logger:
            ast.parse_string(read(path), parsed.append, logger=logger)
        locator = _Locator(path)
        for statement in parsed:
            kind, where = statement.ast_type, Location(str(path), statement.location.begin.line)
            if kind in UNSUPPORTED or (kind == ast.ASTType.Program and statement.name != "base"):
                raise InputError(f"{UNSUPPORTED.get(kind, '#program')} cannot be used here; write constraints", where)
            if kind not in (ast.ASTType.ShowSignature, ast.ASTType.ShowTerm, ast.ASTType.Comment):
                statements.append(locator(statement))
        names += locator.names
    return statements, names


def check_names(names: Sequence[tuple[str, Location]], known: Collection[str]) -> None:
    """A misspelt name would make a constraint hold for every model, or for none."""
    for name, where in names:
        if name not in known:
            raise InputError(f"unknown node {name!r}{did_you_mean(name, known)}", where)


def ground_statements(control: clingo.Control, statements: Sequence[ast.AST]) -> None:
    with ast.ProgramBuilder(control) as builder:
        for statement in statements:
            builder.add(statement)
    ground(control)


def read_constraints(paths: Sequence[Path], space: BooleanSpace) -> str:
    assert isinstance(space, ModelSpace)
    statements, names = parse_program(paths)
    check_names(names, space)
    with clingo_errors() as logger:
        control = clingo.Control(logger=logger)
        control.add("base", [], "\n".join([encoding(*RuleGuess.programs), *rule_facts(space, Width(4, 1))]))
        ground_statements(control, statements)
    return "\n".join(map(str, statements))


def obeys(network: Network, space: BooleanSpace, constraints: str) -> bool:
    if not constraints:
        return True
    assert isinstance(space, ModelSpace)
    given = ModelSpace({node: replace(rules, choices=(network[node],)) for node, rules in space.items()})
    edges = [fact("edge", quoted(r), quoted(n), int(sign > 0)) for n, s in space.items() for r, sign in s.literals]
    control = new_control(f"{encoding(*RuleGuess.programs)}\n{constraints}", [*rule_facts(given, Width(0)), *edges])
    ground(control)
    return bool(control.solve().satisfiable)
