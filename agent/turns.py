"""One turn, from top to bottom: read the message, ask the back end, guard its moves, and word the reply."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from agent import facts, guard
from agent.backend import Backend, Move
from agent.reading.message import Heard, read
from agent.state import Brief, State
from agent.wording.compose import Phrases, compose, unanswered
from haggler.errors import InvalidInput, NotPossible
from haggler.negotiation import TURNS, Message, Reply, Role, Turn

CRASHED = "the back end failed"

_MOST_MOVES = 64
_FORMAL = {"accept": "I accept.", "reject": "I reject that offer.", "quit": "I'm ending this negotiation."}

_log = logging.getLogger(__name__)


def exchange(state: State, message: Message, backend: Backend) -> tuple[State, Heard]:
    """The state after the other party's message and the agent's answer."""
    state, heard = listen(state, message)
    return state.after(respond(state, heard, backend)), heard


def listen(state: State, message: Message) -> tuple[State, Heard]:
    """The state after the other party's message, and what was heard in it."""
    if state.status == "no_deal":
        raise NotPossible("this negotiation has ended without a deal; start a new session")
    heard = hear(state, message)
    if state.status == "deal":
        assert state.own is not None
        if heard.act == "offer" or (
            heard.price not in (None, state.own) and not {"tentative", "arranging"} <= heard.cues
        ):
            raise NotPossible(
                f"this negotiation has ended in a deal at {state.brief.money(state.own)}, so it takes no new offer"
            )
        backing_out = {"backing out"} if heard.act == "quit" or message.act == "reject" else set()
        heard = Heard(heard.text, questions=heard.questions, cues=heard.cues | backing_out)  # type: ignore[arg-type]
    elif heard.act == "negotiate" and heard.price is None and (heard.final or "pushing" in heard.cues):
        heard = replace(heard, act="reject")  # "too much", or "that's my final offer"
    # Assent is written down with its price, but only the agent's "accept" makes the deal.
    price = state.own if heard.act == "accept" else heard.price
    turn = Turn("other", heard.text, heard.act, price, heard.terms, heard.final)
    return state.after(turn), heard


def hear_again(state: State) -> Heard:
    """Reads the last turn, which is the other party's and was stored while the agent was silent."""
    last = state.turns[-1]
    heard = read(last.text, State.of(state.brief, state.turns[:-1]).table())
    price = None if last.act == "accept" else last.price
    cues = (
        heard.cues if heard.act == last.act or last.price is None else heard.cues - {"unclear", "tentative"}
    )
    return replace(heard, act=last.act, price=price, terms=last.terms, cues=cues)


def suggest(brief: Brief, lines: Sequence[tuple[Role, str]], backend: Backend) -> Reply:
    """The agent's next turn in a conversation that it did not hold."""
    state, heard = State.of(brief), None
    for role, text in lines:
        if not text:
            continue
        if heard and role != brief.role and guard.binding(state, heard):
            state = state.after(Turn("owner", "", "accept", state.theirs, state.their_terms))
        if state.status == "no_deal":  # people say "I'll pass" and then carry on
            state = replace(state, status="open")
        if role == brief.role:
            state, heard = state.after(owners_turn(state, Message(text))), None
        else:
            state, heard = listen(state, Message(text))
    if heard is None and state.turns:
        raise InvalidInput(
            f"the conversation ends with the {brief.role}'s own message, so there is nothing to answer"
        )
    turn = respond(state, heard, backend)
    return reply_to(state.after(turn), heard, turn)


def hear(state: State, message: Message, *, own: bool = False) -> Heard:
    """Reads words, or checks a formal act. `own` is for the owner's messages."""
    if len(state.turns) >= TURNS - 1 and message.act != "quit":
        raise NotPossible(f"the session has reached its limit of {TURNS:,} turns")
    table = state.table(own=own)
    if message.act is None:
        if message.price is not None:
            raise InvalidInput("a price goes with the act offer; otherwise put it in the text")
        if not message.text.strip():
            raise InvalidInput("the message is empty")
        return read(message.text, table)
    if message.act not in ("offer", *_FORMAL):
        raise InvalidInput(f"a formal act is offer, accept, reject or quit, not {message.act}")
    worded = read(message.text, table) if message.text else Heard()
    if message.act == "offer":
        if message.price is None:
            raise InvalidInput("an offer needs a price")
        text = message.text or f"I offer {state.brief.money(message.price)}."
        return Heard(text, "offer", message.price, worded.terms, worded.final, worded.questions)
    if message.act == "accept" and state.status == "open":
        if table.facing is None:
            raise NotPossible("there is no standing price to accept")
        if message.price is not None and message.price != table.facing:
            money = state.brief.money
            raise NotPossible(f"the standing price is {money(table.facing)}, not {money(message.price)}")
    terms = worded.terms if message.act == "accept" else ()
    return Heard(message.text or _FORMAL[message.act], message.act, terms=terms, questions=worded.questions)


