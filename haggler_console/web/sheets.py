"""An uploaded spreadsheet, valued and written back in its own format."""

import re
import shutil
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from haggler import HagglerError, InvalidInput
from haggler_console.file_valuing import ValueMany, value_rows
from indexer.files import ReadOptions, read_rows, write_rows
from indexer.files.formats import SUFFIXES, suffix_of

ROWS = 10_000

_WRITTEN_AS = {".xls": ".xlsx", ".xlsm": ".xlsx", ".tab": ".tsv", ".pq": ".parquet"}
_COLUMN_FLAG = re.compile(r"--column (title|price)=")
_FLAG = re.compile(r"--(sheet|currency|encoding|decimal)\b")


@dataclass(frozen=True)
class ValuedSheet:
    name: str
    data: bytes
    rows: int
    failed: int


def value_sheet(name: str, upload: IO[bytes], options: ReadOptions, value_many: ValueMany) -> ValuedSheet:
    """Only the suffix of the caller's `name` reaches the disk."""
    suffix = suffix_of(Path(name))
    if suffix not in SUFFIXES:
        raise InvalidInput(f"{name} is not a CSV, TSV, Excel, JSON or Parquet file, going by its name")
    written = _WRITTEN_AS.get(suffix, suffix)
    with TemporaryDirectory(prefix="haggler-upload-") as folder:
        source, result = Path(folder, f"upload{suffix}"), Path(folder, f"valued{written}")
        with source.open("wb") as file:
            shutil.copyfileobj(upload, file)
        try:
            rows = list(islice(read_rows([source], replace(options, open_photos=False)), ROWS + 1))
            if not rows:
                raise InvalidInput(f"{source} has no rows")
            if len(rows) > ROWS:
                raise InvalidInput(f"{source} is over the limit of {ROWS:,} rows: use `haggler value --file`")
            priced = list(value_rows(rows, value_many))
            write_rows(result, (row.columns() for row in priced))
        except InvalidInput as error:
            message = _in_form_terms(str(error)).replace(str(source), name).replace(str(result), name)
            raise InvalidInput(message) from None
        failed = sum(isinstance(row.result, HagglerError) for row in priced)
        stem = name[: name.lower().rindex(suffix)]
        return ValuedSheet(f"{stem}-valued{written}", result.read_bytes(), len(priced), failed)


def _in_form_terms(message: str) -> str:
    """The reader's advice names flags, which are fields of the form here."""
    return _FLAG.sub(r"the option \1", _COLUMN_FLAG.sub(r"the option \1_column ", message))
