"""A file's prices. What one cell leaves open (the decimal mark, the currency) the others may settle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import NamedTuple

from haggler import limits
from haggler.errors import InvalidInput
from haggler.money import decimals, to_amount
from indexer.files import headers, prices
from indexer.files.cells import Cells, first_text, to_line
from indexer.files.currencies import currencies_of, currency_of
from indexer.files.options import ReadOptions
from indexer.files.prices import Written, parse_price

_TOO_LARGE = f"the price is over the limit of {limits.AMOUNT:,}"
_IMPOSSIBLE = (prices.NEGATIVE, prices.NOT_FINITE, _TOO_LARGE)
_LOST = {
    "price": "the asking price is not an amount",
    "sold_price": "the sold price is not an amount",
    "true_price": "the true price is not an amount",
}
# Where "1.250" is how a thousand and a quarter is written.
_POINT_GROUPS = frozenset("EUR IDR BRL TRY DKK NOK SEK ISK VND ARS CLP COP UYU RON HUF CZK PLN RSD".split())  # noqa: SIM905


class Prices(NamedTuple):
    price: Decimal | None = None
    sold_price: Decimal | None = None
    true_price: Decimal | None = None
    currency: str = ""
    problem: str = ""
    notes: tuple[str, ...] = ()

    @property
    def impossible(self) -> bool:
        """A negative price is an error in the row, where "Please contact" is only a missing price."""
        return self.problem in _IMPOSSIBLE


@dataclass(frozen=True, eq=False)
class _Cell:
    """One for each distinct value of a column, so that a price which recurs is worked out once."""

    field: str
    value: object
    written: Written
    signs: tuple[str, ...]  # the header's too
    scale: Decimal  # the header's


class PriceReader:
    def __init__(
        self,
        rows: Sequence[Cells],
        fields: Mapping[str, Sequence[str]],
        options: ReadOptions,
        usual: str = "",
    ) -> None:
        """`usual` is the currency that this kind of file is known to be in."""
        self._options = options
        self._cell = lru_cache(maxsize=None, typed=True)(_to_cell)
        self._currency = cache(partial(currency_of, hint=options.currency))
        self._amount = cache(self._to_amount)
        columns = [(field, header) for field in headers.MONEY_FIELDS for header in fields.get(field, ())]
        self._cells = [self._cells_of(row, columns) for row in rows]
        self._signs = [
            _signs_of(cells, first_text(row, fields.get("currency", ())))
            for row, cells in zip(rows, self._cells, strict=True)
        ]
        proofs = [cell.written for cell in set().union(*self._cells) if cell.written.decimal]
        self._marks = {price.decimal for price in proofs}
        # Prices that were computed, not typed, have long fractions, so three decimals are no surprise.
        self._computed = any(price.amount and 1000 % price.amount.as_integer_ratio()[1] for price in proofs)
        named = {self._currency(signs) for signs in sorted(set(self._signs)) if signs} - {None}
        self._fallback = options.currency or (None if len(named) > 1 else named.pop() if named else usual)

    def read(self, at: int) -> Prices:
        """The prices of the row at this index."""
        signs = self._signs[at]
        currency = self._currency(signs) if signs else self._fallback
        amounts: dict[str, Decimal] = {}
        problems: dict[str, str] = {}
        for cell in self._cells[at]:
            if cell.written.amount is None:
                problems[cell.field] = cell.written.problem
            elif currency is None:
                problems[cell.field] = _currency_problem(signs)
            elif (amount := self._amount(cell, currency)) is None:
                problems[cell.field] = _TOO_LARGE
            elif not amount:
                problems[cell.field] = prices.FREE
            else:
                amounts[cell.field] = amount
        problem = _deciding_problem(problems, amounts) if problems else ""
        notes = tuple(_LOST[field] for field in problems) if problems and not problem else ()
        get = amounts.get
        return Prices(get("price"), get("sold_price"), get("true_price"), currency or "", problem, notes)

    def _cells_of(self, row: Cells, columns: Sequence[tuple[str, str]]) -> tuple[_Cell, ...]:
        """Each money field's first cell that is not blank."""
        cells: dict[str, _Cell] = {}
        for field, header in columns:
            if field not in cells:
                value = row.get(header)
                cell = (self._cell if type(value) in (str, int, float) else _to_cell)(field, header, value)
                if cell.written.amount or cell.written.problem:
                    cells[field] = cell
        return tuple(cells.values())

    def _to_amount(self, cell: _Cell, currency: str) -> Decimal | None:
        assert cell.written.amount is not None
        amount = cell.written.amount * cell.scale
        if cell.written.doubtful and self._is_decimal(cell, currency):
            amount /= 1000
        return to_amount(amount, currency) if amount <= limits.AMOUNT else None

    def _is_decimal(self, cell: _Cell, currency: str) -> bool:
        """Whether the mark in "1.250" or "1,250" is a decimal one."""
        mark = cell.written.doubtful
        if self._options.decimal:
            return mark == self._options.decimal
        if self._marks and mark not in self._marks:
            return False
        takes_three_decimals = cell.written.scaled or cell.scale > 1 or decimals(currency) == 3
        if self._marks == {mark} and (takes_three_decimals or self._computed):
            return True
        groups_here = mark == "," or currency in _POINT_GROUPS
        if groups_here and not takes_three_decimals and (cell.written.signs or not self._marks):
            return False
        other = "," if mark == "." else "."
        raise InvalidInput(
            f'the "{mark}" in the price "{to_line(cell.value)}" could mark thousands or decimals: '
            f'pass --decimal "{other}" for thousands, or --decimal "{mark}" for decimals'
        )


def _to_cell(field: str, header: str, value: object) -> _Cell:
    written = parse_price(value)
    sign, scale = headers.units(header)
    signs = (*written.signs, sign) if sign else written.signs
    return _Cell(field, value, written, signs, Decimal(1) if written.scaled else scale)


def _signs_of(cells: Sequence[_Cell], named: str) -> tuple[str, ...]:
    signs = (named.upper(),) if named else ()
    return sum([cell.signs for cell in cells], signs)


def _currency_problem(signs: tuple[str, ...]) -> str:
    if not signs:
        return "the price names no currency, and the file has several"
    return "the row names two currencies" if all(map(currencies_of, signs)) else "the currency is not known"


def _deciding_problem(problems: Mapping[str, str], amounts: Mapping[str, Decimal]) -> str:
    """A sale still counts when its asking price is words, and an advert when it is "not sold"."""
    found = [problems[field] for field in ("sold_price", "price") if field in problems]
    impossible = [problem for problem in found if problem in _IMPOSSIBLE]
    return next(iter(impossible if amounts.keys() & {"price", "sold_price"} else impossible or found), "")
