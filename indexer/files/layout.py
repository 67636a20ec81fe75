"""Which column of a file holds which field, which describe the item, and which are left out."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from haggler.errors import InvalidInput
from indexer.files import headers, limits
from indexer.files.cells import Cells, to_line
from indexer.files.dates import is_date
from indexer.files.headers import MONEY_FIELDS, key
from indexer.files.options import ReadOptions
from indexer.files.prices import parse_price

_SAMPLE = 50  # cells of a column that are looked at
_TITLE_PARTS = (("year",), ("make", "brand", "manufacturer"), ("model",), ("trim", "variant"))
_COCOA = frozenset({"post id", "item", "image urls"})


@dataclass(frozen=True)
class Layout:
    fields: dict[str, tuple[str, ...]]  # of a field's headers, a row uses the first that is not blank
    title_parts: tuple[str, ...]  # joined, where no one column is the title
    attributes: dict[str, str]  # header -> attribute name
    unused: dict[str, str]  # header -> why
    cocoa: bool  # the file is from CoCoA's Craigslist scraper

    @property
    def headers(self) -> set[str]:
        return {*self.title_parts, *self.attributes, *self.unused}.union(*self.fields.values())


class Columns:
    """A file's cells, by column."""

    def __init__(self, rows: Sequence[Cells]) -> None:
        self.rows = rows
        self._cells: dict[str, list[object]] = defaultdict(list)
        for row in rows:
            for name, cell in row.items():
                self._cells[name].append(cell)
        self.names = list(self._cells)
        if len(self.names) > limits.KEYS:
            raise InvalidInput(f"it is over the limit of {limits.KEYS:,} different keys")

    def named(self, header: str) -> tuple[str, ...]:
        """The columns that the user means by `header`. "Year+Make+Model" means three."""
        if header in self.names:
            return (header,)
        if "+" in header and all(parts := [self.named(part.strip()) for part in header.split("+")]):
            return tuple(part[0] for part in parts)
        return tuple(name for name in self.names if key(name) == key(header) != "")[:1]

    def sample(self, header: str, size: int = _SAMPLE) -> list[str]:
        return list(islice(filter(None, map(to_line, self._cells[header])), size))

    def mostly(self, header: str, test: Callable[[str], object]) -> bool:
        sample = self.sample(header)
        return 2 * sum(map(bool, map(test, sample))) > len(sample)


def find_layout(columns: Columns, options: ReadOptions) -> Layout:
    ignored = {name for header in options.ignore for name in columns.named(header)}
    chosen = {
        field: columns.named(header)
        for field, header in options.columns.items()
        if not header or columns.named(header)
    }
    title_parts = chosen.pop("title") if len(chosen.get("title", ())) > 1 else ()
    taken = ignored.union(*chosen.values())
    free = [name for name in columns.names if name not in taken]
    known = list(filter(headers.meanings, free))
    fields = {
        field: chosen[field] if field in chosen else _recognise(field, known, columns)
        for field in headers.FIELDS
    }
    if title_parts or not fields["title"]:
        fields["title"], title_parts = (), title_parts or _title_parts(free, columns)
    _settle_prices(fields, columns, options, chosen)
    if options.need_price and not any(fields[field] for field in MONEY_FIELDS[:2]):
        candidates = [name for name in free if columns.mostly(name, _is_amount)]
        likeliest = max(candidates, key=lambda name: _is_money(name, columns), default="")
        raise _missing("price", likeliest, columns)

    attributes, unused = {}, dict.fromkeys(ignored, "ignored")
    used = set().union(*fields.values())
    for name in free:
        if name not in used:
            if why := _why_unused(
                name, columns, fields["price"] + fields["sold_price"] + fields["true_price"]
            ):
                unused[name] = why
            else:
                attributes[name] = headers.attribute_name(name)
    fields = {field: names for field, names in fields.items() if names}
    return Layout(fields, title_parts, attributes, unused, set(map(key, columns.names)) >= _COCOA)


def _recognise(field: str, free: Sequence[str], columns: Columns) -> tuple[str, ...]:
    ranked = sorted(
        (headers.meanings(name)[field], at) for at, name in enumerate(free) if field in headers.meanings(name)
    )
    sure = tuple(free[at] for (doubtful, rank), at in ranked if not doubtful and rank < headers.WITH_UNIT)
    sure = sure or tuple(free[at] for (doubtful, _), at in ranked if not doubtful)
    if field == "id":  # a product can be listed many times
        sure = tuple(name for name in sure if "product" not in key(name))
    if field == "url":  # some scrapers put a link's text under "link"
        sure = tuple(sorted(sure, key=lambda name: not columns.mostly(name, lambda text: "/" in text)))
    if any(columns.sample(name, 1) for name in sure):
        return sure
    likely = [free[at] for _, at in ranked if _bears_out(field, free[at], columns)]
    if field == "title":  # beside "Item", "Name" may be the seller's
        likely.sort(key=lambda name: -_vocabulary(name, columns))
    return tuple(likely[:1]) or sure


def _vocabulary(name: str, columns: Columns) -> int:
    return len(set(" ".join(columns.sample(name)).split()))


