"""Rows to a file, in the format that its name asks for."""

import csv
import datetime
import gzip
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path

from haggler.errors import InvalidInput, NotFound
from indexer.files.cells import Cells, ShownAmount
from indexer.files.formats import JSON_LINES, suffix_of
from indexer.files.formats.delimited import as_text
from indexer.files.replacing import replacing

_EXCEL_ROWS = 2**20 - 1
_EXCEL_CHARS = 32_767
_EXCEL_EXACT = 10**15  # Excel rounds longer numbers, which are ids
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_rows(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    """The file is replaced only once it is whole. Columns come in the order they are first seen."""
    check_writable(path)
    try:
        data = _ENCODERS[suffix_of(path)](list(rows))
    except _TooLargeForExcel as error:
        raise InvalidInput(f"{path}: {error}: write a .csv file instead") from None
    with replacing(path) as file:
        file.write(gzip.compress(data, mtime=0) if path.suffix.lower() == ".gz" else data)


def check_writable(path: Path) -> None:
    """Lets a command refuse a wrong name before it does its work."""
    if suffix_of(path) not in _ENCODERS:
        raise InvalidInput(f"{path}: the name must end in .csv, .tsv, .json, .jsonl, .parquet or .xlsx")
    if not path.parent.is_dir():
        raise NotFound(f"{path}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path}: it is a folder or a device, not a file")


class _TooLargeForExcel(Exception):
    pass


def _headers(rows: Sequence[Cells]) -> list[str]:
    return list({header: None for row in rows for header in row})


def _text(value: object) -> str:
    if isinstance(value, Mapping | list | tuple):
        return _json(value)
    if isinstance(value, ShownAmount):
        return f"{_text(Decimal(repr(value)))} {value.sign}"
    if isinstance(value, Decimal):
        # One more zero keeps 1.250 from being read as thousands.
        return f"{value:f}0" if value.as_tuple().exponent == -3 else f"{value:f}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None or isinstance(value, bytes) else str(value)


def _plain(value: object) -> object:
    """As one of JSON's own types."""
    if isinstance(value, Mapping):
        return {str(name): _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Decimal) and value.is_finite():
        return int(value) if value == value.to_integral_value() else float(value)
    if value is None or isinstance(value, int) or (type(value) is float and math.isfinite(value)):
        return value
    return _text(value)


def _json(value: object) -> str:
    return json.dumps(_plain(value), ensure_ascii=False)


def _to_json_lines(rows: Sequence[Cells]) -> bytes:
    return "".join(f"{_json(row)}\n" for row in rows).encode(errors="ignore")


def _to_json(rows: Sequence[Cells]) -> bytes:
    return ("[\n" + ",\n".join(map(_json, rows)) + "\n]\n").encode(errors="ignore")


def _to_delimited(separator: str, rows: Sequence[Cells]) -> bytes:
    headers = _headers(rows)
    buffer = io.StringIO(newline="")
    writer = csv.writer(buffer, delimiter=separator)
    writer.writerow(map(as_text, headers))
    writer.writerows([as_text(_text(row.get(header))) for header in headers] for row in rows)
    text = buffer.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "ignore")  # Excel needs the mark for UTF-8


def _to_xlsx(rows: Sequence[Cells]) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    headers = _headers(rows)
    grid = [
        list(map(_for_excel, headers)),
        *([_for_excel(row.get(header)) for header in headers] for row in rows),
    ]
    if len(rows) > _EXCEL_ROWS:
        raise _TooLargeForExcel(f"Excel holds at most {_EXCEL_ROWS:,} rows")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Listings")
    sheet.freeze_panes = "A2"
    for values in grid:
        cells = [WriteOnlyCell(sheet, value) for value in values]
        for cell, value in zip(cells, values, strict=True):
            if isinstance(value, str):
                cell.data_type = "s"  # or "=1+1" would be a formula
            elif isinstance(value, ShownAmount):
                cell.number_format = value.number_format
        sheet.append(cells)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _for_excel(value: object) -> object:
    is_number = isinstance(value, int | float | Decimal) and math.fabs(Decimal(value)) < _EXCEL_EXACT
    if (
        value is None
        or is_number
        or (isinstance(value, datetime.date) and not getattr(value, "tzinfo", None))
    ):
        return value
    text = _NOT_XML.sub("", _text(value))
    if len(text) > _EXCEL_CHARS:
        raise _TooLargeForExcel(f"an Excel cell holds at most {_EXCEL_CHARS:,} characters")
    return text


def _to_parquet(rows: Sequence[Cells]) -> bytes:
    import pyarrow as pa
    from pyarrow import parquet

    def column(header: str) -> object:
        values = [_plain(row.get(header)) for row in rows]
        kinds = {type(value) for value in values if value is not None}
        exact = all(abs(value) < 2**53 for value in values if isinstance(value, int))
        if (kinds <= {int, float} and exact) or kinds == {bool}:
            return pa.array(values)
        return pa.array(
            [None if value is None else _text(value).encode(errors="ignore") for value in values], "string"
        )

    buffer = io.BytesIO()
    parquet.write_table(pa.table({header: column(header) for header in _headers(rows)}), buffer)
    return buffer.getvalue()


_ENCODERS: dict[str, Callable[[Sequence[Cells]], bytes]] = {
    ".csv": partial(_to_delimited, ","),
    ".tsv": partial(_to_delimited, "\t"),
    ".json": _to_json,
    **dict.fromkeys(JSON_LINES, _to_json_lines),
    ".parquet": _to_parquet,
    ".xlsx": _to_xlsx,
}
