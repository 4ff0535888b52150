"""A repaired model in the SBML-qual or GINsim file that it came from, with nothing changed but those rules."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pyinfer.formats.models import ginml, ginml_writer
from pyinfer.formats.models.networks import kind_of, read_prior
from pyinfer.formats.models.thresholds import LevelCases, Thresholds
from pyinfer.formats.models.xml_tree import Editor, Element, markup
from pyinfer.formats.text import File, decode
from pyinfer.model.knowledge import Prior
from pyinfer.model.network import Network
from pyinfer.model.rule import Rule
from pyinfer.runtime.errors import InputError, muted, notice
from pyinfer.runtime.files import atomic

# The second stem serves where the first would replace an input.
FILES = tuple(f"{stem}.{suffix}" for stem in ("model", "repaired") for suffix in ("sbml", "ginml", "zginml"))


def write_back(sources: Iterable[Path], model: Network, targets: Sequence[Path]) -> None:
    """From the first source that is in such a format and has the model's nodes, to the first target of its suffix."""
    for path in (path for path in sources if path.is_file()):
        try:
            with muted():  # the study has said all there is about this file
                found = _repaired(path, model)
        except InputError as error:  # no reason to lose the result
            notice(f"the model is not written back in its own format: {error}")
            continue
        if found and (target := next((target for target in targets if target.suffix == found[0]), None)):
            with atomic(target) as stream:
                stream.write(found[1])
            return


def _repaired(path: Path, model: Network) -> tuple[str, bytes] | None:
    if (kind := kind_of(file := File.read(path))) not in ("sbml", "ginml"):
        return None
    if set((prior := read_prior(file)).nodes) != set(model):
        raise InputError("its nodes are not those of the study", file.name)
    old = {node: Rule.copy_of(node) for node in prior.ruleless_inputs()} | dict(prior.rules)
    targets = {node: LevelCases.of(model[node]) for node in prior.nodes if old.get(node) != model[node]}
    changes = Thresholds(dict.fromkeys(prior.nodes, 1), targets, {node: (node, 1) for node in prior.nodes}, {}, {})
    if zipped := file.content.startswith(b"PK"):
        files, member = ginml.unpack(file.content, file.name)
        content = ginml_writer.pack(files | {member: _edited(files[member], kind, prior, changes)})
    else:
        content = _edited(file.content, kind, prior, changes)
    if read_prior(File(file.name, content)).network() != model:
        raise InputError("the edited file would not read back as the model; `convert` model.bnet instead", file.name)
    return f".{'z' * zipped}{kind}", content


def _edited(content: bytes, kind: str, prior: Prior, changes: Thresholds) -> bytes:
    editor = Editor(decode(content, prior.source), prior.source)
    if kind == "sbml":
        _edit_sbml(editor, changes)
    else:
        _edit_ginml(editor, changes, prior.ruleless_inputs())
    text = re.sub(r"""(?i)\A(\s*<\?xml[^>]*encoding\s*=\s*["'])(?!utf-8)[^"']*""", r"\1UTF-8", editor.text())
    return (text.replace("\n", "\r\n") if b"\r\n" in content else text).encode()


def _edit_ginml(editor: Editor, changes: Thresholds, inputs: Iterable[str]) -> None:
    graph = ginml.graph_of(editor.root)
    nodes = ginml.nodes_of(graph)
    ids, entering = dict(zip(changes.tops, nodes)), dict[str, list[Element]]()
    for edge in graph.find("edge"):
        entering.setdefault(edge.get("to").strip(), []).append(edge)
    for node in (nodes[ids[name]] for name in inputs if name not in changes.targets):
        if not ginml.is_input(node):  # in a bare graph; among functions it would be a constant
            editor.set(node, "input", "true")
    last = next(child for child in reversed(graph.children) if child.tag in ("node", "edge"))
    for name, target in changes.targets.items():
        node, signs = nodes[ids[name]], {ids[source]: sign for source, sign in target.signs.items()}
        for old in (*node.find("value"), *node.find("parameter")):
            editor.remove(old)
        if ginml.is_input(node):
            editor.set(node, "input", "false")
        if node.get("basevalue"):
            editor.set(node, "basevalue", "0")
        for text in ginml_writer.function_markup(changes, name, ids):
            editor.add(node, text)
        for edge in entering.get(ids[name], ()):
            if (sign := signs.pop(edge.get("from").strip(), None)) is None:
                editor.remove(edge)
            elif edge.get("effects"):
                editor.set(edge, "effects", f"1:{ginml_writer.SIGNS[sign]}")
            else:
                editor.set(edge, "sign", ginml_writer.SIGNS[sign])
        for source, sign in signs.items():
            editor.add(graph, ginml_writer.edge_markup(source, ids[name], {1: sign}), last)