def _bears_out(field: str, name: str, columns: Columns) -> bool:
    """Whether a column whose name has several uses holds this field."""
    if field == "id":
        ids = columns.sample(name, len(columns.rows))
        return 0 < len(ids) == len(set(ids))
    if field == "date":
        return columns.mostly(name, is_date) and (key(name) != "sold" or not columns.mostly(name, _is_amount))
    if field == "description":  # a car's "body" is one word
        return columns.mostly(name, lambda text: text.count(" ") >= 2)
    if field == "title":
        return columns.mostly(name, _is_wording)
    if field == "sold_price" and key(name) != "final":
        # Beside a plain "price", a "sale price" may be a discount and "sold" a count.
        others = {key(other) for other in columns.names if "price" in headers.meanings(other)}
        if key(name) == "sold" and not columns.mostly(name, _has_currency_sign):
            return any("ask" in other for other in others) and columns.mostly(name, _is_more_than_one)
        if key(name) != "sold" and others and not any("ask" in other or "list" in other for other in others):
            return False
    return columns.mostly(name, _is_amount)


def _is_wording(text: str) -> bool:
    return any(map(str.isalpha, text)) and "://" not in text and not _is_amount(text)


def _is_amount(text: str) -> bool:
    return parse_price(text).amount is not None


def _is_more_than_one(text: str) -> bool:
    return (parse_price(text).amount or 0) > 1


def _title_parts(free: Sequence[str], columns: Columns) -> tuple[str, ...]:
    """Vehicles and phones are often listed by make and model, with no title."""
    parts = [next((name for name in free if key(name) in names), "") for names in _TITLE_PARTS]
    if parts[1] and parts[2]:
        return tuple(filter(None, parts))
    if any(map(_is_amount, free)) and not any(map(headers.meanings, free)):
        raise InvalidInput(
            'it seems to have no header: add a first row that names the columns, as in "title,price"'
        )
    candidates = [name for name in free if columns.mostly(name, _is_wording)]

    def likelihood(name: str) -> tuple[bool, int]:
        is_other = headers.meanings(name).keys() - {"description"} or re.search(
            "locat|city|address", key(name)
        )
        return not is_other, _vocabulary(name, columns)

    raise _missing("title", max(candidates, key=likelihood, default=""), columns)


def _missing(field: str, likeliest: str, columns: Columns) -> InvalidInput:
    names = ", ".join(name[:30] for name in columns.names[:15]) + (", ..." if len(columns.names) > 15 else "")
    flag = shlex.quote(f"{field}={likeliest[:100] or 'HEADER'}")
    return InvalidInput(
        f"no column is known to be the {field} (the headers are {names}): pass --column {flag}"
    )


def _settle_prices(
    fields: dict[str, tuple[str, ...]],
    columns: Columns,
    options: ReadOptions,
    chosen: dict[str, tuple[str, ...]],
) -> None:
    """Applies --sold, and refuses two columns that each claim to be the price."""
    if options.sold and not fields["sold_price"]:
        asking = tuple(name for name in fields["price"] if "ask" in key(name))
        sold = tuple(name for name in fields["price"] if name not in asking)
        fields["price"], fields["sold_price"] = (asking, sold) if sold else ((), asking)
    for field in MONEY_FIELDS:
        names = fields[field]
        if len(names) < 2 or field in chosen:
            continue
        for row in columns.rows:
            amounts = {amount: name for name in names if (amount := parse_price(row.get(name)).amount)}
            if len(amounts) > 1:
                first, second, *_ = amounts.values()
                raise InvalidInput(
                    f'the columns "{first}" and "{second}" give different prices: '
                    f"say which to read, as in --column {shlex.quote(f'{field}={first}')}"
                )


def _why_unused(name: str, columns: Columns, price_columns: Sequence[str]) -> str:
    if _is_money(name, columns) or any(_tracks(name, price, columns) for price in price_columns):
        return "could give the price away"
    if fields := sorted(headers.meanings(name).keys() - {"description"}):
        return f"not taken as the {fields[0]}"
    if headers.is_bookkeeping(name):
        return "not about the item"
    return "links" if columns.mostly(name, lambda text: text.startswith(("http://", "https://"))) else ""


def _is_money(name: str, columns: Columns) -> bool:
    return headers.is_about_money(name) or columns.mostly(name, _has_currency_sign)


def _has_currency_sign(text: str) -> bool:
    # Short words such as "ft" and "R" are currencies in a price column, and sizes elsewhere.
    return any(
        not sign.isalpha() or len(sign) > 2 or sign in ("Rs", "Rp") for sign in parse_price(text).signs
    )


def _tracks(name: str, price: str, columns: Columns) -> bool:
    """Whether a column is the price again under another name, perhaps in cents or another currency."""
    pairs = {
        (amount, other)
        for row in columns.rows[:_SAMPLE]
        if name in row
        and (other := parse_price(row[name]).amount)
        and (amount := parse_price(row.get(price)).amount)
    }
    ratios = sorted(other / amount for amount, other in pairs)
    return len(ratios) >= 5 and ratios[-1] * 100 < ratios[0] * 101 and max(pairs)[0] > 2 * min(pairs)[0]
