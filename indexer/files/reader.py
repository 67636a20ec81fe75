"""Files to rows: find the files, read each as a table, map its columns, and make listings of its records."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from haggler import limits
from haggler.errors import InvalidInput
from haggler.listing import Listing
from indexer.files.cells import Cells, first_text, flatten, to_label, to_text
from indexer.files.dates import DateReader
from indexer.files.finding import find_files
from indexer.files.formats import read_table
from indexer.files.formats.table import is_blank
from indexer.files.layout import Columns, Layout, find_layout
from indexer.files.options import ReadOptions
from indexer.files.photos import PhotoReader, Photos
from indexer.files.pricing import PriceReader
from indexer.files.row import Row

_BATCH_ROWS = 64
_TOTAL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|average|итого|всего)\W*", re.IGNORECASE)
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d", re.IGNORECASE)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def read_rows(paths: Sequence[Path], options: ReadOptions) -> Iterator[Row]:
    """Every row of these files and folders, in a stable order."""
    for file in read_files(paths, options):
        yield from file.rows()


def read_files(paths: Sequence[Path], options: ReadOptions) -> Iterator["ListingFile"]:
    """A header that --column names need not be in every file, but it must be in one."""
    files = find_files(paths)
    unseen = {header for header in (*options.columns.values(), *options.ignore) if header}
    titles: dict[str, str] = {}
    for path in files:
        with _naming(str(path)):
            file = ListingFile(path, options)
            unseen -= {header for header in unseen if file.columns.named(header)}
            if unseen and path == files[-1] and file.columns.names:
                names = ", ".join(file.columns.names)[:300]
                raise InvalidInput(
                    f'there is no column "{min(unseen)}" to map or ignore; the headers are {names}'
                )
            if len(files) > 1:
                _add_titles(titles, file.titles_by_id())
        yield file


def _add_titles(known: dict[str, str], new: dict[str, str]) -> None:
    """Files that each count their ids from 1 would replace each other's listings."""
    shared = known.keys() & new.keys()
    if sum(known[id] != new[id] for id in shared) > max(len(shared) / 2, 2):
        raise InvalidInput(
            "its ids are those of other items in an earlier file: pass --column id= to use no ids"
        )
    known.update(new)


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{place}: {error}") from None


class ListingFile:
    """One file, with its columns mapped."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self._options = options
        self.table = read_table(path, options)
        self._records = [
            record for record in self.table.records if not all(map(is_blank, record.values.values()))
        ]
        self._cells = [{} if record.problem else flatten(record.values) for record in self._records]
        if self._records and all(record.problem for record in self._records):
            first = self._records[0]
            raise InvalidInput(f"no row can be read; at {self.table.unit} {first.number}, {first.problem}")
        self.columns = Columns(self._cells)
        self.layout = find_layout(self.columns, options) if self._records else Layout({}, (), {}, {}, False)
        fields = self.layout.fields
        self._prices = PriceReader(self._cells, fields, options, "USD" if self.layout.cocoa else "")
        self._photos = PhotoReader(path, fields.get("photos", ()), options, optional=self.layout.cocoa)
        self._dates = DateReader((self._text(cells, "date") for cells in self._cells), options.date_order)
        self._anchors = DateReader((self._text(cells, "as_of") for cells in self._cells), options.date_order)

    def rows(self) -> Iterator[Row]:
        for start in range(0, len(self._records), _BATCH_ROWS):
            for at, photos in enumerate(self._photos.read(self._cells[start : start + _BATCH_ROWS]), start):
                try:
                    yield self._row(at, photos)
                except InvalidInput as error:
                    place = f"{self.path}, {self.table.unit} {self._records[at].number}"
                    raise InvalidInput(f"{place}: {error}") from None

    def titles_by_id(self) -> dict[str, str]:
        return {id: self._title(cells) for cells in self._cells if (id := self._text(cells, "id"))}

    def _row(self, at: int, photos: Photos) -> Row:
        record, cells = self._records[at], self._cells[at]
        notes = list(photos.notes)
        id = self._text(cells, "id")
        if _ROUNDED_ID.fullmatch(id):  # many ids round to the same one, and would replace each other
            id = ""
            notes.append("the id was rounded by a spreadsheet, and is not used")

        def refused(problem: str) -> Row:
            return Row(
                self.path, record.number, record.values, None, problem=problem, id=id, unit=self.table.unit
            )

        title = self._title(cells)
        if record.problem or not _LETTER_OR_DIGIT.search(title):
            return refused(record.problem or "the title is empty")
        if _TOTAL.fullmatch(title):
            return refused("the row is a total")
        prices = self._prices.read(at)
        if prices.impossible:
            return refused(prices.problem)
        day = self._date(cells, notes)
        descriptions = (to_text(cells.get(header)) for header in self.layout.fields.get("description", ()))
        try:
            listing = Listing(
                title,
                next(filter(None, descriptions), ""),
                self._text(cells, "category"),
                prices.price,
                currency=prices.currency,
                photos=photos.paths,
                condition=self._text(cells, "condition"),
                attributes=self._attributes(cells, notes),
                date=day,
                id=id,
                url=self._text(cells, "url"),
            )
        except InvalidInput as error:  # over a limit; without the count, rows share the reason
            return refused(re.sub(r"has [\d,]+", "has too many", str(error)))
        return Row(
            self.path,
            record.number,
            record.values,
            listing,
            prices.sold_price,
            prices.true_price,
            prices.problem,
            (*prices.notes, *notes),
            id,
            self.table.unit,
        )

    def _text(self, cells: Cells, field: str) -> str:
        headers = self.layout.fields.get(field)
        return first_text(cells, headers) if headers else ""

    def _title(self, cells: Cells) -> str:
        if parts := self.layout.title_parts:
            return " ".join(filter(None, (to_label(cells.get(header)) for header in parts)))
        return self._text(cells, "title")

    def _date(self, cells: Cells, notes: list[str]) -> date | None:
        text = self._text(cells, "date")
        day, note = self._dates.read(text, self._options.as_of)
        if note and (anchor := self._anchors.read(self._text(cells, "as_of"), None)[0]):
            day, note = self._dates.read(text, anchor)
        if note:
            notes.append(note)
        return day

    def _attributes(self, cells: Cells, notes: list[str]) -> dict[str, str]:
        names = self.layout.attributes
        if not names:
            return {}
        found = sorted(
            (names[header], text)
            for header, cell in cells.items()
            if header in names and (text := to_label(cell))
        )
        kept = [pair for pair in found if max(map(len, pair)) <= limits.FIELD_CHARS]
        kept = kept[: limits.ATTRIBUTES]
        if len(kept) < len(found):
            notes.append("an attribute over the limits was left out")
        return dict(kept)
