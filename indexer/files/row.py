"""One row of a user's file, and what became of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from haggler.listing import Listing


@dataclass(frozen=True)
class Row:
    """`problem` and `notes` use the same words for the same kind of trouble, so they can be counted."""

    file: Path
    number: int  # the line, spreadsheet row or record that the user would look for
    values: Mapping[str, object]  # as written, under the user's own headers
    listing: Listing | None
    sold_price: Decimal | None = None
    true_price: Decimal | None = None  # the answer in a held-out file; never part of `listing`
    problem: str = ""  # why there is no listing, or why it has no price
    notes: tuple[str, ...] = ()  # what was lost without losing the row
    id: str = ""
    unit: str = "line"  # what `number` counts: "line", "row" or "record"

    @property
    def place(self) -> str:
        return f"{self.file}, {self.unit} {self.number}"
