"""What every format is read into, and how a grid of cells gets its header."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from haggler.errors import InvalidInput
from indexer.files import headers, limits
from indexer.files.cells import Cells
from indexer.files.options import ReadOptions

TOP_ROWS = 50  # the header is looked for among this many rows that are not blank
_NUMERIC = re.compile(r"\W{0,3}\d[\d\W]*")


class Record(NamedTuple):
    number: int
    values: Cells
    problem: str = ""  # why its cells cannot be trusted


@dataclass(frozen=True)
class Table:
    format: str  # for people: "CSV, header on line 3"
    unit: str  # what a record's number counts
    records: Sequence[Record]


class GridRow(NamedTuple):
    number: int
    cells: Sequence[object]
    problem: str = ""


class Header(NamedTuple):
    """Of two candidates, the greater is the likelier."""

    known: int  # fields that it names, less cells that are numbers
    fits: bool  # most rows below it are as wide
    filled: int
    earliness: int

    @property
    def at(self) -> int:
        return -self.earliness


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def known_fields(names: Iterable[str], options: ReadOptions) -> set[str]:
    """The fields that these headers name, by their own names or through --column."""
    chosen = {
        headers.key(part): field
        for field, header in options.columns.items()
        for part in (header, *header.split("+"))
    }
    fields = set()
    for name in names:
        if 0 < len(name) <= 100:
            fields.add(chosen.get(headers.key(name) or name) or next(iter(headers.meanings(name)), ""))
    return fields - {""}


def find_header(rows: Sequence[GridRow], options: ReadOptions) -> Header:
    """A title or export details may come before the header."""
    top = rows[:TOP_ROWS]

    def candidate(at: int) -> Header:
        texts = [str(cell).strip() for cell in top[at].cells[: limits.COLUMNS] if not is_blank(cell)]
        known = len(known_fields(texts, options)) - sum(bool(_NUMERIC.fullmatch(text)) for text in texts)
        width = len(top[at].cells)
        as_wide = sum(len(row.cells) == width for row in top[at:])
        return Header(known, width > 1 and 2 * as_wide > len(top) - at, len(texts), -at)

    best = candidate(0)
    for at in range(1, len(top)):
        other = candidate(at)
        # A listing can look better than a header of unknown names, but it never names more fields.
        if other > best and (other.known > best.known or best.filled < 2 or not best.fits):
            best = other
    return best


def to_records(header: GridRow, rows: Sequence[GridRow]) -> list[Record]:
    """Rows under their headers. A header that comes again, where files were joined, is dropped."""
    width = max(len(row.cells) for row in (header, *rows))
    limits.check_shape(len(rows), width)
    written = ["" if is_blank(cell) else str(cell).strip() for cell in header.cells]
    written += [""] * (width - len(written))
    filled = {
        at for row in rows for at in range(len(row.cells)) if not written[at] and not is_blank(row.cells[at])
    }
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for at, name in enumerate(written):
        if name or at in filled:
            name = name or f"column {at + 1}"
            seen[name] += 1
            names[at] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    if len(set(names.values())) < len(names):
        raise InvalidInput("several columns have the same header: rename them")
    if len(rows) * len(names) > max(limits.ROWS, limits.PADDING * sum(len(row.cells) for row in rows)):
        raise InvalidInput(
            f"it is over the limit of {limits.PADDING} missing cells for each one that is there"
        )
    named = len(header.cells)
    return [
        Record(
            number,
            {
                name: cells[at] if at < len(cells) else ""
                for at, name in names.items()
                if at < named or at < len(cells)
            },
            problem,
        )
        for number, cells, problem in rows
        if cells[1:] != header.cells[1:] or str(cells[0]).lstrip("\ufeff") != str(header.cells[0])
    ]
