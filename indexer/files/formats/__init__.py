"""A file of any format to a `Table`: its records, under the user's own headers."""

import gzip
import io
import json
import zlib
from pathlib import Path

from haggler.errors import InvalidInput
from indexer.files import limits
from indexer.files.formats.delimited import read_delimited
from indexer.files.formats.json_records import read_json
from indexer.files.formats.parquet import read_parquet
from indexer.files.formats.table import Table
from indexer.files.formats.workbook import read_xls, read_xlsx
from indexer.files.options import ReadOptions

JSON_LINES = (".jsonl", ".jl", ".ndjson", ".jsonlines")
_DELIMITED = (".csv", ".tsv", ".tab")
SUFFIXES = (*_DELIMITED, ".json", *JSON_LINES, ".parquet", ".pq", ".xlsx", ".xlsm", ".xls")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_table(path: Path, options: ReadOptions) -> Table:
    """Binary formats are told by their first bytes, since sites serve CSV as .xls and the reverse."""
    data = _read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return read_xlsx(data, options)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return read_xls(data, options)
    if data.startswith(b"PAR1"):
        return read_parquet(data)
    text = _decode(data, options.encoding)
    start = text[:4096].lstrip()[:1]
    if not start and not text.strip():
        raise InvalidInput("the file is empty")
    suffix = suffix_of(path)
    if suffix == ".json" or suffix in JSON_LINES or (start in "[{" and suffix not in _DELIMITED):
        return read_json(text, options, by_line=suffix in JSON_LINES)
    if start == "<":
        raise InvalidInput("it is a web page or XML, not a table: save the listings as CSV or .xlsx")
    return read_delimited(text, options)


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limits.FILE_BYTES
            data = b"" if too_large else _read_past(file, limits.FILE_BYTES)
    except OSError as error:
        raise InvalidInput(f"cannot read it: {error.strerror}") from None
    if too_large or len(data) > limits.FILE_BYTES:
        raise InvalidInput(
            f"it is over the limit of {limits.FILE_BYTES // 2**20:,} MB: split it into a folder of files"
        )
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        unpacked = _read_past(gzip.GzipFile(fileobj=io.BytesIO(data)), limits.unpacked_limit(len(data)))
    except (OSError, EOFError, zlib.error):
        raise InvalidInput("the gzip file is damaged or cut short") from None
    limits.check_unpacked(len(unpacked), len(data))
    return unpacked


def _read_past(file: io.BufferedIOBase, limit: int) -> bytes:
    """All of the file, or just enough to show that it is over the limit."""
    data = io.BytesIO()
    while data.tell() <= limit and (chunk := file.read(2**20)):
        data.write(chunk)
    return data.getvalue()


def _decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise InvalidInput(
            f"line {line} is not {encoding or 'UTF-8'} text: name the encoding, as in --encoding cp1252 "
            "(Western European), --encoding cp1251 (Cyrillic) or --encoding cp1250 (Central European)"
        ) from None
