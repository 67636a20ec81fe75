"""The text that the language model reads and writes (STRCAT in the paper's appendix A.1), and its tokens.

    Bike trek fx #. Size # cm. New tires.
     Buyer: Hi, would you take $?
     Seller: I can't do @. How about $?
     Buyer: accept

An amount is a mark: $ is the speaker's price, @ the listener's, & the asking price and # any other number. A
message is reduced to words and stops first, so nothing that a person types can pass for a mark, a speaker or an act.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from agent.drafting import tokens
from agent.state import State
from haggler.negotiation import Act

FORMAL: tuple[Act, ...] = ("offer", "accept", "reject", "quit")  # each is one word, in lower case
MARKS = {tokens.PRICE: "$", tokens.THEIRS: "@", tokens.ASKING: "&", tokens.NUMBER: "#"}
UTTERANCE_TOKENS = 36

_LISTING_TOKENS = 64
_REMEMBERED = 8  # turns at least. Older ones are dropped this many at a time, so that the cache mostly holds
_SLOTS = {mark: slot for slot, mark in MARKS.items()}
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|[.,!?$@&#]")

Ids = tuple[int, ...]


class Transcriber:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self.ids = lru_cache(4096)(self._ids)
        self.end = self.ids("\n")[-1]
        self.acts = {act: self.ids(f" {act}")[0] for act in FORMAL}
        self.marks = {slot: self.ids(f" {mark}")[-1] for slot, mark in MARKS.items()}

    def passages(self, state: State) -> list[Ids]:
        """The listing, and then each remembered turn."""
        forgotten = max(len(state.turns) - _REMEMBERED, 0) // _REMEMBERED * _REMEMBERED
        turns = tokens.history_tokens(state, len(state.turns) - forgotten)
        return [self.listing(tokens.listing_tokens(state.brief.item)), *map(self.turn, turns)]

    def listing(self, words: Sequence[str]) -> Ids:
        return (*self.ids(tokens.spell(words[1:], MARKS))[:_LISTING_TOKENS], self.end)

    def turn(self, words: Sequence[str]) -> Ids:
        """`words` begins with the speaker."""
        return self.cue(words[0].strip("<>")) + self.utterance(words[1:])

    def cue(self, role: str) -> Ids:
        return self.ids(f" {role.capitalize()}:")

    def utterance(self, words: Sequence[str]) -> Ids:
        words = [word for word in words if word != tokens.ANSWER]
        if words and words[0].startswith("<") and words[0].strip("<>") in FORMAL:
            return (*self.ids(f" {words[0].strip('<>')}"), self.end)
        said = self.ids(f" {tokens.spell(words, MARKS)}") if words else ()
        return (*said[1 - UTTERANCE_TOKENS :], self.end)  # a price usually comes last

    def words(self, ids: Sequence[int]) -> list[str]:
        text = self._tokenizer.decode(list(ids), clean_up_tokenization_spaces=False)
        return [_SLOTS.get(word, word) for word in _WORD.findall(text.lower())]

    def _ids(self, text: str) -> Ids:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False))
