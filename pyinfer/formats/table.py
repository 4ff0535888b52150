"""Tables as people save them: any usual separator or xlsx, with titles, blank rows and stray spaces."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from pyinfer.formats.text import MAX_BYTES, File, excerpt, notice_once
from pyinfer.model.options import Frame, Source
from pyinfer.runtime.errors import InputError, LimitError, Location, listing, notice
from pyinfer.runtime.stopping import ticking

HEADER_SEARCH_ROWS = 30
MAX_CELLS = 50_000_000
MISSING = frozenset(("", "*", "-", "?", "na", "n/a", "#n/a", "nan", "nd"))  # in lower case
NUMBER = r"[-+]?(?:\d{1,20}(?:[.,]\d+)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?"
# What spreadsheets make of names such as SEPT2, in a workbook and once saved as text.
DATE = re.compile(
    r"\d{4}-\d\d-\d\d( [\d:.]+)?|\d\d?:\d\d:[\d.]+|\d\d?/\d\d?/\d{2,4}|\d\d?\.\d\d?\.\d{4}"
    r"|\d\d?[-. ]+(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(-\d+)?|(Mar|Sep|Oct|Dec)-0\d"
)
_UNCALCULATED = "<formula without a value>"
_FAILED = re.compile(rf"#(REF!|NAME\?|VALUE!|DIV/0!|NUM!|NULL!|SPILL!|CALC!)|{_UNCALCULATED}")


class _Spanned(str):
    """The value of a merged cell, in a column other than its first."""


class Row(NamedTuple):
    where: Location
    cells: list[str]  # stripped, and as many as the header has


def fold(title: str) -> str:
    """A column title without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", title.casefold())


def tell_unused_columns(where: Location | str, titles: Sequence[str]) -> None:
    if titles:
        notice(f"{where}: columns not used: {listing(titles)}")


@dataclass(frozen=True)
class Table:
    header: Row
    rows: list[Row]

    def columns(self, titles: Mapping[str, Sequence[str]], labels: Container[str] = ("ID",)) -> dict[str, int]:
        """The position of each column that is present; `titles` gives its accepted titles, folded.

        Cells that a spreadsheet has spoilt are refused, but a note may hold anything and `labels` may hold dates.
        """
        found = {}
        for name, accepted in titles.items():
            matches = [i for i, title in enumerate(self.header.cells) if fold(title) in accepted]
            if len(matches) > 1:
                both = " and ".join(repr(self.header.cells[i]) for i in matches)
                raise InputError(f"columns {both} both give the {name}; keep one", self.header.where)
            if matches:
                found[name] = matches[0]
        self.refuse_spoilt(found, labels)
        return found

    def refuse_spoilt(self, columns: Mapping[str, int], labels: Container[str] = ()) -> None:
        for name, i in columns.items():
            for where, cells in self.rows if name != "note" else ():
                if _FAILED.fullmatch(cells[i]):
                    raise InputError(f"the {name} is {cells[i]}; recalculate and save it, or type the value", where)
                if name not in labels:
                    refuse_date(cells[i], where)

    def refuse_must(self, unused: Iterable[int]) -> None:
        """A hard row that went unread would let a model break it."""
        for i in (i for i in unused if fold(self.header.cells[i]).startswith("weight")):
            if row := next((row for row in self.rows if row.cells[i].lower() == "must"), None):
                raise InputError("this kind of table has no weights, so no row can be a must; delete it", row.where)

    def tell_unused(self, used: Iterable[int]) -> None:
        titles = self.header.cells
        others = sorted(set(range(len(titles))).difference(used))
        self.refuse_must(others)
        filled = (i for i in others if any(row.cells[i] for row in self.rows))
        tell_unused_columns(self.header.where, [titles[i] or f"column {i + 1}" for i in filled])

    def uncommented(self) -> "Table":
        """Without the rows that a # in front switches off; if all have one, it is part of their IDs."""
        kept = [row for row in self.rows if not _is_comment(row.cells[0])]
        if len(kept) in (0, len(self.rows)):
            return self
        lines = sorted({row.where.line for row in self.rows} - {row.where.line for row in kept})
        notice(f"{self.header.where.source}: skipped the rows that start with #, on lines {listing(lines)}")
        return Table(self.header, kept)


def _is_comment(cell: str) -> bool:
    return cell.startswith("#") and cell.lower() not in MISSING and not _FAILED.fullmatch(cell)


def refuse_date(text: str, where: Location | str | None) -> None:
    if DATE.fullmatch(text):
        message = f"{text!r} is a date, as spreadsheets make of SEPT2 or 1/2; format the cell as text and retype it"
        raise InputError(message, where)


def source_name(source: object) -> str:
    return str(source) if isinstance(source, str | PathLike) else "<table>"


