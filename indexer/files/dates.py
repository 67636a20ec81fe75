"""A file's dates. Whether 01/02/2024 is in January is settled by the whole column, never by a guess."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from haggler.errors import InvalidInput

UNREADABLE = "the date could not be read"
NEEDS_ANCHOR = 'a date such as "1 day ago" or "Sep-27" was left out: pass --as-of YYYY-MM-DD'

_YEAR_FIRST = re.compile(r"(\d{4})([-/.]?)(\d\d?)\2(\d\d?)(?:[T ,].*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)(?:\2 ?(\d{4}|\d\d))?\.?(?:[T ,]\D{0,4}\d.*)?")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_CLOCK = re.compile(
    r"(?:\b(?:at|um|в|о|à) )?\b\d\d?:\d\d(?::\d\d)?(?: ?[ap]m\b)?(?: [A-Z]{3,4}$| ?[-+]\d{4})?", re.I
)
_LEAD = re.compile(r"^(?:sold|ended|listed|posted|updated|added|published)(?: on)?:? |^(?:about|over) ", re.I)
_LANGUAGES = ["en", "de", "fr", "es", "pt", "it", "nl", "pl", "ru", "uk", "id", "tr", "sv", "ro", "zh", "ja"]
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_ANY_TWO_DAYS = date(2060, 6, 15), date(2067, 9, 20)  # a date that reads alike from both needs no anchor
_MOST_FAILURES = 200  # parsing words takes milliseconds, so a column that is not dates is given up


class DateReader:
    def __init__(self, texts: Iterable[str], order: str = "") -> None:
        self._orders = {order} if order else {_proven_order(text) for text in set(texts)} - {""}
        self._failures = 0  # less successes
        self._read_words = lru_cache(maxsize=None)(self._parse_words)
        self.read = lru_cache(maxsize=2**16)(self._read)

    def _read(self, text: str, as_of: date | None) -> tuple[date | None, str]:
        """The day, or a note on why there is none. `as_of` is the day that "yesterday" counts from."""
        if not text:
            return None, ""
        text = _LEAD.sub("", text)
        try:
            if _NUMBER.fullmatch(text) and (day := _from_number(float(text))):
                return day, ""
            if (match := _YEAR_FIRST.fullmatch(text)) and (match[2] or text[:8].isdecimal()):
                return date(int(match[1]), int(match[3]), int(match[4])), ""
            if match := _YEAR_LAST.fullmatch(text):
                return self._from_numbers(match, as_of)
        except InvalidInput:
            raise
        except ValueError:
            return None, UNREADABLE
        if len(text) > 60 or _NUMBER.fullmatch(text):
            return None, UNREADABLE
        return self._read_words(_CLOCK.sub("", text).strip(" ,") or "today", as_of)

    def _from_numbers(self, match: re.Match[str], as_of: date | None) -> tuple[date | None, str]:
        if not match[4] and not as_of:
            return None, NEEDS_ANCHOR
        first, second = int(match[1]), int(match[3])
        order = _proven_order(match[0]) or (next(iter(self._orders)) if len(self._orders) == 1 else "")
        if not order and first != second and match[2] != ".":  # points are only written day first
            raise InvalidInput(
                f'the date "{match[0]}" could be day first or month first: '
                "pass --date-order dmy or --date-order mdy"
            )
        month, day = (first, second) if order == "mdy" else (second, first)
        if as_of and not match[4]:
            return date(as_of.year - ((month, day) > (as_of.month, as_of.day)), month, day), ""
        year = datetime.strptime(match[4], "%Y" if len(match[4]) == 4 else "%y").year
        return date(year, month, day), ""

    def _parse_words(self, text: str, as_of: date | None) -> tuple[date | None, str]:
        if self._failures > _MOST_FAILURES:
            return None, UNREADABLE
        days = {_parse_from(text, anchor) for anchor in ([as_of] if as_of else _ANY_TWO_DAYS)}
        self._failures += 1 if None in days else -1
        if None in days:
            return None, UNREADABLE
        return (days.pop(), "") if len(days) == 1 else (None, NEEDS_ANCHOR)


def is_date(text: str) -> bool:
    """Whether a cell is some day, be it one that needs an anchor or an order. A time alone is not."""
    return not _CLOCK.fullmatch(text) and DateReader((), "dmy").read(text, _ANY_TWO_DAYS[0])[0] is not None


def _proven_order(text: str) -> str:
    match = _YEAR_LAST.fullmatch(_LEAD.sub("", text))
    if not match or (int(match[1]) > 12) == (int(match[3]) > 12):
        return ""
    return "dmy" if int(match[1]) > 12 else "mdy"


def _from_number(number: float) -> date | None:
    """A spreadsheet's count of days, or Unix time in seconds, milliseconds, microseconds or nanoseconds."""
    if 25_000 < number < 75_000:
        return _SPREADSHEET_EPOCH + timedelta(days=int(number))
    for seconds in (number, number / 1e3, number / 1e6, number / 1e9):
        if 6e8 < seconds < 4e9:
            return date(1970, 1, 1) + timedelta(days=int(seconds // 86_400))
    return None


def _parse_from(text: str, anchor: date) -> date | None:
    with suppress(ValueError, OverflowError):
        found = _parser(anchor).get_date_data(text)
        if found.date_obj and (found.period != "year" or not text.isdecimal()):
            return found.date_obj.date()
    return None


@lru_cache(maxsize=64)
def _parser(anchor: date) -> Any:
    from dateparser.date import DateDataParser  # slow to import, and most files have no need of it

    settings = {
        "RELATIVE_BASE": datetime.combine(anchor, time(12)),
        "PREFER_DATES_FROM": "past",
        "PREFER_DAY_OF_MONTH": "first",
        "PARSERS": ["relative-time", "absolute-time"],
        "TIMEZONE": "UTC",
    }
    return DateDataParser(languages=_LANGUAGES, settings=settings, use_given_order=True)
