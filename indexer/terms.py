"""A listing's words and numbers as hashed terms, in blocks that are weighted separately.

No amount of money becomes a term. The title is masked. From the description only words are taken, and numbers
that carry a unit, so a price there is dropped however it is written.
"""

import math
import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from zlib import crc32

import numpy as np

from haggler.listing import Listing
from indexer.masking import SIGN, mask_money
from indexer.new_price import stated_new_price

BUCKET_BITS = 20


class Block(IntEnum):
    TITLE_WORDS = 0  # words, word pairs and the whole title
    TITLE_CHARACTERS = 1
    TITLE_NUMBERS = 2
    ALL_WORDS = 3  # title and description together
    DESCRIPTION_WORDS = 4
    OPENING_WORDS = 5  # where a description says what the item is
    DESCRIPTION_NUMBERS = 6
    ATTRIBUTES = 7
    CATEGORY = 8
    CONDITION = 9


_DESCRIPTION_CHARS = 2_000
_OPENING_WORDS = 30
_KEPT_WORDS = 96
_TITLE_REPEATS = 3  # in ALL_WORDS

_TITLE_WORD = re.compile(r"[^\W\d_]+|\d+")
_DESCRIPTION_WORD = re.compile(r"\b[^\W\d_]+")
_SPELT_AMOUNTS = frozenset(
    "twenty thirty forty fifty sixty seventy eighty ninety hundred thousand grand million fiver tenner".split()  # noqa: SIM905
)
_UNITS = {
    "distance": r"(?:original |orig |actual )?(?:miles?|mi|kms?)",
    "storage": r"gb|gigs?",
    "terabytes": r"tb",
    "area": r"sq\.? ?(?:ft|feet|foot|m)|square f\w+|sf|m2",
    "bedrooms": r"bed(?:room)?s?|bdrm?s?|bd|br",
    "bathrooms": r"bath(?:room)?s?|ba",
    "inches": r"\"|”|inch(?:es)?",
    "feet": r"ft|feet|foot",
    "centimetres": r"cm",
    "weight": r"kg|lbs",
    "power": r"w|watts?|hp|cc",
    "gears": r"speed",
    "count": r"pieces?|pcs|seaters?",
}
_NUMBER = r"(?P<number>\d{1,3}(?:[,.]\d{3}){1,3}(?!\d)|\d{1,12}(?:\.\d{1,2})?)(?P<thousands>k\b|,?xxx)?"
_QUANTITY = re.compile(
    rf"(?=\d)(?<![\w.,])(?<!{SIGN})(?<!{SIGN} ){_NUMBER}[ -]?"
    rf"(?:{'|'.join(f'(?P<{name}>{unit})' for name, unit in _UNITS.items())})(?![a-z])"
)
_LEADING_NUMBER = re.compile(_NUMBER)
_YEAR = re.compile(r"(?<!\d)(?:19[2-9]\d|20[0-3]\d)(?!\d)")
_MONEY_NAME = re.compile(r"price|asking|cost|\brent\b|deposit", re.IGNORECASE)


@dataclass(frozen=True)
class Terms:
    keys: np.ndarray  # sorted; the block in the high bits, the bucket in the low BUCKET_BITS
    counts: np.ndarray
    words: list[str]  # the title's, then the first of the description's
    described: bool
    new_price: float | None


def label(text: str) -> str:
    """A category, condition or attribute as it is compared: "Very  Good" is "very good"."""
    return " ".join(text.casefold().split())


def extract_terms(item: Listing) -> Terms:
    title = mask_money(item.title).casefold()
    description = item.description[:_DESCRIPTION_CHARS].casefold()
    title_words = _TITLE_WORD.findall(title)
    words = [word for word in _DESCRIPTION_WORD.findall(description) if word not in _SPELT_AMOUNTS]
    in_title, in_description = _hashes(title_words), _hashes(words)
    pairs = _pairs(in_description)
    year = _YEAR.search(title)
    blocks = (
        (in_title, _pairs(in_title), _hashes([" ".join(title_words)])),
        _character_grams(title_words),
        (*_quantities(title), *([_year_bins("year", int(year[0]))] * 2 if year else [])),
        (*[in_title] * _TITLE_REPEATS, in_description),
        (in_description, pairs),
        (in_description[:_OPENING_WORDS], pairs[:_OPENING_WORDS]),
        (*_quantities(description), _bins("length", math.log1p(len(words)), (0.7, 1.4))) if words else (),
        [_attribute(name, value) for name, value in item.attributes.items()],
        [_hashes([label(item.category)])] if item.category else (),
        [_hashes([label(item.condition)])] if item.condition else (),
    )
    hashes = np.concatenate([part for block in blocks for part in block])
    numbers = np.repeat(np.arange(len(Block), dtype=np.uint32), [sum(map(len, block)) for block in blocks])
    buckets = (hashes + numbers * np.uint32(0x9E3779B9)) * np.uint32(0x85EBCA6B) >> (32 - BUCKET_BITS)
    keys, counts = np.unique(numbers << BUCKET_BITS | buckets, return_counts=True)
    new_price = stated_new_price(f"{item.title.casefold()}\n{description}")
    return Terms(
        keys.astype(np.int32),
        counts.astype(np.float32),
        (title_words + words)[:_KEPT_WORDS],
        bool(words),
        new_price,
    )


def _hashes(words: list[str]) -> np.ndarray:
    return np.fromiter(map(crc32, map(str.encode, words)), np.uint32, len(words))


def _pairs(hashes: np.ndarray) -> np.ndarray:
    return hashes[:-1] * np.uint32(0x01000193) + hashes[1:]


def _character_grams(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Runs of three and of four characters."""
    threes = _pairs(_pairs(np.frombuffer(f" {' '.join(words)} ".encode("utf-32-le"), np.uint32)))
    return threes, _pairs(threes)


def _quantities(text: str) -> list[np.ndarray]:
    """The first number given for each unit."""
    found: dict[str, float] = {}
    for match in islice(_QUANTITY.finditer(text), 24):
        found.setdefault(str(match.lastgroup), _value(match))
    return [_size_bins(unit, value) for unit, value in found.items()]


def _value(match: re.Match[str]) -> float:
    return float(re.sub(r"[,.](?=\d{3})", "", match["number"])) * (1000 if match["thousands"] else 1)


@lru_cache(maxsize=4096)
def _attribute(name: str, value: str) -> np.ndarray:
    name, value = label(name), "" if _MONEY_NAME.search(name) else label(mask_money(value))
    if _YEAR.fullmatch(value):
        return _year_bins(name, int(value))
    if number := _LEADING_NUMBER.match(value):
        return _size_bins(name, _value(number))
    return _hashes([f"{name}={value}"] if value else [])


def _year_bins(name: str, year: int) -> np.ndarray:
    return _bins(name, year, (2, 4, 8, 16))


def _size_bins(name: str, size: float) -> np.ndarray:
    return _bins(name, math.log1p(size), (0.25, 0.5, 1, 2))


@lru_cache(maxsize=4096)
def _bins(name: str, value: float, widths: tuple[float, ...]) -> np.ndarray:
    """Overlapping bins of several widths: the closer two numbers are, the more terms they share."""
    return _hashes(
        [f"{name} {width} {shift} {(value / width + shift) // 1}" for width in widths for shift in (0, 0.5)]
    )
