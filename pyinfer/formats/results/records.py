"""The JSON files of a result folder. Each has its claims twice: as sentences, and as data."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from pyinfer.formats.text import read_bytes
from pyinfer.model.findings import Claim, Status
from pyinfer.model.network import Edge
from pyinfer.runtime.files import check_format, reading

T = TypeVar("T")
FORMAT, TYPED_CLAIMS = 1, "typed_claims"


class _StoredClaim(msgspec.Struct):
    status: Status
    text: str
    scope: int | None = None


def plain(value: object) -> Any:
    """As JSON values: a claim becomes its sentence, and numpy's numbers Python's."""
    return msgspec.to_builtins(value, enc_hook=lambda item: str(item) if isinstance(item, str) else item.item())


def format_record(fields: Mapping[str, Any]) -> str:
    typed = [vars(claim) for claim in fields["claims"]]
    content = msgspec.json.encode(plain({"format": FORMAT, **fields, TYPED_CLAIMS: typed}))
    return msgspec.json.format(content, indent=0).decode() + "\n"


def read_record(path: Path) -> dict[str, Any]:
    """The fields of a file as this release would have written them."""
    with reading(path, "expected a result of pyinfer, so run the command that wrote it again"):
        fields = msgspec.json.decode(read_bytes(path).removeprefix(BOM_UTF8), type=dict[str, Any])
        check_format(fields["format"], FORMAT, path)
        if TYPED_CLAIMS not in fields:
            _migrate(fields)
    return fields


def decode(fields: Mapping[str, Any], kind: type[T]) -> T:
    def claim(_: type, stored: object) -> Claim:
        return Claim(*msgspec.structs.astuple(msgspec.convert(stored, _StoredClaim)))

    return msgspec.convert({**fields, "claims": fields[TYPED_CLAIMS]}, kind, dec_hook=claim)


def _migrate(fields: dict[str, Any]) -> None:
    """Add what release 0.1.0 said only in words. Its wording can no longer change, so here alone it is read."""
    fields[TYPED_CLAIMS] = list(map(_typed, msgspec.convert(fields["claims"], list[str])))
    details, metrics = fields.get("details", {}), fields.get("after") or {}
    chosen = set(details.get("added", ()))
    added = _edges_of(chosen) - _edges_of(set(metrics.get("interactions", ())) - chosen)
    added |= {Edge(**edge) for trace in details.get("traces", [])[:1] for edge in trace["edges_added"]}
    pruned = (re.split(r" (->|-\|) ", text, maxsplit=1) for text in details.get("pruned", ()))
    fields.update(added=sorted(added), pruned=[(a, b, 1 if arrow == "->" else -1) for a, arrow, b in pruned])
    for score in filter(None, (fields.get("before"), fields.get("after"))):
        for row in score["rows"]:
            row["kind"] = {"multilevel": "levels", "trajectories": "trajectories"}.get(fields["kind"], "outcomes")
            differs = row["kind"] == "trajectories" and row["note"].endswith("the cycles differ")
            row["met"] = row["agreement"] == 1 and not differs
            if row["node"] == "(steady state)":
                seen, reached = _state(row["observed"]), _state(row["predicted"])
                row.update(kind="steady_states", values=[(node, seen[node], reached.get(node)) for node in seen])


def _typed(sentence: str) -> _StoredClaim:
    statuses: list[Status] = ["proved", "not proved", "sampled", "undecided"]
    status: Status = next((status for status in statuses if sentence.startswith(Claim(status, ""))), "note")
    return _StoredClaim(status, sentence.removeprefix(Claim(status, "")))


def _edges_of(interactions: Iterable[str]) -> set[Edge]:
    """
    >>> sorted(map(str, _edges_of(["PTC - PTC&!HH@nb"])))
    ['HH -> PTC', 'PTC -| PTC']
    """
    return {
        Edge(factor.removeprefix("!").removesuffix("@nb"), target, 1 if (sign == "+") != factor.startswith("!") else -1)
        for target, sign, term in (text.split(" ", 2) for text in interactions)
        for factor in term.split("&")
    }


def _state(text: str) -> dict[str, int]:
    """
    >>> _state("A=0, B=1"), _state("none")
    ({'A': 0, 'B': 1}, {})
    """
    return {part[:-2]: int(part[-1]) for part in text.split(", ") if part.endswith(("=0", "=1"))}
