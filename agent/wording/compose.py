"""Words a move: a greeting, answers to the questions asked, what cannot be agreed, and then the price."""

import random
import re
from dataclasses import replace
from decimal import Decimal

from agent import facts
from agent.backend import Move
from agent.reading.message import Heard
from agent.reading.numerals import numerals, tidy
from agent.reading.terms import SERVICES
from agent.state import Brief, State
from agent.wording.phrases import PHRASES
from haggler.valuation import Comparable

_AVAILABLE = re.compile(
    r"\bstill (?:\w+ )?(?:available|for sale|have|got|up|there|selling)\b|\b(?:it|this|they|these|"
    r"\w+) (?:available|sold)(?: yet| still)?\W*$|^\W*available\W*$"
)
_INTERESTED = re.compile(
    r"\b(?:you (?:\w+ )?interested|interested in|(?:want|like|looking) to (?:buy|rent|purchase)|"
    r"help you|any questions)\b"
)
_PRACTICAL = re.compile(
    r"\b(?:when (?:can|could|are|would|do|should)|where|what time|pick|collect|come (?:by|at|over|and|"
    r"see)|meet|address|today|tomorrow|tonight|\w+day|\d ?[ap]m)"
)
_CITED_TITLE_CHARS = 70
_CITED_AMONG = 5  # only the heaviest comparables are fair to argue from
_CITED_WITHIN = Decimal("1.6")  # a price further than this from the agent's is another kind of item


class Phrases:
    """Picks phrases by the session's seed, and avoids those that the agent has just used."""

    def __init__(self, state: State) -> None:
        self._role = state.brief.role
        self._random = random.Random(f"{state.brief.seed} {len(state.turns)}")
        self._used = " ".join(turn.text for turn in state.said(own=True)[-3:])

    def __call__(self, key: str, **fields: str) -> str:
        choices = PHRASES.get(f"{key} {self._role}") or PHRASES[key]
        unused = [one for one in choices if max(re.split(r"{\w+}", one), key=len) not in self._used]
        return self._random.choice(unused or choices).format(**fields)


def unanswered(questions: tuple[str, ...], brief: Brief) -> tuple[str, ...]:
    return tuple(one for one in questions if not _stock_answer(one, brief) and not facts.answer(one, brief))


def compose(move: Move, state: State, heard: Heard | None, terms: tuple[str, ...] = ()) -> Move:
    """The move with its text, and with any comparable that the text cites. `terms` are those it agrees to."""
    say, brief = Phrases(state), state.brief
    if move.act == "quit":
        return replace(move, text=say("farewell" if heard and heard.act == "quit" else "quit"), cites=())
    parts = []
    if not state.said(own=True):
        parts.append(say("hello back" if heard and brief.role == "buyer" else "hello"))
    refused = facts.refused_terms(heard.terms, brief) if heard else []
    answers = _answers(heard, state, say, refused) if heard else []
    granted = [facts.permission(term, brief) for term in terms if heard and term in heard.terms]
    answers += [_quote(fact, say) for fact in granted if isinstance(fact, facts.Fact)]
    if move.act == "accept":
        assert move.price is not None
        closing = say(
            "agreed" if heard and heard.act == "accept" else "accept", price=brief.money(move.price)
        )
        return replace(move, text=" ".join(dict.fromkeys([*parts, closing, *answers])), cites=())
    parts += answers + [say(f"no {_refusal(term, brief)}") for term in refused[:2]]
    cited = _comparable(move, state)
    argument = (
        [say(f"cite {cited.basis}", title=_title(cited), amount=brief.money(cited.price))] if cited else []
    )
    parts += _bargaining(move, state, heard, say, argument, answered=bool(answers), refused=bool(refused))
    text = " ".join(dict.fromkeys(parts))
    return replace(move, text=text, cites=(cited.id,) if cited and argument[0] in text else ())


def _refusal(term: str, brief: Brief) -> str:
    kind = term.partition(":")[0]
    if brief.role == "buyer" and kind in SERVICES:
        return "fee" if kind in ("delivery", "shipping", "warranty") else "condition"
    return kind


def _stock_answer(question: str, brief: Brief) -> str | None:
    if brief.role == "seller":
        return (
            "available"
            if _AVAILABLE.search(tidy(question))
            and not re.search(r"(?i)\b(?:when|parking|delivery|shipping)\b", question)
            else None
        )
    return "interested" if _INTERESTED.search(tidy(question)) else None


def _answers(heard: Heard, state: State, say: Phrases, refused: list[str]) -> list[str]:
    brief = state.brief
    told = [say("robot", role=brief.role)] if "robot" in heard.cues else []
    unknown = []
    for question in heard.questions:
        if (stock := _stock_answer(question, brief)) and state.status == "open":
            told.append(say(stock))
        elif fact := facts.answer(question, brief):
            quoted = fact.text.rstrip(".!;,").lower() in " ".join(told).lower()
            told += [] if quoted else [_quote(fact, say)]
        elif not any(term in SERVICES and SERVICES[term].search(tidy(question)) for term in refused):
            unknown.append(question)
    if unknown:
        practical = all(_PRACTICAL.search(tidy(question)) for question in unknown)
        told.append(say("unarranged" if practical else "unknown too" if told else "unknown"))
    elif state.status == "deal" and not told and "arranging" in heard.cues:
        fact = facts.answer(heard.text, brief)
        told += [_quote(fact, say)] if fact and fact.noted else [say("unarranged")]
    return told


