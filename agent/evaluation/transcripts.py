"""One form for people's dialogues and back ends', so that every measure treats them alike."""

from dataclasses import dataclass

from agent.training.reading import replay
from haggler.dialogues import Dialogue


@dataclass(frozen=True)
class Line:
    """`action` is message, or a formal act: offer, accept, reject or quit.

    `wanted` is the action and price of the back end's first choice, before the guard. `stock` says that the back
    end left the words to the agent.
    """

    role: str
    action: str
    text: str = ""
    price: float | None = None
    wanted: tuple[str, float | None] | None = None
    overruled: str = ""
    stock: bool = False


@dataclass(frozen=True)
class Transcript:
    """`scenario` is the human dialogue whose item and target were played. `price` is None without a deal."""

    scenario: Dialogue
    lines: tuple[Line, ...]
    price: float | None

    @property
    def asking(self) -> float:
        return float(self.scenario.item.price or 0)


def of_people(dialogue: Dialogue) -> Transcript:
    """The prices in their messages are those that the agent's reader finds."""
    heard = (one.price for _, one in replay(dialogue))
    lines = []
    for event in dialogue.events:
        price = next(heard) if event.text else event.price
        if event.text or event.action != "message":
            lines.append(Line(event.role, event.action, event.text, None if price is None else float(price)))
    return Transcript(dialogue, tuple(lines), dialogue.agreed_price)