def respond(state: State, heard: Heard | None, backend: Backend) -> Turn:
    """The agent's turn: the back end's best move that the guard lets through, or else a safe one."""
    if heard and heard.act == "quit":
        return Turn(
            "agent", Phrases(state)("farewell"), "quit", reason="The other side ended the negotiation."
        )
    if state.status == "deal":
        return _after_deal(state, heard or Heard())
    overruled = ""
    for move in _candidates(state, heard, backend):
        if isinstance(move, str):
            overruled = move
        elif fault := guard.move_fault(move, state, heard):
            overruled = overruled or fault
        else:
            terms = _terms(move, state, heard)
            worded, fault = _worded(move, state, heard, terms)
            return _turn(worded, state, heard, terms, overruled or fault or "")
    raise AssertionError(f"the guard refused even the safe move: {overruled}")


def reply_to(state: State, heard: Heard | None, turn: Turn | None) -> Reply:
    """What the caller is told. `state` includes `turn`, which is None when the agent stays silent."""
    turn = turn or Turn("agent", "")
    return Reply(
        text=turn.text,
        act=turn.act,
        price=state.own,
        heard_price=heard.price if heard else None,
        status=state.status,
        terms=state.own_terms,
        reason=turn.reason,
        unanswered=turn.unanswered,
        currency=state.brief.item.currency,
    )


def owners_turn(state: State, message: Message) -> Turn:
    """The owner's own message as a turn. The agent must be able to carry on from any price in it."""
    brief, heard = state.brief, hear(state, message, own=True)
    if state.status != "open":
        return Turn("owner", heard.text)
    price, act, terms = heard.price, heard.act, heard.terms
    if act == "accept":
        price, terms = state.theirs, tuple(dict.fromkeys(state.their_terms + terms))
        if not any(turn.price is not None for turn in state.said(own=False)):
            act, price = "negotiate", None  # nothing of theirs is on the table, bar the listing
    if price is not None and brief.gain(price) < 0:
        raise InvalidInput(
            f"{brief.money(price)} is beyond your limit of {brief.money(brief.limit)}: change the limit first"
        )
    return Turn("owner", heard.text, act, price, terms, heard.final)


def _candidates(state: State, heard: Heard | None, backend: Backend) -> Iterator[Move | str]:
    """The back end's moves, or word of its failure, and then the move that is always allowed."""
    try:
        for move in islice(backend.propose(state, heard), _MOST_MOVES):
            if not isinstance(move, Move):
                raise TypeError(f"a back end proposes moves, not {type(move).__name__}")
            yield move
    except Exception:
        _log.exception(CRASHED)
        yield CRASHED
    if proposal := guard.binding(state, heard):
        yield Move("accept", proposal.price, reason="They met the standing price.")
    elif heard and "unclear" in heard.cues:
        yield Move("negotiate", reason="The message might or might not name a price, so the agent asks.")
    else:
        yield Move("negotiate", state.own, reason="The agent holds its position.")


def _worded(move: Move, state: State, heard: Heard | None, terms: tuple[str, ...]) -> tuple[Move, str | None]:
    """The move in words that pass the guard, and what was wrong with its own."""
    fault = None if move.text is None else guard.text_fault(move, state, heard)
    if move.text is not None and not fault:
        return move, None
    composed = compose(move, state, heard, terms)
    if not (second := guard.text_fault(composed, state, heard)):
        return composed, fault
    # A listing can hold text that the guard will not let out, even as a quotation. This names the price alone.
    price = "" if move.price is None else state.brief.money(move.price)
    key = "agreed" if move.act == "accept" else "price" if price else "unknown"
    return replace(move, text=Phrases(state)(key, price=price), cites=()), fault or second


def _terms(move: Move, state: State, heard: Heard | None) -> tuple[str, ...]:
    """What the move's price is tied to: those of the other side's terms that the owner allows."""
    if move.price is None:
        return ()
    if move.act == "accept" and (proposal := guard.acceptable(state, heard)):
        return proposal.terms
    if heard is None or heard.price is None:
        return state.own_terms
    return tuple(term for term in heard.terms if facts.permission(term, state.brief))


def _turn(move: Move, state: State, heard: Heard | None, terms: tuple[str, ...], overruled: str) -> Turn:
    reason = str(move.reason) or "The back end gave no reason."
    if overruled:
        reason += f" (The guard overruled the back end's first choice: {overruled}.)"
    asked = unanswered(heard.questions, state.brief) if heard else ()
    return Turn(
        "agent",
        move.text or "",
        move.act,
        move.price,
        terms,
        False,
        reason,
        asked,
        tuple(move.cites),
        overruled,
    )


def _after_deal(state: State, heard: Heard) -> Turn:
    """Nothing is left to decide, so no back end is asked."""
    reason, asked = (
        "The deal stands; this message is about what comes next.",
        unanswered(heard.questions, state.brief),
    )
    if "backing out" in heard.cues:
        reason, asked = "They may be backing out. The deal stands until you release the item.", (heard.text,)
    elif "arranging" in heard.cues and not heard.questions:
        asked = (heard.text,)  # only the owner can say yes to a time or a place
    move = compose(Move("negotiate"), state, heard)
    text = Phrases(state)("unarranged") if guard.text_fault(move, state, heard) else move.text
    return Turn("agent", text or "", reason=reason, unanswered=asked)
