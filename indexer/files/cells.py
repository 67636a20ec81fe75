"""A cell of any format to clean text, so that the same listing reads alike however it was saved."""

import ast
import html
import html.entities
import json
import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache

from haggler.errors import InvalidInput
from indexer.files import limits

Cells = Mapping[str, object]


class ShownAmount(float):
    """A number that a spreadsheet shows with a currency sign."""

    sign: str
    number_format: str


SPREADSHEET_ERRORS = frozenset({"#n/a", "#div/0!", "#ref!", "#value!", "#name?", "#num!", "#null!"})
_BLANKS = SPREADSHEET_ERRORS | {"nan", "nat", "null", "none", "<na>", "n/a", "undefined", "-", "—", "\\n"}
_SUSPECT = re.compile(r"[&<\\]|[^ -~]")
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,30};)")
_TAG = re.compile(
    r"</?(?:(p|br|div|li|ul|ol|tr|td|table|h[1-6]|hr)|a|b|i|u|em|strong|span|font|img)"
    r"(?:\s[\w-]+=[^<>]{0,1000})?\s?/?>",
    re.IGNORECASE,
)
_PRINTED_BYTES = re.compile(r"(?:\\x[89a-f][0-9a-f]){2,}")  # a scraper wrote Python's repr of UTF-8
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_SPACES = str.maketrans("\xa0\u202f\u2009\r\x0b\x0c", "   \n\n\n")
_WHOLE = re.compile(r"-?\d+\.0+")


def to_text(cell: object) -> str:
    """Without HTML, control characters or words for "nothing here". A list becomes lines."""
    if not isinstance(cell, str):
        if isinstance(cell, list | tuple):
            return "\n".join(filter(None, map(to_text, cell)))
        if isinstance(cell, dict):
            return to_text([inner for name, inner in cell.items() if str(name).lower().endswith("name")][:1])
        cell = "" if cell is None or isinstance(cell, bytes) else str(cell)
    if _SUSPECT.search(cell):
        cell = _PRINTED_BYTES.sub(_decode_printed, cell)
        cell = _ENTITY.sub(_decode_entity, cell)
        cell = _TAG.sub(lambda tag: "\n" if tag[1] else "", cell)
        cell = _INVISIBLE.sub("", cell.replace("\r\n", "\n")).translate(_SPACES)
        cell = unicodedata.normalize("NFC", cell)
    cell = cell.strip()
    return "" if len(cell) < 10 and cell.lower() in _BLANKS else cell


def _decode_printed(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\x", "")).decode(errors="ignore") or escapes[0]


def _decode_entity(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" else html.entities.html5.get(name, f"&{name}")


def to_line(cell: object) -> str:
    """On one line, with single spaces."""
    if isinstance(cell, list | tuple):
        return ", ".join(filter(None, map(to_line, cell)))
    return " ".join(to_text(cell).split())


def to_label(cell: object) -> str:
    """On one line, and without the ".0" that spreadsheets and data frames give a whole number."""
    return _recurring_label(cell) if type(cell) is str and len(cell) < 100 else _label(cell)


def _label(cell: object) -> str:
    text = to_line(cell)
    return text.partition(".")[0] if text.endswith("0") and _WHOLE.fullmatch(text) else text


_recurring_label = lru_cache(maxsize=2**14)(_label)


def first_text(row: Cells, headers: Sequence[str]) -> str:
    """The first of these cells that is not blank."""
    for header in headers:
        if text := to_label(row.get(header)):
            return text
    return ""


def flatten(values: Cells) -> Cells:
    """Nested objects become columns: {"price": {"amount": 5}} has the column "price.amount"."""
    for value in values.values():
        if value.startswith(_PRINTED_NESTING) if isinstance(value, str) else isinstance(value, dict | list):
            flat: dict[str, object] = {}
            _flatten_into(flat, "", values, 1)
            return flat
    return values


_PRINTED_NESTING = ('["', "['", "[{", "[]", '{"', "{'", "{}")


def _flatten_into(flat: dict[str, object], prefix: str, values: Cells, depth: int) -> None:
    for name, value in values.items():
        if isinstance(value, str) and value.startswith(_PRINTED_NESTING):
            value = _parse_printed(value)
        if isinstance(value, dict | list):
            _check_nesting(value, depth)
            value = _named_values(value) or value
        if isinstance(value, dict):
            if type(value.get("amount")) is type(value.get("divisor")) is int and value["divisor"] > 0:
                value = {
                    **value,
                    "amount": Decimal(value["amount"]) / value["divisor"],
                }  # as Etsy gives money
            _flatten_into(flat, f"{prefix}{name}.", value, depth + 1)
        else:
            flat[f"{prefix}{name}"] = value


def _check_nesting(value: object, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > limits.NESTING:
            raise InvalidInput(f"it nests deeper than the limit of {limits.NESTING} levels")
        for inner in value.values() if isinstance(value, dict) else value:
            _check_nesting(inner, depth + 1)


def _named_values(value: object) -> dict[str, object]:
    """[{"name": "Colour", "value": "red"}], the way marketplaces' APIs give attributes, as a mapping."""
    if not isinstance(value, list) or not all(isinstance(pair, dict) and "value" in pair for pair in value):
        return {}
    return {
        str(name): pair["value"]
        for pair in value
        if (name := pair.get("name") or pair.get("key") or pair.get("label"))
    }


def _parse_printed(text: str) -> object:
    """A list or object that was saved into one cell, as JSON or as Python prints it."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text) if len(text) < 2**20 else text
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text
