"""JSON and JSON Lines: a list of listings, one a line, or a list inside an API's reply."""

import io
import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from haggler.errors import InvalidInput
from indexer.files import limits
from indexer.files.formats.table import Record, Table, known_fields
from indexer.files.options import ReadOptions

_DECODER = json.JSONDecoder(strict=False)  # hand-made files have tabs and line breaks inside their strings
_SPACE = re.compile(r"\s*")
_ONE_A_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t,]*[\r\n]\s*\{")
_INDENTED = re.compile(r"\s*(?:\[|\{[ \t]*[\r\n])")


def read_json(text: str, options: ReadOptions, *, by_line: bool) -> Table:
    try:
        if _ONE_A_LINE.match(text) or (by_line and not _INDENTED.match(text)):
            return Table("JSON Lines", "line", _read_lines(text))
        items = [item for document in _documents(text) for item in _items(document, options)]
    except RecursionError:
        raise InvalidInput(f"it nests deeper than the limit of {limits.NESTING} levels") from None
    limits.check_shape(len(items), 1)
    return Table("JSON", "record", [_record(number, item) for number, item in enumerate(items, 1)])


def _record(number: int, item: object) -> Record:
    if isinstance(item, dict):
        return Record(number, item)
    return Record(number, {"text": item}, "the record is not a JSON object")


def _read_lines(text: str) -> list[Record]:
    """A broken line, such as the last one of a scraper that was stopped, costs only itself."""
    records: list[Record] = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line := line.strip(" \t\n,\ufeff"):
            try:
                item = _DECODER.decode(line)
            except ValueError:
                records.append(Record(number, {"text": line}, "the line is not valid JSON"))
            else:
                records.append(_record(number, item))
            limits.check_shape(len(records), 1)
    return records


def _documents(text: str) -> Iterator[object]:
    """Usually one. A scraper that appends to its file leaves several, end to end."""
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            document, at = _DECODER.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            cause = (
                "the file is cut short" if error.pos >= len(text.rstrip()) else error.msg.removesuffix(" at")
            )
            raise InvalidInput(
                f"line {error.lineno}, column {error.colno} is not valid JSON: {cause}"
            ) from None
        except ValueError:
            raise InvalidInput("it has a number with thousands of digits") from None
        yield document


def _items(document: object, options: ReadOptions) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    fields = known_fields(document, options)
    if "title" in fields and all(isinstance(value, dict | list) for value in values):
        if columns := _data_frame(document):
            return columns
    elif "title" in fields and fields & {"price", "sold_price", "true_price"}:
        return [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        return [
            dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in document["data"]
        ]
    lists = dict(_lists(document, "", options))
    if "title" in fields:  # an item with a list of parts, unless that list has prices
        lists = {name: items for name, items in lists.items() if len(known_fields(items[0], options)) > 1}
    if options.sheet in lists:
        return lists[options.sheet]
    if len(lists) > 1:
        most = max(len(known_fields(items[0], options)) for items in lists.values())
        lists = {
            name: items
            for name, items in lists.items()
            if len(known_fields(items[0], options)) >= min(most, 2)
        }
    if len(lists) > 1:
        flag = shlex.quote(next(iter(lists)))
        raise InvalidInput(
            f"it has several lists ({', '.join(lists)[:200]}): say which to read, as in --sheet {flag}"
        )
    if lists:
        return next(iter(lists.values()))
    if values and all(isinstance(value, dict) for value in values):  # listings under their ids
        counted = list(document) == list(map(str, range(len(document))))
        return [item if counted else {"id": name, **item} for name, item in document.items()]
    return [document]


def _data_frame(document: dict[str, Any]) -> list[dict[str, Any]]:
    """A data frame saved by column: {"title": {"0": "Sofa"}} or {"title": ["Sofa"]}."""
    if len({len(column) for column in document.values()}) > 1:
        return []
    rows: dict[object, dict[str, Any]] = {}
    for name, column in document.items():
        for at, value in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(at, {})[name] = value
    return list(rows.values())


def _lists(document: dict[str, Any], prefix: str, options: ReadOptions) -> Iterator[tuple[str, list[Any]]]:
    """The lists of objects inside an object, unless that object is itself a listing."""
    for name, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield prefix + name, value
        elif isinstance(value, dict) and not known_fields(value, options) >= {"title", "price"}:
            yield from _lists(value, f"{prefix}{name}.", options)
