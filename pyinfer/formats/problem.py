"""What the user pointed at, STUDY or NETWORK EVIDENCE, resolved but not yet read."""

import json
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, cast, get_args, get_type_hints

from pyinfer.formats.text import read_text
from pyinfer.model.options import Source, StudyOptions, several
from pyinfer.runtime.errors import InputError, Location, did_you_mean

SOURCES = ("knowledge", "start", "confidence", "readouts", "drugs")
SETTINGS = {key: kind for key, kind in get_type_hints(StudyOptions).items() if key not in SOURCES}
COMMON_KEYS = {"format", "title", "network", "evidence", "start", "confidence", *SETTINGS}
STUDY_FORMAT = 1


@dataclass(frozen=True)
class Document:
    """The keys of a study file. boolmore's JSON is given the keys of our TOML."""

    keys: Mapping[str, Any] = field(default_factory=dict)
    source: str = "<study>"
    folder: Path = Path()  # paths in it are relative to this
    text: str = ""

    def where(self, *keys: str) -> Location:
        """The line of a nested key or value, as near as a search of the text can tell."""
        position = -1
        for key in keys:
            if match := re.compile(rf"(?<![\w-]){re.escape(key)}(?![\w-])").search(self.text, position + 1):
                position = match.start()
        return Location(self.source, self.text.count("\n", 0, position) + 1 if position >= 0 else 0)

    def path(self, key: str, value: object) -> Path:
        if not isinstance(value, str | PathLike):
            raise InputError(f"expected a file name for {key}, got {value!r}", self.where(key))
        return self.folder / value

    def refuse_other_keys(self, own: Sequence[str], unfit: Collection[str] = ()) -> None:
        """The `unfit` keys are not offered; their reader refuses them in words of its own."""
        known = sorted(COMMON_KEYS.union(own).difference(unfit))
        for key in self.keys:
            if key not in known and key not in unfit:
                raise InputError(
                    f"unknown key {key!r}{did_you_mean(key, known)}; use {', '.join(known)}", self.where(key)
                )


@dataclass(frozen=True)
class Problem:
    network: Source | None  # a Path if it is a file, as are the evidence and the SOURCES among the options
    evidence: tuple[Source, ...]
    options: StudyOptions  # the study file's, overridden by the caller's
    document: Document
    scoring: bool = False  # `network` is a model to judge: a mechanism it breaks is a violation, not an error


def resolve(source: Source, evidence: Source | Sequence[Source] | None, options: StudyOptions) -> Problem:
    tables = [_as_path(table) for table in ([] if evidence is None else several(evidence))]
    network: Source | None = _as_path(source)
    if document := read_document(network):
        if "knowledge" in options:
            raise InputError(
                "--knowledge goes with NETWORK EVIDENCE; put the mechanisms in this study", document.source
            )
        network = document.path("network", document.keys["network"]) if "network" in document.keys else None
        listed = document.keys.get("evidence", [])
        tables = tables or [
            document.path("evidence", name) for name in (listed if isinstance(listed, list) else [listed])
        ]
    elif "knowledge" in options:
        knowledge = options["knowledge"]
        document = Document(knowledge) if isinstance(knowledge, Mapping) else read_document(_as_path(knowledge))
        if not document:
            raise InputError("expected a study (.toml, or boolmore's .json) as the knowledge", str(knowledge))
    document = document or Document()
    merged: dict[str, Any] = {key: value for key, value in document.keys.items() if key in SETTINGS}
    for key, value in merged.items():
        _check_setting(key, value, document.where(key))
    for key in SOURCES[1:]:
        if key in document.keys and not (key == "readouts" and isinstance(document.keys[key], Mapping)):
            merged[key] = document.path(key, document.keys[key])
    for key, value in options.items():
        if key in SETTINGS:
            _check_setting(key, value, None)
        merged[key] = value if key in SETTINGS else _as_path(cast(Source, value))
    return Problem(network, tuple(tables), cast(StudyOptions, merged), document)


def read_document(source: Source | None) -> Document | None:
    """The study in a file, or None if the source is something else, such as a model."""
    if not isinstance(source, Path) or source.suffix.lower() not in (".toml", ".json"):
        return None
    text = read_text(source)
    try:
        keys = tomllib.loads(text) if source.suffix.lower() == ".toml" else json.loads(text, object_pairs_hook=_once)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", Location(str(source), error.lineno)) from None
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(f"cannot parse: {error}", Location(str(source), int(line[1]) if line else 0)) from None
    if source.suffix.lower() == ".toml":
        document = Document(keys, str(source), source.parent, text)
        if keys.get("format", STUDY_FORMAT) != STUDY_FORMAT:
            raise InputError(
                f"this release reads study format {STUDY_FORMAT}; upgrade pyinfer", document.where("format")
            )
        return document
    if not isinstance(keys, dict) or not keys.keys() & {"base", "data", "constraints", "edge_pool", "default_sources"}:
        return None
    # boolmore's `parameters` tune its own search, and mean nothing to ours.
    renamed = {"base": "network", "data": "evidence", "default_sources": "resting"}
    keys = {renamed.get(key, key): value for key, value in keys.items() if key != "parameters"}
    if isinstance(keys.get("constraints"), dict):
        keys |= keys.pop("constraints")
    return Document(keys, str(source), Path(), text)


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON lets a repeated key replace the earlier one."""
    keys: dict[str, Any] = {}
    for key, value in pairs:
        if keys.setdefault(key, value) not in (value,):
            raise ValueError(f"the key {key!r} is given twice; join its values")
    return keys


def _as_path(source: Source) -> Source:
    return Path(source) if isinstance(source, str | PathLike) else source


def _check_setting(key: str, value: object, where: Location | None) -> None:
    kind = SETTINGS[key]
    if key == "time_point":
        if value != "all" and not isinstance(value, int | float):
            raise InputError(f'{key} must be a number or "all", got {value!r}', where)
    elif choices := get_args(kind):
        if value not in choices:
            raise InputError(f"{key} must be one of {', '.join(choices)}, got {value!r}", where)
    elif not isinstance(value, kind):
        expected = {bool: "true or false", int: "a whole number"}.get(kind, "text")
        raise InputError(f"{key} must be {expected}, got {value!r}", where)
