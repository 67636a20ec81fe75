"""What a model is asked to write for a move, and how its words become the move's text."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from agent import facts, guard
from agent.backend import Move
from agent.drafting import checks, tokens
from agent.drafting.tokens import PRICE
from agent.reading.message import Heard
from agent.reading.numerals import tidy
from agent.state import State
from agent.wording.compose import compose

_UNLEARNT = {"unclear", "tentative", "lukewarm", "claiming", "meddling", "robot"}
GREETINGS = ("hi", "hello", "hey")
_ABOUT_PRICE = re.compile(
    r"\b(?:(?:any|for|take|accept) less|"
    r"(?:on|about|with|lower|drop|take|accept|consider) (?:the|your|my) (?:price|offer)|a deal)\b"
)
_INVITATION = re.compile(r"\b(?:know|questions?|help|think\w*|looking|mind|interest\w*|do for you)\b")
_DEAL = "It's a deal."  # people closed with a button, so their words alone do not say that the deal is made


@dataclass(frozen=True)
class Assignment:
    """`answer` is the quoted reply to their questions, which goes before the decoder's words."""

    move: Move
    state: State
    heard: Heard | None
    answer: str

    @cached_property
    def fillings(self) -> dict[str, str]:
        brief, price = self.state.brief, self.state.own if self.move.price is None else self.move.price
        amounts = tokens.slots(price, self.state.theirs, brief.item.price)
        return {slot: brief.money(amount) for amount, slot in amounts.items()}

    @property
    def needs_price(self) -> bool:
        asked = self.heard is not None and "pricing" in self.heard.cues
        return self.move.price is not None or (asked and self.state.own is not None)

    @property
    def may_greet(self) -> bool:
        return not self.answer and not self.state.said(own=True)

    def worded(self, words: list[str]) -> Move:
        own = self._own(words)
        closing = _DEAL if own.act == "accept" and "deal" not in words else ""
        return replace(own, text=" ".join(filter(None, [self.answer, own.text, closing])))

    def is_met_by(self, words: list[str]) -> bool:
        own = self._own(words)
        new = checks.sentences(own.text or "")
        said = {one for turn in self.state.turns for one in checks.sentences(turn.text) if " " in one}
        if len(set(new)) < len(new) or said.intersection(new) or words.count(PRICE) > 1:
            return False
        if any(checks.is_garbled(one, self.state) for one in new):
            return False
        if words and not checks.says_what_it_means(own, self.state, self.heard):
            return False
        return not self.answer or guard.text_fault(self.worded(words), self.state, self.heard) is None

    def _own(self, words: list[str]) -> Move:
        price = self.state.own if self.move.act == "negotiate" and PRICE in words else self.move.price
        return replace(self.move, price=price, text=tokens.spell(words, self.fillings))


def assign(move: Move, state: State, heard: Heard | None) -> Assignment | None:
    """None if the move is one that people made with a button, or one that they seldom made in this situation."""
    brief, cues = state.brief, heard.cues if heard else frozenset()
    wordless = move.act in ("reject", "quit") or (move.act == "offer" and move.price != state.theirs)
    waiting = "thinking" in cues and brief.role == "seller" and move.act == "negotiate"
    holding = move.act == "negotiate" and bool(heard and state.own and (heard.price or heard.act == "accept"))
    if wordless or waiting or holding or is_unlearnt(state, heard):
        return None
    return Assignment(move, state, heard, quoted_answer(state, heard))


def is_unlearnt(state: State, heard: Heard | None) -> bool:
    """People in the training data never met such a message, so a model has nothing to say to it."""
    return heard is not None and bool(heard.cues & _UNLEARNT or facts.refused_terms(heard.terms, state.brief))


def in_stock_words(move: Move, state: State, heard: Heard | None) -> Move:
    """The move with no text, for the agent to word. It restates the price if the talk is about the price."""
    if move.act != "negotiate" or heard is None or "unclear" in heard.cues:
        return move
    about_price = (
        heard.price is not None or heard.act != "negotiate" or heard.cues & {"pricing", "probing", "lukewarm"}
    )
    return replace(move, price=state.own) if about_price else move


def quoted_answer(state: State, heard: Heard | None) -> str:
    """Questions about the price, and a seller's "what would you like to know?", are the decoder's to answer."""
    questions = [one for one in (heard.questions if heard else ()) if not _ABOUT_PRICE.search(tidy(one))]
    if state.brief.role == "buyer":
        questions = [one for one in questions if not _INVITATION.search(tidy(one))]
    if not questions:
        return ""
    return compose(Move("negotiate"), state, Heard(questions=tuple(questions))).text or ""
