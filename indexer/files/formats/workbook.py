"""Excel workbooks: .xlsx, and the older .xls."""

import io
import re
import shlex
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from haggler.errors import InvalidInput
from indexer.files import limits
from indexer.files.cells import ShownAmount
from indexer.files.currencies import currencies_of
from indexer.files.formats.table import TOP_ROWS, GridRow, Table, find_header, is_blank, to_records
from indexer.files.options import ReadOptions

_Sheet = Callable[[], Iterable[Sequence[object]]]
_FORMAT_TEXT = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|"([^"]*)"|[_*].|([$£€¥₹])')


def read_xlsx(data: bytes, options: ReadOptions) -> Table:
    import zipfile

    import openpyxl

    def rows(sheet: Any) -> Iterator[list[object]]:
        sheet.reset_dimensions()  # some programs write a wrong size, which would drop rows
        cells = 0
        for row in sheet.iter_rows():
            cells += len(row) + 1
            limits.check_shape(cells // limits.COLUMNS, limits.COLUMNS)
            yield [None if cell.value is None else _shown(cell.value, cell.number_format) for cell in row]

    with _refusing_damage():
        limits.check_unpacked(
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), len(data)
        )
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible" or options.sheet]
        return _read_sheet({sheet.title: partial(rows, sheet) for sheet in shown}, options)


def read_xls(data: bytes, options: ReadOptions) -> Table:
    import xlrd

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return _shown(cell.value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str)

    def rows(sheet: Any) -> Iterator[list[object]]:
        return (list(map(value, row)) for row in sheet.get_rows())

    with _refusing_damage():
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
        shown = [sheet for sheet in book.sheets() if not sheet.visibility or options.sheet]
        return _read_sheet({sheet.name: partial(rows, sheet) for sheet in shown}, options)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            yield
    except InvalidInput:
        raise
    except Exception as error:  # on a damaged file, the two libraries raise errors of a dozen classes
        raise InvalidInput(
            "it is not an Excel workbook that can be opened (damaged, locked with a password, or another "
            "kind of archive): save the listings as .xlsx or CSV"
        ) from error


def _read_sheet(sheets: Mapping[str, _Sheet], options: ReadOptions) -> Table:
    name = _choose_sheet(sheets, options)
    rows = list(_grid(sheets[name]))
    if not rows:
        raise InvalidInput(f'the sheet "{name}" is empty')
    header, *rows = rows[find_header(rows, options).at :]
    return Table(f'Excel, sheet "{name}", header in row {header.number}', "row", to_records(header, rows))


def _choose_sheet(sheets: Mapping[str, _Sheet], options: ReadOptions) -> str:
    """The one sheet that looks like listings; notes and summaries are passed over."""
    if options.sheet:
        names = [name for name in sheets if name.strip().casefold() == options.sheet.strip().casefold()]
        if not names:
            raise InvalidInput(f'--sheet: there is no sheet "{options.sheet}", only {", ".join(sheets)}')
        return names[0]
    tops = {name: list(islice(_grid(sheet), TOP_ROWS)) for name, sheet in sheets.items()}
    scores = {
        name: (min(find_header(top, options).known, 2), len(top) > 1) for name, top in tops.items() if top
    }
    if not scores:
        raise InvalidInput("the workbook is empty")
    names = [name for name, score in scores.items() if score == max(scores.values())]
    if len(names) > 1:
        flag = shlex.quote(names[0])
        raise InvalidInput(
            f"it has several sheets ({', '.join(names)}): say which to read, as in --sheet {flag}"
        )
    return names[0]


def _grid(sheet: _Sheet) -> Iterator[GridRow]:
    for number, cells in enumerate(sheet(), 1):
        width = len(cells)
        while width and is_blank(cells[width - 1]):
            width -= 1
        limits.check_shape(number, width)
        if width:
            yield GridRow(number, cells[:width])


def _shown(value: object, number_format: str | None) -> object:
    """Excel turns a typed "£20" into 20, and keeps the sign in the cell's format."""
    if type(value) not in (int, float) or not number_format or not (sign := _sign_in(number_format)):
        return value
    amount = ShownAmount(value)  # type: ignore[arg-type]
    amount.sign, amount.number_format = sign, number_format
    return amount


@lru_cache(maxsize=1024)
def _sign_in(number_format: str) -> str:
    texts = ("".join(groups).strip() for groups in _FORMAT_TEXT.findall(number_format))
    return next((text for text in texts if currencies_of(text)), "")
