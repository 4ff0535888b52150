"""Tables of edges, as databases export them and as people keep them. Titles help, but the cells decide."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from pyinfer.formats.models.graphs import COLUMNS, UNSIGNED, Influence, is_edge_header, read_sign, sign_word
from pyinfer.formats.table import MISSING, NUMBER, Row, Table, find_table, fold, parse_number
from pyinfer.formats.text import File, excerpt
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Location, listing, notice

FLAGS = ("isdirected", "isstimulation", "isinhibition", "consensusstimulation", "consensusinhibition")
_OTHERS = {
    "definite": ("definite",),
    "references": ("references", "pmid"),
    "reference count": ("nreferences",),
    **{flag: (flag,) for flag in FLAGS},
}
_HINTS = (
    re.compile(r"source|regulat(or|ing)|^tf|transcriptionfactor|upstream|^from|parent|effector|kinase|enzyme"),
    re.compile(r"target|regulated|downstream|^to|child|substrate"),
)
YES, NO = {"y", "yes", "1", "true", "t", "x"}, {"n", "no", "0", "false", "f", *MISSING}
SAMPLE = 5000  # rows by which columns are judged


def read_edges(source: Source | File, guess: bool = True) -> list[Influence] | None:
    """None if this is no table of edges. Without `guess`, only one whose ends have known titles counts."""
    if table := find_table(source, is_edge_header):
        table, headed = table.uncommented(), True
        ends = [_titled(table, end) for end in ("source", "target")]
        if len({fold(table.header.cells[i]).endswith("genesymbol") for i in ends}) > 1:
            raise InputError("gives gene symbols for only one end of its interactions; export both", table.header.where)
    elif guess and (found := _untitled(source)):
        (table, headed), ends = found, []
    else:
        return None
    columns = table.columns(_OTHERS, labels=_OTHERS) if headed else {}
    if not {"isstimulation", "isinhibition"} <= columns.keys():
        columns["sign"] = _sign_column(table, [*ends, *columns.values()], headed)
    # Behind the target, `source` is more often the database that a row came from.
    if guessed := not ends or (ends[0] > ends[1] and not _shared(table, *ends)):
        ends = _ends(table, list(columns.values()), headed)
    columns |= dict(zip(("source", "target"), ends))
    titles = [repr(title) if title and headed else f"column {i}" for i, title in enumerate(table.header.cells, 1)]
    if guessed or ("sign" in columns and fold(titles[columns["sign"]]) not in COLUMNS["sign"]):
        taken = (f"{titles[columns[role]]} as the {role}" for role in ("source", "target", "sign") if role in columns)
        notice(f"{table.header.where}: took {', '.join(taken)}; if that is wrong, title them source, target and sign")
    if headed:
        table.tell_unused(columns.values())
    table.refuse_spoilt({role: columns[role] for role in ("source", "target", "sign") if role in columns})
    return list(_influences(table, columns))


def _titled(table: Table, end: str) -> int:
    """Beside gene symbols, `source` and `target` hold accession numbers; so the first title in the list counts."""
    present = set(map(fold, table.header.cells))
    return table.columns({end: [next(title for title in COLUMNS[end] if title in present)]}, labels=[end])[end]


def _untitled(source: Source | File) -> tuple[Table, bool] | None:
    """A table with a column of signs, and whether it has a header."""
    seen: list[list[str]] = []
    find_table(source, lambda cells: bool(seen.append(cells)))  # type: ignore[func-returns-value]
    rows = [cells for cells in seen if sum(map(bool, cells)) > 2 and not cells[0].startswith("#")]
    for column in range(max(map(len, rows), default=0)):
        texts = [cells[column] if column < len(cells) else "" for cells in rows]
        first = next((i for i, text in enumerate(texts) if read_sign(text)), None)
        if first is None or not _mostly_signs(texts[first:]):
            continue
        others = [[cell for i, cell in enumerate(cells) if i != column] for cells in rows[first:]]
        if 2 * sum(sum(map(_is_name, cells)) > 1 for cells in others) <= len(others):
            continue
        names = {cell for cells in others for cell in cells if _is_name(cell)}
        above = [c for c, text in zip(rows[:first], texts) if sign_word(text) not in UNSIGNED and names.isdisjoint(c)]
        if table := find_table(source, (above[-1] if above else rows[0]).__eq__):
            table = Table(table.header, [table.header] * (not above) + table.rows)
            if column < len(table.header.cells) and _convincing([row.cells[column] for row in _sample(table)]):
                return table.uncommented(), bool(above)
    return None


def _sample(table: Table) -> list[Row]:
    return table.rows[:: len(table.rows) // SAMPLE + 1]


def _is_name(text: str) -> bool:
    return text.lower() not in MISSING and not re.fullmatch(NUMBER, text) and not re.search("[&|!=]", text)


def _mostly_signs(texts: Sequence[str]) -> bool:
    return 2 * sum(bool(read_sign(text)) or sign_word(text) in UNSIGNED for text in texts) > len(texts)


def _convincing(texts: Sequence[str]) -> bool:
    """Not if the signs are just the 1 of weights and flags, or the dash of an empty cell."""
    signs = {text for text in texts if read_sign(text)}
    return _mostly_signs(texts) and not signs <= {"1", "1.0"} and signs != {"-"}


def _sign_column(table: Table, taken: Sequence[int], headed: bool) -> int:
    header = table.header
    texts = {i: [row.cells[i] for row in _sample(table)] for i in range(len(header.cells)) if i not in taken}
    titled = [i for title in COLUMNS["sign"] for i in texts if headed and fold(header.cells[i]) == title]
    found = [i for i in titled if any(read_sign(text) or _is_negative(text) for text in texts[i])]
    found = found or [i for i in texts if _convincing(texts[i])]
    for other in found[1:]:
        pairs = zip(map(read_sign, texts[found[0]]), map(read_sign, texts[other]))
        if any(a and b and a != b for a, b in pairs):
            both = " and ".join(repr(header.cells[i]) if headed else str(i + 1) for i in (found[0], other))
            raise InputError(f"columns {both} both give signs, and disagree; keep one", header.where)
    if found:
        return max(found, key=lambda i: sum(bool(read_sign(text)) for text in texts[i]))
    if blank := [i for i in titled if fold(header.cells[i]) == "sign" or {*map(sign_word, texts[i])} <= UNSIGNED]:
        return blank[0]
    message = "the edge list has no column 'sign', and none that holds signs; add one, with +, - or ? for either"
    raise InputError(message, header.where)


def _is_negative(text: str) -> bool:
    return bool(re.fullmatch(NUMBER, text)) and float(text.replace(",", ".")) < 0


def _shared(table: Table, a: int, b: int) -> int:
    """How many names stand in both columns, as regulators that are targets too do."""
    pairs = [(row.cells[a], row.cells[b]) for row in _sample(table)]
    alike = sum(one == other for one, other in pairs)  # as two columns of types are
    return 0 if 2 * alike > len(pairs) else len({one for one, _ in pairs} & {other for _, other in pairs} - {""})


def _ends(table: Table, taken: Sequence[int], headed: bool) -> list[int]:
    header, rows = table.header, _sample(table)
    free = (i for i in range(len(header.cells)) if i not in taken)
    named = [i for i in free if 2 * sum(_is_name(row.cells[i]) for row in rows) > len(rows)][:20]
    titles = {i: fold(header.cells[i]) * headed for i in named}

    def merit(pair: tuple[int, ...]) -> tuple[int, int, bool]:
        hints = sum(bool(hint.search(titles[i])) for i, hint in zip(pair, _HINTS))
        return _shared(table, *pair), hints, pair[0] < pair[1]

    best = max(permutations(named, 2), key=merit, default=None)
    if best is None or ((len(named) > 2 or best[0] > best[1]) and merit(best)[:2] < (0, 2)):
        found = f"cannot tell which of {listing(repr(header.cells[i]) for i in named)}" if best else "found none that"
        raise InputError(
            f"one column holds signs, but {found} are the ends; title them source and target", header.where
        )
    return list(best)


def _influences(table: Table, columns: Mapping[str, int]) -> Iterator[Influence]:
    texts = {row.cells[columns["sign"]] for row in table.rows} if "sign" in columns else set()
    weighted = any(map(_is_negative, texts))
    for where, cells in table.rows:
        row = {role: cells[i] for role, i in columns.items()}
        sign = _sign(row["sign"], weighted, where) if "sign" in row else _flagged(row, where)
        # OmniPath writes each reference as DATABASE:PMID.
        papers = {text.rpartition(":")[2].strip() for text in re.split(r"[;,|]", row.get("references", ""))}
        count = row.get("reference count", "")
        yield Influence(
            "" if row["source"] == "#N/A" else row["source"],
            sign,
            "" if row["target"] == "#N/A" else row["target"],
            where,
            flag(row.get("definite", "").removesuffix(".0"), "definite", where, "yes, no or a blank"),
            flag(row.get("isdirected", "y"), "is_directed", where),
            frozenset(paper for paper in papers if paper.lower() not in MISSING),
            0 if count.lower() in MISSING else int(parse_number(count, "n_references", where)),
        )


def _sign(text: str, weighted: bool, where: Location) -> str:
    """Any number has its own sign in a column with negative ones; without, 0 may as well mean inhibition."""
    if read_sign(text) or not re.search(r"\d", text):
        return text
    if not (weighted and re.fullmatch(NUMBER, text)):
        raise InputError(f"expected a sign, got {excerpt(text)}; write -1 for inhibition, or ? for either", where)
    return "-1" if _is_negative(text) else "1" if float(text.replace(",", ".")) else "?"


def _flagged(row: Mapping[str, str], where: Location) -> str:
    up, down, agreed_up, agreed_down = (flag(row.get(name, "y"), name, where) for name in FLAGS[1:])
    if up and down and agreed_up != agreed_down:
        up, down = agreed_up, agreed_down
    return "+" * up + "-" * down


def flag(text: str, column: str, where: Location, wanted: str = "Y or N (or 1 or 0)") -> bool:
    if text.lower() not in YES | NO:
        raise InputError(f"expected {wanted} under {column!r}, got {excerpt(text)}", where)
    return text.lower() in YES
