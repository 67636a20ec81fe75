"""Messages as tokens and back again. An amount becomes a slot, so that the network never reads or writes one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import get_args

from agent import claims
from agent.reading.numerals import localised, numerals, tidy
from agent.state import State
from haggler.listing import Listing
from haggler.negotiation import Act, Role, Turn, opposite

ACTS: tuple[Act, ...] = get_args(Act)
PAD, UNKNOWN, END, NUMBER = "<pad>", "<unknown>", "<end>", "<number>"
PRICE, THEIRS, ASKING = "<price>", "<theirs>", "<asking>"  # the speaker's, the listener's and the listing's
ANSWER = "<answer>"  # stands for the reply to a question, which is quoted and never generated
SPECIAL = (PAD, UNKNOWN, END, NUMBER, PRICE, THEIRS, ASKING, ANSWER, "<seller>", "<buyer>")
SPECIAL_AND_ACTS = (*SPECIAL, *(f"<{act}>" for act in ACTS))
MESSAGE_TOKENS = 32
_TITLE_TOKENS, _LISTING_TOKENS = 16, 48

_MARKS = frozenset(".,!?")
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|[.,!?]")


class Vocabulary:
    """The decoder can write the first `spoken` words. The encoder reads them all."""

    def __init__(self, words: Sequence[str], spoken: int) -> None:
        self.words, self.spoken = tuple(words), spoken
        self._ids = {word: id for id, word in enumerate(words)}

    def __getitem__(self, word: str) -> int:
        return self._ids.get(word, self._ids[UNKNOWN])

    def ids(self, words: Iterable[str]) -> list[int]:
        return [self[word] for word in words]


def slots(price: Decimal | None, facing: Decimal | None, asking: Decimal | None) -> dict[Decimal, str]:
    """Which slot each amount goes in. Where two are equal, the later one here wins."""
    named = ((facing, THEIRS), (asking, ASKING), (price, PRICE))
    return {amount: slot for amount, slot in named if amount is not None}


def tokenise(text: str, amounts: Mapping[Decimal, str], currency: str = "") -> list[str]:
    return [one if isinstance(one, str) else amounts.get(one, NUMBER) for one in _split(text, currency)]


@lru_cache(maxsize=4096)  # every turn reads the listing and the earlier turns again
def _split(text: str, currency: str) -> tuple[str | Decimal, ...]:
    parts: list[str | Decimal] = []
    plain, since = localised(tidy(text), currency), 0
    for numeral in numerals(plain):
        if not claims.is_idiom(numeral):
            parts += [*_WORD.findall(plain, since, numeral.start), numeral.value]
            since = numeral.end
    parts += _WORD.findall(plain, since)
    return tuple(one for one, last in zip(parts, ["", *parts], strict=False) if not {one, last} <= _MARKS)


def spell(words: Sequence[str], fillings: Mapping[str, str]) -> str:
    """The copy mechanism (section 3.7): the sentences as a person would type them, with each slot filled."""
    text = re.sub(r" (?=[.,!?])", "", " ".join(words)).rstrip(",")
    text = re.sub(r"(?:^|(?<=[.!?] ))[a-z]|\bi\b", lambda letter: letter[0].upper(), text)
    text += "." if text and text[-1] not in ".!?" else ""
    return re.sub(r"<\w+>", lambda slot: fillings.get(slot[0], slot[0]), text)


def listing_tokens(item: Listing) -> list[str]:
    title = tokenise(f"{item.category} {item.title}", {})[:_TITLE_TOKENS]
    return [END, *title, *tokenise(item.description[:1000], {})][:_LISTING_TOKENS]


def turn_tokens(role: Role, turn: Turn, facing: Decimal | None, item: Listing) -> list[str]:
    """A formal act is read without its words, since the people in the training data pressed a button."""
    if turn.act in ("offer", "accept", "quit"):
        return [f"<{role}>", f"<{turn.act}>"]
    words = tokenise(turn.text, slots(turn.price, facing, item.price), item.currency)
    return [f"<{role}>", *words[1 - MESSAGE_TOKENS :]]  # a price usually comes last


def history_tokens(state: State, most: int) -> list[list[str]]:
    """The last `most` turns."""
    brief, history = state.brief, []
    standing: dict[Role, Decimal | None] = {"seller": brief.item.price, "buyer": None}
    for place, turn in enumerate(state.turns):
        role = opposite(brief.role) if turn.speaker == "other" else brief.role
        if place >= len(state.turns) - most:
            history.append(turn_tokens(role, turn, standing[opposite(role)], brief.item))
        if turn.price is not None:
            standing[role] = turn.price
    return history