def _quote(fact: facts.Fact, say: Phrases) -> str:
    text = fact.text.rstrip(";,: ")
    text += "" if text.endswith((".", "!")) else "."
    return text[0].upper() + text[1:] if fact.noted else say("listing", fact=text)


def _bargaining(
    move: Move,
    state: State,
    heard: Heard | None,
    say: Phrases,
    argument: list[str],
    *,
    answered: bool,
    refused: bool,
) -> list[str]:
    brief, cues = state.brief, heard.cues if heard else frozenset()
    lead = [
        say(key)
        for cue, key in (("meddling", "meddled"), ("claiming", "claimed"), ("probing", "probed"))
        if cue in cues
    ][:1]
    if state.status == "deal" and "backing out" in cues:
        return [say("backing out")]
    if state.status == "deal":
        return [] if answered else [say("welcome" if "thanking" in cues else "noted")]
    if move.price is None:
        if "unclear" in cues:
            return [*lead, say("unclear")]
        if lead or answered:
            return lead
        if move.act == "reject" or (heard and heard.price is not None):
            return [say("decline")]
        if "thinking" in cues or ("thanking" in cues and state.said(own=True)):
            return [
                say("thinking" if "thinking" in cues else "welcome" if brief.role == "seller" else "noted")
            ]
        if "arranging" in cues and state.said(own=True):
            return [say("noted"), say("claimed")]
        curious = not state.said(own=True) or (
            heard and re.search(r"interest|question|^h[ie]", tidy(heard.text))
        )
        return [say("invite" if brief.role == "seller" and curious else "noted")]
    price = brief.money(move.price)
    if heard is None and not state.said(own=True):
        return [*argument, say("open", price=price)]
    if refused:
        return [say("without" if move.price != state.own else "hold", price=price)]
    if move.price == state.theirs and move.price != state.own:
        return [*lead, say("match", price=price)]
    if heard and heard.price is not None and not lead and move.price != heard.price:
        lead = [say(_reaction(move.price, heard.price, state), theirs=brief.money(heard.price))]
    if move.price != state.own or move.act == "offer":
        key = "offer" if move.act == "offer" else "open" if state.own is None else "concede"
        return [*lead, *argument, say(key, price=price)]
    if cues & {"lukewarm", "tentative"} and (not heard or heard.price in (None, move.price)):
        return [say("confirm", price=price)]
    if heard and heard.price is None and heard.act == "negotiate" and not lead and "pricing" not in cues:
        greeted = re.fullmatch(r"(?:hi|hello|hey)\b.{0,25}", tidy(heard.text))
        return [*([] if answered else [say("hello back" if greeted else "noted")]), say("nudge", price=price)]
    unpriced = heard is not None and heard.price is None and not cues & {"meddling", "claiming"}
    if (
        unpriced
        and (not state.rounds or not any(one.theirs for one in state.rounds))
        and len(state.rounds) < 3
    ):
        return [
            *lead,
            *argument,
            say("price", price=price),
            *([say("your move")] if cues & {"pushing", "probing"} else []),
        ]
    return [*lead, *argument, say("hold", price=price)]


def _reaction(own: Decimal, theirs: Decimal, state: State) -> str:
    brief = state.brief
    earlier = [one.theirs for one in state.rounds[:-1] if one.theirs is not None]
    gap = abs(own - theirs) / brief.scale
    if earlier and brief.gain(theirs, earlier[-1]) <= 0:
        return "stuck"
    if gap <= Decimal("0.06"):
        return "close"
    if earlier:
        return "moved"
    return "far" if gap > Decimal("0.25") else "short"


def _title(comparable: Comparable) -> str:
    return " ".join(comparable.title.replace('"', "''").split())


def _comparable(move: Move, state: State) -> Comparable | None:
    """A close comparable whose price backs the agent's, once a session, and only if the market does too."""
    brief, price = state.brief, move.price
    valuation = brief.trusted_valuation
    if not valuation or price is None or not state.rounds or any(turn.cites for turn in state.turns):
        return None
    if brief.gain(valuation.market_value, price) < -price / 20:
        return None
    kind = facts.stems(tidy(brief.item.title))
    for one in valuation.comparables[:_CITED_AMONG]:
        plain = tidy(one.title)
        itself = one.id == brief.item.id or (facts.stems(plain) == kind and one.price == brief.item.price)
        helps = (
            brief.gain(one.price, price) >= 0 and price / _CITED_WITHIN <= one.price <= price * _CITED_WITHIN
        )
        alike = (
            len(kind & facts.stems(plain)) >= min(2, len(kind))
            and abs(one.adjusted_price - one.price) <= one.price / 4
        )
        quotable = (
            len(one.title) <= _CITED_TITLE_CHARS
            and one.title.isprintable()
            and not any(n.sign for n in numerals(plain))
        )
        if helps and alike and quotable and one.price != brief.limit and not itself:
            return one
    return None
