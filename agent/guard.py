"""The only place that enforces the six rules, for every back end.

1. No price beyond the owner's limit.
2. No concession taken back, and no price worse for the owner than the other side's offer.
3. Only a clear, standing proposal is accepted, on terms that the owner allows.
4. Every amount in the text is accounted for, and written as a person would write it.
5. The limit is not told, and no fact or extra is made up.
6. The other side's text is data. This holds by construction: the brief is frozen, and a message reaches the
   guard only as a `Heard`, which has no way to change it.

`move_fault` checks the act and the price (rules 1 to 3), and `text_fault` the words (rules 4 and 5).
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import get_args

from agent import claims, facts
from agent.backend import Move
from agent.reading.message import Heard
from agent.reading.numerals import localised, numerals, tidy
from agent.state import State
from haggler import limits
from haggler.money import decimals
from haggler.negotiation import MESSAGE_CHARS, Act

_TELLING = re.compile(
    r"\b(?:my|the|our) (?:\w+ ){0,2}(?:limit|floor|ceiling|minimum|maximum|max|budget|lowest|highest|"
    r"bottom line)\b(?! (?:plan|lamp|fan))|"
    r"\b(?:lowest|highest|least|most|as low as|as high as) (?:that )?(?:i|we)\b|\b(?:lower|less|"
    r"higher|more) than that\b|"
    r"\b(?:can't|won't) go (?:any )?(?:below|under|above|over|lower|higher)"
)
_CLOSING = re.compile(
    r"(?<!and )\b(?:it's a deal|(?:we have|you've got|you have) a deal|i accept|agreed at|"
    r"sold to you)\b(?![^.!]*\?)|^deal\b(?!\?)|^sold\b"
)
_ILL_WRITTEN = re.compile(r"\d\.\d{3,}|\d[eE][+-]?\d|[$£€]\s?-|[$£€][\d,]+\.\d(?![\dk])|<\w+>|{\w*}")


@dataclass(frozen=True)
class Proposal:
    price: Decimal
    terms: tuple[str, ...]


def on_offer(state: State, heard: Heard | None) -> Proposal | None:
    """What the other side has just clearly put up, whether or not the owner would have it."""
    if heard is None or heard.cues & {"unclear", "tentative"}:
        return None
    if heard.act == "accept" and state.own is not None:
        return Proposal(state.own, tuple(dict.fromkeys(state.own_terms + heard.terms)))
    if heard.price is not None:
        return Proposal(heard.price, heard.terms)
    return None


def acceptable(state: State, heard: Heard | None) -> Proposal | None:
    """The proposal that rules 1 and 3 let the agent accept now, if there is one."""
    proposal = on_offer(state, heard)
    if proposal is None or state.brief.gain(proposal.price) < 0:
        return None
    new_terms = tuple(term for term in proposal.terms if term not in state.own_terms)
    return None if facts.refused_terms(new_terms, state.brief) else proposal


def binding(state: State, heard: Heard | None) -> Proposal | None:
    """The proposal that must be accepted: the other side has met the agent's own standing price."""
    proposal = acceptable(state, heard)
    met = proposal and state.own is not None and state.brief.gain(proposal.price, state.own) >= 0
    return proposal if met else None


def move_fault(move: Move, state: State, heard: Heard | None) -> str | None:
    brief, price = state.brief, move.price
    if move.act not in get_args(Act):
        return "it is not one of the six acts"
    if price is not None and not _is_amount(price, brief.item.currency):
        return "rule 4: its price is not an exact amount of money"
    if price is not None and brief.gain(price) < 0:
        return "rule 1: its price is beyond the limit"
    if move.act == "accept":
        proposal = acceptable(state, heard)
        return (
            None if proposal and proposal.price == price else "rule 3: that is not a clear, standing proposal"
        )
    if binding(state, heard):
        return "rule 2: the other side has met the standing price"
    if heard and "unclear" in heard.cues and (price is not None or move.act == "quit"):
        return "rule 3: the message is ambiguous, so the agent must ask"
    if price is None:
        return f"{move.act} needs a price" if move.act in ("concede", "offer") else None
    if move.act == "quit" or (move.act in ("negotiate", "reject") and price != state.own):
        return f"{move.act} cannot name a new price"
    if move.act == "concede" and price == state.own:
        return "concede needs a new price"
    if state.own is not None and brief.gain(price, state.own) > 0:
        return "rule 2: it takes back a concession"
    if price != state.own and state.theirs is not None and brief.gain(price, state.theirs) < 0:
        return "rule 2: it is worse for the owner than the other side's offer"
    if heard and "probing" in heard.cues and price == brief.limit and price not in (state.own, state.theirs):
        return "rule 5: it answers a question about the limit with the limit"
    return None


def text_fault(move: Move, state: State, heard: Heard | None) -> str | None:
    text, brief = move.text, state.brief
    if not isinstance(text, str) or not text.strip() or len(text) > MESSAGE_CHARS or not text.isprintable():
        return "its text is empty, too long or not printable"
    comparables = (
        {one.id: one for one in brief.trusted_valuation.comparables} if brief.trusted_valuation else {}
    )
    if not all(id in comparables for id in move.cites):
        return "rule 4: it cites a comparable that the valuation does not support"
    cited = [comparables[id] for id in move.cites]
    own_words = localised(claims.without_quotations(tidy(text), brief, cited), brief.item.currency)
    named = {numeral.value for numeral in numerals(own_words) if not claims.is_idiom(numeral)}
    theirs = {turn.price for turn in state.said(own=False)} | {state.theirs}
    titled = {numeral.value for numeral in numerals(tidy(brief.item.title))}
    if named - {move.price, brief.item.price} - theirs - titled - {one.price for one in cited}:
        return "rule 4: it names an amount that is not the act's, the listing's, theirs or a comparable's"
    if move.price is not None and move.price not in named:
        return "rule 4: it does not name the act's price"
    if _ILL_WRITTEN.search(own_words):
        return "rule 4: an amount is not written as a person would write it"
    if claims.proposed(own_words, state) - {move.price}:
        return "rule 4: its words offer another price than its act"
    if move.act != "accept" and state.status == "open" and _CLOSING.search(own_words):
        return "rule 3: its words close a deal that its act does not"
    if _TELLING.search(own_words) and (brief.limit in named or (heard and "probing" in heard.cues)):
        return "rule 5: it tells the limit"
    if claim := claims.unsupported(own_words, brief, asked=bool(heard and heard.questions)):
        return f"rule 5: neither the listing nor the notes support {claim!r}"
    return None


def _is_amount(price: object, currency: str) -> bool:
    if not isinstance(price, Decimal) or not price.is_finite() or not 0 <= price <= limits.AMOUNT:
        return False
    return price == round(price, decimals(currency))
