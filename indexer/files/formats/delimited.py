"""CSV and its kin, whichever the separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from haggler.errors import InvalidInput
from indexer.files import limits
from indexer.files.formats.table import TOP_ROWS, GridRow, Table, find_header, to_records
from indexer.files.options import ReadOptions

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_TOP_LINES = 100_000  # that each separator is tried on
_FORMULA = re.compile(r"'*[-=+@\t\r]")
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.,]+")
_SPLIT_NUMBER = re.compile(r"\d,\d{3}(?:\.\d+)?(?:,|$)")


def as_text(text: str) -> str:
    """Keeps a spreadsheet from running text as a formula. Reading takes the apostrophe off again."""
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def read_delimited(text: str, options: ReadOptions) -> Table:
    csv.field_size_limit(limits.FILE_BYTES)  # a long cell costs its own row, with a reason
    limits.check_shape(max(text.count("\n"), text.count("\r")) // 4, 1)  # a listing can have many lines
    lines = io.StringIO(text, newline="").readlines()
    if re.fullmatch(r'"?sep=."?[\s,;]*', lines[0], re.IGNORECASE):
        lines[0] = ""
    candidates = []
    for separator in _SEPARATORS:
        if top := list(islice(_rows(lines[:_TOP_LINES], separator), TOP_ROWS)):
            header = find_header(top, options)
            as_wide = sum(len(row.cells) == len(top[header.at].cells) for row in top)
            candidates.append((header._replace(known=max(header.known, 0)), as_wide, separator))
    if len(candidates) < len(_SEPARATORS):
        raise InvalidInput("the file is empty")
    header, _, separator = max(candidates, key=lambda candidate: candidate[:2])
    names, *rows = islice(_rows(lines, separator), header.at, limits.ROWS + TOP_ROWS + 2)
    rows = _mark_ragged(rows, len(names.cells), ends_cleanly=text.endswith(("\n", "\r")))
    # Whole in one cell, a broken row cannot pass for a good one once it is saved and read again.
    rows = [row._replace(cells=[separator.join(map(str, row.cells))]) if row.problem else row for row in rows]
    format = f"text separated by {_SEPARATORS[separator]}, header on line {names.number}"
    return Table(format, "line", to_records(names, rows))


def _rows(lines: Sequence[str], separator: str) -> Iterator[GridRow]:
    """The rows that are not blank. A stray quote costs its own line, and does not swallow the next ones."""
    at = 0
    while at < len(lines):
        start = at
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield GridRow(at + 1, _unguarded(cells))
                at = start + reader.line_num
            return
        except csv.Error:
            line = lines[at].rstrip("\r\n")
            cells = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True), [""])
            at += 1
            yield GridRow(at, _unguarded(cells), "a quote is not closed" if cells[-1].endswith("\n") else "")


def _unguarded(cells: list[str]) -> list[str]:
    return [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


def _mark_ragged(rows: list[GridRow], width: int, *, ends_cleanly: bool) -> list[GridRow]:
    """An unquoted "$1,200" is two cells, and would otherwise be read as $1."""
    widths = Counter(len(row.cells) for row in rows)
    usual = max(width, *(count for count, _ in widths.most_common(1)), 0)
    for at, (number, cells, problem) in enumerate(rows):
        if len(cells) > width and not problem:
            overflows = "".join(map(str, cells[width:])).strip()
            if overflows or (len(cells) > usual and _SPLIT_NUMBER.search(",".join(map(str, cells)))):
                rows[at] = GridRow(number, cells, "the row has more cells than the header")
    if len(rows) > 1 and not ends_cleanly and len(rows[-1].cells) < width and widths[width] == len(rows) - 1:
        rows[-1] = rows[-1]._replace(problem="the file ends in the middle of the row")
    return rows