def find_table(source: Source | File, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table below the first row that `is_header` accepts, or None if there is no such row.

    `source` is a text file, a workbook, a pandas table, or a dict of rows by name.
    """
    if not isinstance(source, str | PathLike | File):
        return _below_header(_object_rows(source), is_header)
    name, content = file = source if isinstance(source, File) else File.read(Path(source))
    if _is_workbook(file):
        sheets = [sheet for sheet in _sheets(content, name) if any(any(row.cells) for row in sheet)]
        tables = [table for sheet in sheets if (table := _below_header(sheet, is_header))]
        if len(tables) > 1:
            found = listing(table.header.where.source for table in tables)
            raise InputError(f"several sheets hold such a table ({found}); save each as a file of its own", name)
        if tables and len(sheets) > 1:
            used = tables[0].header.where.source
            others = listing(label for sheet in sheets if (label := sheet[0].where.source) != used)
            notice_once(f"{used}: other sheets are not used: {others}; save any table as its own file", hash(content))
        return tables[0] if tables else None
    text = file.text
    declared = re.match(r'"?sep=(.)"?[\t,;]*\n', text, re.IGNORECASE)
    for separator in declared[1] if declared else "\t,;":
        if table := _below_header(_text_rows(text, separator, name), is_header):
            return table
    return None


def loose_rows(source: Source, is_header: Callable[[list[str]], bool]) -> tuple[list[Row], list[str]]:
    """Rows of any length but blanks and comments, below the header if there is one. A comment may be the header."""
    rows: Iterable[Row]
    if not isinstance(source, str | PathLike):
        rows = _object_rows(source)
    elif _is_workbook(file := File.read(Path(source))):
        rows = (row for sheet in _sheets(file.content, file.name) for row in sheet)
    else:
        text = re.sub(r'(?i)\A"?sep=."?[\t,;]*\n', "\n", file.text)
        lines = [line for line in text.split("\n") if not line.startswith("#")]
        rows = _text_rows(text, max("\t;,", key=lambda mark: sum(mark in line for line in lines)), file.name)
    filled = [Row(at, cells[: max(i for i, c in enumerate(cells) if c) + 1]) for at, cells in rows if any(cells)]
    titles: list[str] = []
    for at, (where, cells) in enumerate(filled[:HEADER_SEARCH_ROWS]):
        full = [row.where.line for row in filled[:at] if len(row.cells) > 1 and not _is_comment(row.cells[0])]
        if is_header(cells) and not (_is_comment(cells[0]) and (full or len(cells) == 1)):
            if full:
                notice(f"{where}: rows above this header are not used: lines {listing(full)}")
            filled, titles = filled[at:], cells
            break
    return [row for row in filled if row.cells != titles and not _is_comment(row.cells[0])], titles


def _is_workbook(file: File) -> bool:
    if file.content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old Excel workbook; save it as .xlsx or .csv", file.name)
    return file.content.startswith(b"PK\3\4")


def _below_header(rows: Iterable[Row], is_header: Callable[[list[str]], bool]) -> Table | None:
    filled = (row for row in ticking(rows) if any(row.cells))
    above: list[Row] = []
    for row in filled:
        header = Row(row.where, ["" if isinstance(cell, _Spanned) else cell for cell in row.cells])
        if len(above) == HEADER_SEARCH_ROWS:
            return None
        if is_header(header.cells):
            break
        above.append(header)
    else:
        return None
    width, titled = len(header.cells), sum(map(bool, header.cells))
    if full := [at.line for at, cells in above if sum(map(bool, cells)) >= max(titled, 2) and cells[0][:1] != "#"]:
        notice_once(f"{header.where}: rows above this header are not used: lines {listing(full)}", hash(str(above)))
    body: list[Row] = []
    for where, cells in filled:
        if _Spanned in map(type, cells):
            cells = ["" if type(c) is _Spanned and not any(header.cells[i : i + 1]) else c for i, c in enumerate(cells)]
        if (_is_comment(cells[0]) and not any(cells[1:])) or cells == header.cells:
            continue  # a comment, or the header again where two files were joined
        if surplus := next(filter(None, cells[width:]), None):
            advice = "put quotes around a cell that holds the separator, or give the column a title"
            if not body and len(cells) == width + 1:
                advice += ". If the rows begin with names that have no title, as R writes them, use col.names=NA"
            raise InputError(f"{excerpt(surplus)} lies past the last of the {width} columns; {advice}", where)
        if width * len(body) > MAX_CELLS:
            raise LimitError(f"the table has more than {MAX_CELLS:,} cells", where)
        body.append(Row(where, cells[:width] + [""] * (width - len(cells))))
    return Table(header, body)


def _text_rows(text: str, separator: str, name: str) -> Iterator[Row]:
    text = re.sub(r'(?m)^#.*".*', lambda row: row[0].replace('"', "") if row[0].count('"') % 2 else row[0], text)
    lines = [f"{line}\n" for line in text.split("\n")]
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            unclosed = line <= len(lines) < reader.line_num
            if unclosed or (reader.line_num > line and _swallows(lines[line - 1 : reader.line_num], cells, separator)):
                message = "a quote opens here and runs past the end of the row; close or remove it"
                raise InputError(message, Location(name, line))
            yield Row(Location(name, line), [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        # One huge cell may only mean that this is not the separator.
        if separator in text:
            raise InputError(f"cannot read this row ({error}); check its quotes", Location(name, line)) from None


def _swallows(lines: list[str], cells: list[str], separator: str) -> bool:
    """Whether the lines that were read as one row are rows of their own, joined by stray quotes."""
    whole = sum(line.count(separator) >= max(len(cells) - 1, 1) for line in lines)
    return any("\n" in cell and separator in cell for cell in cells) and (whole > 1 or separator == "\t")


def _sheets(content: bytes, name: str) -> list[list[Row]]:
    import zipfile

    import openpyxl
    from openpyxl.utils import range_boundaries

    sheets, cells = [], 0
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(part.file_size for part in archive.infolist()) > 2 * MAX_BYTES:
            raise LimitError(f"unpacks to more than {2 * MAX_BYTES // 10**6} MB; save the table as .csv", name)
        # Programs that cannot calculate store 0 for each formula, and ask the next one to do it.
        settings = b"".join(archive.read(part) for part in archive.namelist() if part.endswith("workbook.xml"))
        placeholders = (None, 0) if re.search(rb'fullCalcOnLoad="(1|true)"', settings) else (None,)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            books = [openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=v) for v in (True, False)]
            sheet: Any
            for sheet, typed in zip(books[0].worksheets, books[1].worksheets):
                sheet.reset_dimensions()  # some programs write wrong ones
                typed.reset_dimensions()
                label, rows = f"{name}[{sheet.title}]" if len(books[0].worksheets) > 1 else name, []
                for line, (values, formulas) in enumerate(zip(sheet.iter_rows(), typed.iter_rows()), 1):
                    if (cells := cells + len(values) + 1) > MAX_CELLS:
                        raise LimitError(f"the workbook has more than {MAX_CELLS:,} cells", name)
                    texts = [
                        _UNCALCULATED
                        if formula.data_type == "f" and cell.data_type == "n" and cell.value in placeholders
                        else _cell_text(cell.value)
                        for cell, formula in zip(values, formulas)
                    ]
                    rows.append(Row(Location(label, line), texts))
                # Only the read-only mode keeps within the limits, and it does not list merged cells.
                merged = re.findall(rb"<(?:\w+:)?mergeCell\s+ref=.([A-Z\d:]+)", archive.read(sheet._worksheet_path))
                _unmerge(rows, (range_boundaries(area.decode()) for area in merged))
                sheets.append(rows)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise InputError(f"is not a readable .xlsx workbook ({error}); save it again, or as .csv", name) from None
    return sheets


def _unmerge(rows: list[Row], areas: Iterable[Any]) -> None:
    """A merged cell holds in all that it covers, but makes no row of an otherwise blank one."""
    width = max((len(row.cells) for row in rows), default=0)
    for left, top, right, bottom in areas:
        covered, right = [row.cells for row in rows[top - 1 : bottom]], min(right, width)
        if covered and (value := "".join(covered[0][left - 1 : left])):
            for cells in filter(any, covered):
                cells += [""] * (right - len(cells))
                cells[left - 1 : right] = [value] + [_Spanned(value)] * (right - left)


def _object_rows(source: Any) -> Iterator[Row]:
    grid: list[Sequence[object]]
    if isinstance(source, Mapping) and all(isinstance(row, Mapping) for row in source.values()):
        titles = list(dict.fromkeys(title for row in source.values() for title in row))
        grid = [["", *titles], *([name, *map(row.get, titles)] for name, row in source.items())]
    elif isinstance(source, Frame):
        frame: Any = source
        named = frame.index.name is not None or frame.index.dtype.kind not in "iu"
        frame = frame.astype(object).where(frame.notna(), None)
        grid = [[frame.index.name] * named + list(frame.columns), *frame.itertuples(index=named, name=None)]
    else:
        raise InputError(f"expected a file, a pandas table or a dict of states, got {type(source).__name__}")
    return (Row(Location("<table>", line), list(map(_cell_text, row))) for line, row in enumerate(grid, 1))


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip().removesuffix(" 00:00:00")


def parse_number(text: str, what: str, where: Location) -> float:
    """A finite number, with a decimal point or comma."""
    if not re.fullmatch(NUMBER, text.removesuffix(".")):
        refuse_date(text, where)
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
