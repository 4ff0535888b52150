"""Tables as people save them: any usual separator or xlsx, with titles, blank rows and stray spaces."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from pyinfer.formats.text import MAX_BYTES, decode, excerpt, read_bytes
from pyinfer.model.options import Source
from pyinfer.runtime.errors import InputError, LimitError, Location, listing, notice

HEADER_SEARCH_ROWS = 30
MAX_CELLS = 50_000_000
MISSING = frozenset(("", "*", "-", "?", "na", "n/a", "#n/a", "nan", "nd"))  # in lower case
NUMBER = r"[-+]?(?:\d{1,20}(?:[.,]\d+)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?"


class Row(NamedTuple):
    where: Location
    cells: list[str]  # stripped, and as many as the header has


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

    def uncommented(self) -> "Table":
        """Without the rows that a # in front switches off; if all have one, it is part of their IDs."""
        kept = [row for row in self.rows if not row.cells[0].startswith("#") or row.cells[0].lower() in MISSING]
        if len(kept) in (0, len(self.rows)):
            return self
        lines = sorted({row.where.line for row in self.rows} - {row.where.line for row in kept})
        notice(f"{self.header.where.source}: skipped the rows that start with #, on lines {listing(lines)}")
        return Table(self.header, kept)


def source_name(source: Source) -> str:
    return str(source) if isinstance(source, str | PathLike) else "<table>"


def find_table(source: Source, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table below the first row that `is_header` accepts, or None if there is no such row.

    `source` is a text file, a workbook, a pandas table, or a dict of rows by name.
    """
    if not isinstance(source, str | PathLike):
        return _below_header(_object_rows(source), is_header)
    name, content = str(source), read_bytes(Path(source))
    if content.startswith(b"PK\3\4"):
        tables = [table for sheet in _sheets(content, name) if (table := _below_header(sheet, is_header))]
        if len(tables) > 1:
            sheets = listing(table.header.where.source for table in tables)
            raise InputError(f"several sheets hold such a table ({sheets}); save each as a file of its own", name)
        return tables[0] if tables else None
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old Excel workbook; save it as .xlsx or .csv", name)
    text = decode(content, name)
    declared = re.match(r'"?sep=(.)"?[\t,;]*\n', text, re.IGNORECASE)
    for separator in declared[1] if declared else "\t,;":
        if table := _below_header(_text_rows(text, separator, name), is_header):
            return table
    return None


def _below_header(rows: Iterable[Row], is_header: Callable[[list[str]], bool]) -> Table | None:
    filled = (row for row in rows if any(row.cells))
    header = next((row for row in islice(filled, HEADER_SEARCH_ROWS) if is_header(row.cells)), None)
    if header is None:
        return None
    width = len(header.cells)
    body: list[Row] = []
    for where, cells in filled:
        if (cells[0].startswith("#") and not any(cells[1:])) or cells == header.cells:
            continue  # a comment, or the header again where two files were joined
        if surplus := next(filter(None, cells[width:]), None):
            raise InputError(
                f"{excerpt(surplus)} lies past the last of the {width} columns; "
                "put quotes around a cell that holds the separator, or give the column a title",
                where,
            )
        if width * len(body) > MAX_CELLS:
            raise LimitError(f"the table has more than {MAX_CELLS:,} cells", where)
        body.append(Row(where, cells[:width] + [""] * (width - len(cells))))
    return Table(header, body)


def _text_rows(text: str, separator: str, name: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and any(_swallowed_row(cell, separator, len(cells)) for cell in cells):
                raise InputError(
                    "a quote opens here and runs over later rows; close or remove it", Location(name, line)
                )
            yield Row(Location(name, line), [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        # One huge cell may only mean that this is not the separator.
        if separator in text:
            raise InputError(f"cannot read this row ({error}); check its quotes", Location(name, line)) from None


def _swallowed_row(cell: str, separator: str, width: int) -> bool:
    """Whether a cell of several lines holds a whole row, as after a stray quote."""
    return any(line.count(separator) >= max(width - 1, 2) for line in cell.split("\n")[1:])


def _sheets(content: bytes, name: str) -> list[list[Row]]:
    import zipfile

    import openpyxl

    sheets, cells = [], 0
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > 2 * MAX_BYTES:
            raise LimitError(f"unpacks to more than {2 * MAX_BYTES // 10**6} MB; save the table as .csv", name)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs write wrong ones
                label, rows = f"{name}[{sheet.title}]" if len(book.worksheets) > 1 else name, []
                for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
                    if (cells := cells + len(values) + 1) > MAX_CELLS:
                        raise LimitError(f"the workbook has more than {MAX_CELLS:,} cells", name)
                    rows.append(Row(Location(label, line), list(map(_cell_text, values))))
                sheets.append(rows)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise InputError(f"is not a readable .xlsx workbook ({error}); save it again, or as .csv", name) from None
    return sheets


def _object_rows(source: Any) -> Iterator[Row]:
    grid: list[Sequence[object]]
    if isinstance(source, Mapping) and all(isinstance(row, Mapping) for row in source.values()):
        titles = list(dict.fromkeys(title for row in source.values() for title in row))
        grid = [["", *titles], *([name, *map(row.get, titles)] for name, row in source.items())]
    elif hasattr(source, "itertuples"):
        named = source.index.name is not None or source.index.dtype.kind not in "iu"
        frame = source.astype(object).where(source.notna(), None)
        grid = [[frame.index.name] * named + list(frame.columns), *frame.itertuples(index=named, name=None)]
    else:
        raise InputError(f"expected a file, a pandas table or a dict of states, got {type(source).__name__}")
    return (Row(Location("<table>", line), list(map(_cell_text, row))) for line, row in enumerate(grid, 1))


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def parse_number(text: str, what: str, where: Location) -> float:
    """A finite number, with a decimal point or comma."""
    if not re.fullmatch(NUMBER, text.removesuffix(".")):
        raise InputError(f"expected a number as {what}, got {excerpt(text)}", where)
    return float(text.removesuffix(".").replace(",", "."))


def format_tsv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A TSV text in which a spreadsheet takes no cell for a formula."""
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return stream.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and len(cell) > 1 and cell.lstrip()[:1] in set("=+-@") else cell
