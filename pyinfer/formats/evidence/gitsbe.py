"""Gitsbe's training data: blocks of ``Condition``, ``Response`` and ``Weight``."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

from pyinfer.evidence.outcomes import Experiment, Outcome
from pyinfer.evidence.readouts import Level, Reading
from pyinfer.evidence.steady_states import SteadyState
from pyinfer.formats.evidence.cells import Rows
from pyinfer.formats.evidence.conditions import parse_condition
from pyinfer.formats.evidence.drugs import find_drug
from pyinfer.formats.evidence.outcomes import parse_outcome
from pyinfer.formats.names import Names
from pyinfer.formats.readouts import GLOBAL_OUTPUT
from pyinfer.formats.table import loose_rows, parse_number, source_name
from pyinfer.formats.text import excerpt, read_text
from pyinfer.model.evidence import Condition, Observation
from pyinfer.model.options import Source
from pyinfer.model.readouts import Drugs
from pyinfer.runtime.errors import InputError, Location, listing, notice

SAMPLE = 20_000  # characters in which the first block must start
_OPENING = re.compile(r"""(?im)^[ \t"]*condition[ \t",;:]*$""")
_RESPONDING = re.compile(r"""(?im)^[ \t"]*response[ \t",;:]*$""")
_DRUGS = re.compile(r"drug\(([^()+]+)(?:\+([^()+]+))?\)(?:<(min|product)\(drug\(([^()]+)\),?drug\(([^()]+)\)\))?", re.I)
Line = tuple[Location, str]


def split_training(sources: Sequence[Source], names: Names, drugs: Drugs) -> tuple[list[Source], list[Rows]]:
    """The sources that are tables, and the rows of those that are Gitsbe's."""
    tables, known = [], list[Rows]()
    for source in sources:
        if _is_training(source):
            blocks = enumerate(_blocks(source), 1)
            known.append((source_name(source), [r for n, block in blocks for r in _rows(str(n), *block, names, drugs)]))
        else:
            tables.append(source)
    return tables, known


def _is_training(source: Source) -> bool:
    if isinstance(source, str | PathLike):
        with suppress(InputError):  # the reader of tables reports this
            text = read_text(Path(source))[:SAMPLE]
            return bool(_OPENING.search(text) and _RESPONDING.search(text))
    return False


def _blocks(source: Source) -> Iterator[tuple[Line, Line, float]]:
    """Lines above the first block are a title, and a block without a weight has 1."""
    blocks: list[list[Line]] = []
    for where, cells in loose_rows(source, lambda _: False)[0]:
        if _OPENING.fullmatch(text := " ".join(filter(None, cells))):
            blocks.append([])
        if blocks:
            blocks[-1].append((where, text))
        elif re.match(r"(?i)response$|weight\s*:", text):
            raise InputError(f"expected 'Condition' before {excerpt(text)}", where)
    for block in blocks:
        if len(block) < 4 or not _RESPONDING.fullmatch(block[2][1]):
            raise InputError("expected the lines 'Condition', its clamps or -, 'Response' and its values", block[0][0])
        weight = 1.0
        for position, (where, text) in enumerate(block[4:]):
            if position or not (match := re.fullmatch(r"(?i)weight[\s:]+(.*)", text)):
                raise InputError(f"expected {'' if position else 'Weight:1 or '}Condition, got {excerpt(text)}", where)
            if (weight := parse_number(match[1], "the weight", where)) < 0:
                raise InputError(f"a weight is 0 or more, got {weight:g}", where)
        yield block[1], block[3], weight


def _conditions(line: Line, names: Names, drugs: Drugs) -> tuple[list[Condition], str]:
    """One condition; or a pair of drugs and its halves, with "min" or "product"."""
    where, text = line
    if not text.lower().startswith("drug("):
        return [parse_condition([text.replace(":", "=")], names, where)], ""
    match = _DRUGS.fullmatch(re.sub(r"\s*([()<+,])\s*", r"\1", text))
    if not match or (match[3] and {match[1], match[2]} != {match[4], match[5]}):
        forms = "Drug(A), or Drug(A+B) < min(Drug(A),Drug(B)), or the same with product"
        raise InputError(f"expected {forms}, got {excerpt(text)}", where)
    if not drugs:
        raise InputError("the condition names a drug; give the panel with --drugs", where)
    given = [drugs[find_drug(name, drugs, where)] for name in match.group(1, 2) if name]
    if len(dict(whole := frozenset().union(*given))) < len(whole):
        raise InputError("one drug inhibits a node that the other activates; delete the block", where)
    return ([whole, *given], match[3].lower()) if match[3] else ([whole], "")


def _responses(line: Line, names: Names) -> dict[str, str]:
    """As in Gitsbe, a name that the network lacks is skipped."""
    where, values, lacking = line[0], dict[str, str](), []
    for piece in re.sub(r"\s*:\s*", ":", line[1]).split():
        name, _, value = piece.rpartition(":")
        if not name:
            raise InputError(f"expected a response such as A:1 or {GLOBAL_OUTPUT}:0.5, got {excerpt(piece)}", where)
        if not (readout := names.readout(name)) and name.lower() == GLOBAL_OUTPUT and name not in names:
            raise InputError(f"{GLOBAL_OUTPUT} is not defined; give its weights with --readouts modeloutputs", where)
        if not readout and name not in names:
            lacking.append(name)
        elif values.setdefault(readout.name if readout else names.node(name, where), value) != value:
            raise InputError(f"{name} has two values; keep one", where)
    if not values:
        raise InputError(f"the response names no node of the network: {listing(lacking)}", where)
    if lacking:
        notice(f"{where}: not in the network, and skipped: {listing(lacking, 40)}")
    return values


def _rows(label: str, given: Line, response: Line, weight: float, names: Names, drugs: Drugs) -> Iterator[Observation]:
    """Several nodes at 0 or 1 are a steady state. Any other response is a row for each value, sharing the weight."""
    (conditions, rule), values, where = _conditions(given, names, drugs), _responses(response, names), response[0]
    if rule:
        (name, text), *more = values.items()
        if more or name not in names.readouts or abs(excess := parse_number(text, "the excess", where)) > 1:
            raise InputError(f"expected a pair's excess from -1 to 1, such as {GLOBAL_OUTPUT}:-0.2", where)
        levels = tuple(Level(condition, names.readouts[name]) for condition in conditions)
        seen = Outcome(excess, excess, f"{'an HSA' if rule == 'min' else 'a Bliss'} excess of {excess:g}", True)
        yield Reading(label, levels, seen, "hsa" if rule == "min" else "bliss", weight=weight, where=where)
        return
    outcomes = {name: parse_outcome(text, where) for name, text in values.items()}
    bits = {
        name: int(o.low) for name, o in outcomes.items() if o[:2] in ((0, 0), (1, 1)) and name not in names.readouts
    }
    if len(bits) == len(outcomes) > 1:
        yield SteadyState(label, frozenset(bits.items()), conditions[0], weight, where)
        return
    for name, outcome in outcomes.items():
        own = f"{label}:{name}" if len(outcomes) > 1 else label
        yield Experiment(own, conditions[0], name, outcome, weight / len(outcomes), where=where, flat=True)