def _edit_sbml(editor: Editor, changes: Thresholds) -> None:
    model = next(editor.root.find("model"))
    listed = next(model.find("listOfQualitativeSpecies"))
    species = dict(zip(changes.tops, listed.find("qualitativeSpecies")))
    ids, setting = {name: entry.get("id") for name, entry in species.items()}, dict[str, list[Element]]()
    for transition in model.find("listOfTransitions", "transition"):
        for output in transition.find("listOfOutputs", "output"):
            setting.setdefault(output.get("qualitativeSpecies"), []).append(transition)
    writer, added = _Transitions(editor, changes, ids, listed, next(iter(species.values()))), []
    for name in changes.targets:
        if species[name].get("constant").strip() in ("true", "1"):
            editor.set(species[name], f"{writer.keys}constant", "false")
        kept = None
        for transition in setting.get(ids[name], ()):
            outputs = next(transition.find("listOfOutputs"))
            own = next(part for part in outputs.children if part.get("qualitativeSpecies") == ids[name])
            if len(list(outputs.find("output"))) > 1:  # it goes on setting the others
                outputs.children.remove(own)
                editor.remove(own)
            elif kept:
                editor.remove(transition)
            else:
                writer.rewrite(kept := transition, name)
        added += [] if kept else [writer.new(name)]
    if added and (transitions := next(model.find("listOfTransitions"), None)):
        editor.add(transitions, "\n".join(added), transitions.last)
    elif added:
        editor.add(model, markup(f"{writer.tags}listOfTransitions", writer.namespaces, *added), listed)


class _Transitions:
    """Spells transitions with the prefixes that the file uses."""

    def __init__(
        self, editor: Editor, changes: Thresholds, ids: Mapping[str, str], listed: Element, species: Element
    ) -> None:
        self.editor, self.changes, self.ids = editor, changes, ids
        self.tags = listed.name.removesuffix(listed.tag)
        self.keys = next(key for key in species.attributes if key.rpartition(":")[2] == "id").removesuffix("id")
        self.namespaces = {key: value for key, value in listed.attributes.items() if key.startswith("xmlns")}

    def _markup(self, tag: str, *children: str, **attributes: object) -> str:
        return markup(self.tags + tag, {self.keys + key: value for key, value in attributes.items()}, *children)

    def _signs(self, name: str) -> dict[str, str]:
        return {self.ids[x]: ginml_writer.SIGNS[sign] for x, sign in self.changes.targets[name].signs.items()}

    def _inputs(self, signs: Mapping[str, str]) -> list[str]:
        return [self._markup("input", qualitativeSpecies=x, sign=s, transitionEffect="none") for x, s in signs.items()]

    def _terms(self, name: str) -> list[str]:
        from pyinfer.formats.models.sbml_writer import format_math  # libsbml is slow to load

        target = self.changes.targets[name]
        maths = (format_math(name, rule, self.changes, self.ids) for rule in target.conditions.values())
        terms = (self._markup("functionTerm", math, resultLevel=1) for math in maths)
        return [self._markup("defaultTerm", resultLevel=target.default), *terms]

    def new(self, name: str) -> str:
        inputs = self._inputs(self._signs(name))
        output = self._markup("output", qualitativeSpecies=self.ids[name], transitionEffect="assignmentLevel")
        lists = {"listOfInputs": inputs, "listOfOutputs": [output], "listOfFunctionTerms": self._terms(name)}
        return self._markup("transition", *(self._markup(tag, *parts) for tag, parts in lists.items() if parts))

    def rewrite(self, transition: Element, name: str) -> None:
        """Its id, notes and output stay, and so does each input that the new rule has too."""
        editor, signs, outputs = self.editor, self._signs(name), next(transition.find("listOfOutputs"))
        listed = next(transition.find("listOfInputs"), None)
        if listed and not signs:
            editor.remove(listed)
        elif listed:
            for entry in listed.find("input"):
                if sign := signs.pop(entry.get("qualitativeSpecies"), None):
                    editor.set(entry, f"{self.keys}sign", sign)
                else:
                    editor.remove(entry)
            for text in self._inputs(signs):
                editor.add(listed, text, listed.last)
        elif signs:
            before = [None, *transition.children][transition.children.index(outputs)]
            editor.add(transition, self._markup("listOfInputs", *self._inputs(signs)), before)
        for old in transition.find("listOfFunctionTerms"):
            editor.remove(old)
        editor.add(transition, self._markup("listOfFunctionTerms", *self._terms(name)), outputs)
