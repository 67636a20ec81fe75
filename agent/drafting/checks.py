"""Turns the decoder's words into a move's text, and tells whether that text says what the move means."""

import re
from dataclasses import replace

from agent import guard
from agent.backend import Move
from agent.reading.message import Heard, read
from agent.reading.numerals import tidy
from agent.reading.terms import SERVICES
from agent.state import State

# The guard knows the words of haggling, but a language model can build a claim out of those too.
_CLAIM = re.compile(
    r"\b(?:it|this|that one|they|these|there|everything|which|the (?!price|offer|best|lowest|most|highest)\w+)"
    r"(?:'s|'re| (?:is|are|was|were|has|have|had|does|do|did|comes?|will|can))(?:n't)?\b"
    r"(?! (?:\w+ ){0,2}(?:yours|deal|price|offer|available|for sale|too|bit|little|low|high|steep|fair|"
    r"listed|out of|more than|work for|budget)\b| ?\W?\d|\W*\?)|"
    r"\bi(?:'ve| have| had| just| only| was| did|'m (?:moving|leaving)| am (?:moving|leaving))\b"
    r"(?! (?:to|saw|can|could|want|a (?:few |couple )?questions?|a budget)\b| ?\W?\d)|"
    r"\b(?:come|comes) (?:with|get|and|by|to|out|over)\b|\b(?:right now|meet you at|no problems|interest in it)\b"
)
_PRAISE = re.compile(
    r"\b(?:very|really|pretty|quite|so|still|in) (?:nice|good|great|perfect|well|fine|working)\b"
    r"(?! (?:price|deal|offer))|"
    r"\b(?:a|an|this|my) (?:nice|good|great|perfect|fine|wonderful|awesome|little|high)\b"
    r"(?! (?:price|deal|offer|day|bit|too|low|high|more|bargain))"
)
_BEST = re.compile(r"\b(?:best|lowest|highest|least|most|only|no (?:less|more|lower|higher))\b")
_TAKING = re.compile(r"\bi(?:'ll| will| can)? (?:accept|take|do) (?:it|that|your offer)\b(?! for \W?\d)")
_STUTTER = re.compile(r"\b(\w+)(?:,| or| and)? \1\b")
_OTHER_ROLE = {
    "seller": re.compile(
        r"\bi(?:'\w+)?(?: (?!you)\w+){0,4} (?:pay|buy|spend|purchase|afford|take it|(?:go|come) up)\b|"
        r"\bgive you \W?\d|\b(?:highest|most) i\b|\blowest (?:\w+ )?you\b|\byou(?: \w+){0,3} (?:go|come) down\b|"
        r"\b(?:i'm|i am|i was) (?:\w+ )?interested in (?:your|the|this|buying)|"
        r"\byou (?:asking|selling)\b|\btell me (?:\w+ ){0,3}about (?:it|th)"
    ),
    "buyer": re.compile(
        r"\bi(?:'\w+)?(?: (?!you)\w+){0,4} (?:sell|give it|let it go|take the \W?\d+|(?:go|come) down)\b|"
        r"\blowest i\b|\b(?:too|bit|little) low\b|\byou(?: \w+){0,3} (?:pay|spend|(?:go|come) up)\b|"
        r"\b(?:i'm|i am) (?:\w+ )?(?:selling|asking)\b|\b(?:are|were) you (?:interested|looking to buy)|\bhelp you\b"
    ),
}


def is_garbled(plain: str, state: State) -> bool:
    """The decoder's two commonest slips: a word twice over, and a line of the other role's."""
    return bool(_STUTTER.search(plain) or _OTHER_ROLE[state.brief.role].search(plain))


def claims_something(plain: str, state: State) -> bool:
    """Whether a tidied sentence seems to describe the item or the owner. A buyer's question does not."""
    if state.brief.role == "seller":
        return bool(_CLAIM.search(plain) or _PRAISE.search(plain))
    asks = plain.endswith("?") and not re.search(r"\bi\b", plain)
    return not asks and bool(_CLAIM.search(plain))


def sentences(text: str) -> list[str]:
    return [one.strip() for one in re.findall(r"(?:[^.!?]|\.(?=\d))+[.!?]*", tidy(text)) if one.strip()]


def says_what_it_means(move: Move, state: State, heard: Heard | None) -> bool:
    """Whether the other side would read the move's own act and price in its text, and no fact or promise."""
    assert move.text is not None
    if any(claims_something(one, state) for one in sentences(move.text)):
        return False
    if any(
        service.search(tidy(move.text)) for service in SERVICES.values()
    ):  # only the owner may ask for these
        return False
    table = state.table(own=True)
    taking = move.price is not None and move.price == state.theirs
    understood = read(move.text, replace(table, fresh=True, pressed=True))
    if understood.terms or understood.act == "quit" or "unclear" in understood.cues:
        return False
    if move.price == state.brief.limit and (understood.final or _BEST.search(tidy(move.text))):
        return False  # a bluff at any other price, but here it would tell the limit
    assents = understood.act == "accept" or understood.cues & {"lukewarm", "tentative"}
    if not taking and (assents or _TAKING.search(tidy(move.text))):
        return False
    if understood.price != move.price and not (taking and understood.act == "accept"):
        return False
    return guard.text_fault(move, state, heard) is None
