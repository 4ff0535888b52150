"""Tables as people save them: any usual separator or xlsx, with titles, blank rows and stray spaces."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pyinfer.formats.text import read_text
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, Location

HEADER_SEARCH_ROWS = 30


class Row(NamedTuple):
    where: Location
    cells: list[str]  # stripped, and at least as many as the header has


def fold(title: str) -> str:
    """A column title without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", title.casefold())


@dataclass(frozen=True)
class Table:
    header: Row
    rows: list[Row]

    def columns(self, titles: Mapping[str, Sequence[str]]) -> dict[str, int]:
        """The position of each column that is present; `titles` gives its accepted titles, folded."""
        found = {}
        for name, accepted in titles.items():
            matches = [i for i, title in enumerate(self.header.cells) if fold(title) in accepted]
            if len(matches) > 1:
                both = " and ".join(repr(self.header.cells[i]) for i in matches)
                raise InputError(f"columns {both} both give the {name}; keep one", self.header.where)
            if matches:
                found[name] = matches[0]
        return found


def find_table(source: Source, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table below the first row that `is_header` accepts, or None if there is no such row."""
    path = Path(source)  # type: ignore[arg-type]
    text = read_text(path)
    for separator in "\t,;":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        rows = (Row(Location(str(path), reader.line_num), [cell.strip() for cell in cells]) for cells in reader)  # noqa: B023
        filled = (row for row in rows if any(row.cells))
        for _, header in zip(range(HEADER_SEARCH_ROWS), filled):
            if is_header(header.cells):
                width = len(header.cells)
                return Table(header, [Row(row.where, row.cells + [""] * (width - len(row.cells))) for row in filled])
    return None


def parse_number(text: str, what: str, where: Location) -> float:
    """A finite number, with a decimal point or comma."""
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", text):
        raise InputError(f"expected a number as {what}, got {text!r}", where)
    return float(text.replace(",", "."))


def format_tsv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A TSV text in which a spreadsheet takes no cell for a formula."""
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return stream.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and len(cell) > 1 and cell.lstrip()[:1] in set("=+-@") else cell
