"""A file's prices. What one cell leaves open (the decimal mark, the currency) the others may settle."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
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


class _Cell(NamedTuple):
    field: str
    value: object
    written: Written
    signs: tuple[str, ...]
    scale: Decimal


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
        self._currency_headers = fields.get("currency", ())
        self._columns = [
            (field, header, *headers.units(header))
            for field in headers.MONEY_FIELDS
            for header in fields.get(field, ())
        ]
        self._parse = lru_cache(maxsize=None, typed=True)(parse_price)
        self._currency = lru_cache(maxsize=None)(self._currency_of)
        written, sign_sets = set(), set()
        for row in rows:
            cells = self._cells(row)
            written.update([cell.written for cell in cells])
            sign_sets.add(self._signs(row, cells))
        self._marks = {price.decimal for price in written} - {""}
        # Prices that were computed, not typed, have long fractions, so three decimals are no surprise.
        self._computed = any(price.decimal and price.amount and price.amount * 1000 % 1 for price in written
                             if price.amount and price.amount < limits.AMOUNT)  # fmt: skip
        named = {self._currency(signs) for signs in sorted(sign_sets) if signs} - {None}
        self._fallback = options.currency or (None if len(named) > 1 else named.pop() if named else usual)

    def read(self, row: Cells) -> Prices:
        cells = self._cells(row)
        signs = self._signs(row, cells)
        currency = self._currency(signs) if signs else self._fallback
        amounts: dict[str, Decimal] = {}
        problems: dict[str, str] = {}
        for cell in cells:
            if cell.written.amount is None:
                problems[cell.field] = cell.written.problem
            elif currency is None:
                problems[cell.field] = self._currency_problem(signs)
            elif (amount := self._amount(cell, currency)) > limits.AMOUNT:
                problems[cell.field] = _TOO_LARGE
            else:
                amounts[cell.field] = to_amount(amount, currency)
        if not problems:
            return Prices(**amounts, currency=currency or "")  # type: ignore[arg-type]
        answer_problem = problems.pop("true_price", "")
        problem = next((problem for problem in problems.values() if problem in _IMPOSSIBLE), "")
        if not problem and problems and not amounts.keys() & {"price", "sold_price"}:
            problem = problems.get("sold_price") or problems["price"]
        notes = [_LOST[field] for field in (*problems, *(["true_price"] if answer_problem else []))]
        found = map(amounts.get, headers.MONEY_FIELDS)
        return Prices(
            next(found), next(found), next(found), currency or "", problem, () if problem else tuple(notes)
        )

    def _cells(self, row: Cells) -> list[_Cell]:
        """Each money field's first cell that is not blank."""
        cells: list[_Cell] = []
        for field, header, sign, scale in self._columns:
            value = row.get(header)
            if value is None or (cells and cells[-1].field == field):
                continue
            written = self._parse(value) if type(value) in (str, int, float) else parse_price(value)
            if written.amount or written.problem:
                signs = (*written.signs, sign) if sign else written.signs
                cells.append(_Cell(field, value, written, signs, Decimal(1) if written.scaled else scale))
        return cells

    def _signs(self, row: Cells, cells: Sequence[_Cell]) -> tuple[str, ...]:
        signs = tuple([sign for cell in cells for sign in cell.signs])
        named = first_text(row, self._currency_headers)
        return (*signs, named.upper()) if named else signs

    def _currency_of(self, signs: tuple[str, ...]) -> str | None:
        return currency_of(signs, self._options.currency)

    @staticmethod
    def _currency_problem(signs: tuple[str, ...]) -> str:
        if not signs:
            return "the price names no currency, and the file has several"
        return (
            "the row names two currencies" if all(map(currencies_of, signs)) else "the currency is not known"
        )

    def _amount(self, cell: _Cell, currency: str) -> Decimal:
        assert cell.written.amount is not None
        amount = cell.written.amount * cell.scale
        return amount / 1000 if cell.written.doubtful and self._is_decimal(cell, currency) else amount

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


_LOST = {
    "price": "the asking price is not an amount",
    "sold_price": "the sold price is not an amount",
    "true_price": "the true price is not an amount",
}
