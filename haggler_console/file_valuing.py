"""Values every row of a file, in order, and prints or saves the results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click

from haggler import HagglerError, InvalidInput, Listing, Valuation
from haggler.listing import photo_bytes
from haggler_console.terminal import counted, err, printable
from haggler_console.valuation_view import about, to_json, valuation_fields
from indexer.encoders.runners import CORES
from indexer.files import Row, write_rows
from indexer.photos import decode_photo
from indexer.records import Identities
from indexer.steps import in_steps

ValueMany = Callable[[Sequence[Listing]], Sequence[Valuation | HagglerError]]

_ROWS_A_STEP = 32
_STEPS_AT_ONCE = min(CORES, 8)  # more would only fill a service's queue
_COLUMNS = ("market_value", "low", "high", "deal_price", "verdict", "confidence")


@dataclass(frozen=True)
class Priced:
    row: Row
    result: Valuation | HagglerError
    notes: tuple[str, ...]

    @property
    def id(self) -> str:
        return self.row.id or str(self.row.number)

    def columns(self) -> dict[str, object]:
        """The user's own columns, then ours. Where a name is taken, theirs stays as it is."""
        failed = isinstance(self.result, HagglerError)
        ours = {name: None if failed else getattr(self.result, name) for name in _COLUMNS}
        ours["note"] = str(self.result) if failed else "; ".join(self.notes)
        columns = dict(self.row.values)
        for name, value in ours.items():
            while name in columns:
                name = f"haggler_{name}"
            columns[name] = value
        return columns


def value_rows(rows: Iterable[Row], value_many: ValueMany) -> Iterator[Priced]:
    identify = Identities()  # the ids that indexing gives, so that an indexed row is not its own comparable
    items = (
        (row, row.listing and replace(row.listing, id=identify(row.listing, row.sold_price))) for row in rows
    )
    for priced in in_steps(partial(_value_step, value_many=value_many), items, _ROWS_A_STEP, _STEPS_AT_ONCE):
        yield from priced


def report(results: Iterable[Priced], as_json: bool, saved: Path | None) -> None:
    """Raises at the end if any row could not be valued."""
    failures, count = [], 0

    def announced() -> Iterator[Priced]:
        nonlocal count
        for priced in results:
            count += 1
            if isinstance(priced.result, HagglerError):
                failures.append(priced)
            if as_json or not saved:
                click.echo(_json_line(priced) if as_json else _plain_line(priced))
            yield priced

    if saved:
        write_rows(saved, (priced.columns() for priced in announced()))
        err.print(f"Wrote {counted(count, 'row')} to {saved}.", soft_wrap=True)
    else:
        deque(announced(), maxlen=0)
    if failures:
        first = failures[0]
        raise InvalidInput(
            f"{len(failures):,} of {counted(count, 'item')} could not be valued; row {first.row.number}: {first.result}"
        )


def _value_step(step: Sequence[tuple[Row, Listing | None]], value_many: ValueMany) -> list[Priced]:
    results = iter(value_many([item for _, item in step if item]))
    priced = []
    for row, item in step:
        result = next(results) if item else InvalidInput(row.problem)
        notes = (*row.notes, *([row.problem] if item and row.problem else []))
        if item and item.photos and isinstance(result, InvalidInput):
            item, lost = _without_bad_photos(item)
            result, notes = value_many([item])[0], notes + lost
        priced.append(Priced(row, result, notes))
    return priced


def _without_bad_photos(item: Listing) -> tuple[Listing, tuple[str, ...]]:
    good, problems = [], []
    for photo in item.photos:
        try:
            decode_photo(photo_bytes(photo), 0)
            good.append(photo)
        except InvalidInput as error:
            problems.append(str(error))
    return replace(item, photos=tuple(good)), tuple(problems)


def _json_line(priced: Priced) -> str:
    if isinstance(priced.result, HagglerError):
        return to_json({"id": priced.id, "error": str(priced.result)})
    return to_json(
        valuation_fields(priced.result)
        | {"id": priced.id}
        | ({"notes": priced.notes} if priced.notes else {})
    )


def _plain_line(priced: Priced) -> str:
    result, title = (
        priced.result,
        priced.row.listing.title if priced.row.listing else f"row {priced.row.number}",
    )
    if isinstance(result, HagglerError):
        return printable(f"{title}: not valued, {result}")
    value, low, high = (
        about(amount, result.currency) for amount in (result.market_value, result.low, result.high)
    )
    remarks = [
        f"{result.confidence} confidence",
        *([f"asking is {result.verdict}"] * (result.verdict != "unknown")),
        *priced.notes,
    ]
    return printable(f"{value:>10}  {f'{low} to {high}':22}  {title} ({', '.join(remarks)})")
