"""Measures the reader against the prices that a data set's own rules labelled.

Those labels call any plausible number a price, "$2600 is out of my range" too. So a label is trusted only when
something else bears it out, and the groups below are drawn without the reader's help.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from agent.reading.message import Heard, read
from agent.reading.prices import Table
from haggler.dialogues import Dialogue, Event
from haggler.errors import InvalidInput
from haggler.negotiation import Role, opposite

CONFIRMED = "one number, labelled a price, later sent as the formal offer"
OTHER_NUMBERS = "numbers, none labelled a price or near the asking price"
NO_NUMBER = "no digits, and no price labelled"
UNCONFIRMED = "one number, labelled a price, not borne out"
TRUSTED = (CONFIRMED, OTHER_NUMBERS, NO_NUMBER)

_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


@dataclass(frozen=True)
class Judged:
    group: str
    text: str
    label: float | None
    heard: Decimal | None

    @property
    def agrees(self) -> bool:
        return self.label == (None if self.heard is None else float(self.heard))


def replay(dialogue: Dialogue) -> Iterator[tuple[Event, Heard]]:
    """Each message of a dialogue, read against the prices heard before it."""
    asking = dialogue.item.price
    if not asking:
        return
    standing: dict[Role, Decimal | None] = {"seller": asking, "buyer": None}
    for event in dialogue.events:
        if event.text:
            role: Role = "seller" if event.role == "seller" else "buyer"
            heard = read(
                event.text, Table(role, dialogue.item, asking, standing[role], standing[opposite(role)])
            )
            standing[role] = heard.price or standing[role]
            yield event, heard


def judge(dialogues: Iterable[Dialogue]) -> list[Judged]:
    """Every message that falls in one of the four groups."""
    judged = [
        Judged(group, event.text, event.labelled_price, heard.price)
        for dialogue in dialogues
        for event, heard in replay(dialogue)
        if event.labelled_intent and (group := _group(event, dialogue))
    ]
    if not judged:
        raise InvalidInput(
            "no message in the file has labels in its `metadata`; the validation split has them"
        )
    return judged


def _group(event: Event, dialogue: Dialogue) -> str | None:
    numbers = [float(found.replace(",", "")) for found in _NUMBER.findall(event.text)]
    asking = float(dialogue.item.price or 0)
    if event.labelled_price is None:
        if not numbers:
            return NO_NUMBER
        return None if any(0.3 * asking <= number <= 1.5 * asking for number in numbers) else OTHER_NUMBERS
    if numbers != [event.labelled_price]:
        return None
    offered = any(later.price == event.labelled_price for later in dialogue.events)
    return CONFIRMED if offered else UNCONFIRMED
