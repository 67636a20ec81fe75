"""Sessions over time: starting, ordered and repeatable turns, pauses, reservations and expiry.

A turn is worked out outside the store's lock, so a slow back end holds up only its own session. It is stored only
if the session and its item's reservation are as they were; otherwise it is worked out again.
"""

import hashlib
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from weakref import WeakValueDictionary

from agent import briefing, turns
from agent.backend import Backends
from agent.reading.message import Heard
from agent.state import Brief, State
from agent.store import Store
from agent.wording.compose import Phrases, unanswered
from haggler import InvalidInput, NotAllowed, NotFound, NotPossible, ValuationClient
from haggler import negotiation_wire as wire
from haggler.deadlines import check_deadline
from haggler.listing import to_text
from haggler.negotiation import (
    GUEST_PREFIX,
    ID_CHARS,
    TURNS,
    Mandate,
    Message,
    Reply,
    Role,
    SessionInfo,
    Status,
    Turn,
)

_PAGE = 200
_OPENING = "\0open"  # the turn id of the agent's opening; no caller's id holds a control character
_EXPIRED = "The session expired after being idle."
_MOST_UNANSWERED = 50

# Given the session, its state, and whether another session holds its item: the new state and what was heard.
_Step = Callable[[SessionInfo, State, bool], tuple[State, Heard | None]]


class Sessions:
    def __init__(
        self,
        store: Store,
        backends: Backends,
        valuation: ValuationClient | None,
        *,
        default_backend: str,
        idle_seconds: float,
    ) -> None:
        backends.get(default_backend)  # a wrong name or a slow load shows at start-up
        self.backends, self.default_backend = backends, default_backend
        self._store, self._valuation, self._idle_seconds = store, valuation, idle_seconds
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._finding_lock = threading.Lock()

    def start(
        self, mandate: Mandate, id: str, seconds: float, buyer_id: str = "", stock_marks: tuple[str, ...] = ()
    ) -> SessionInfo:
        """`seconds` is how long the valuation may take."""
        id = checked_id(id, "session id") or secrets.token_urlsafe(16).replace("-", "x")
        if id.startswith(GUEST_PREFIX):
            raise InvalidInput(f"a session id cannot start with {GUEST_PREFIX!r}")
        request = (
            _buyers(buyer_id)
            if buyer_id
            else _digest(wire.encode_mandate(mandate).SerializeToString(deterministic=True))
        )
        with self.lock(id):
            with self._store.transaction():
                if (earlier := self._store.request_of(id)) == request:
                    return self._load(id)
            if earlier:
                raise InvalidInput(
                    f"the session id {id!r} is taken by a session that was started differently"
                )
            brief, notices = self._brief(mandate, seconds)
            session = SessionInfo(
                id=id,
                guest_token=GUEST_PREFIX + secrets.token_urlsafe(24),
                backend=mandate.backend or self.default_backend,
                price=State.of(brief).own,
                updated=time.time(),
                buyer_id=buyer_id,
                stock_marks=stock_marks,
                **vars(brief),
            )
            with self._store.transaction():
                if self._taken(session):
                    notices.append(
                        "Another session's deal has reserved this item. No deal is made until it is released."
                    )
                session = replace(session, notices=tuple(notices))
                self._store.insert(session, request)
            return session

    def open(self, credential: str) -> Reply:
        def step(session: SessionInfo, state: State, taken: bool) -> tuple[State, None]:
            if state.turns or state.status != "open" or session.paused:
                raise NotPossible("the agent can open only a session that is new and not paused")
            return self._answer(session, state, None, taken), None

        return self._advance(self._owned(credential), step, _OPENING)

    def send(self, credential: str, decode: Callable[[str], Message], turn_id: str) -> Reply:
        """The other party's turn. `decode` makes the message, given the session's currency."""

        def step(session: SessionInfo, state: State, taken: bool) -> tuple[State, Heard]:
            state, heard = turns.listen(state, decode(session.item.currency))
            return state if session.paused else self._answer(session, state, heard, taken), heard

        id = self._identified(credential)
        reply = self._advance(id, step, checked_id(turn_id, "turn id"), f"other {decode('')}")
        return reply if credential == id else replace(reply, reason="", unanswered=(), notices=())

    def intervene(self, credential: str, decode: Callable[[str], Message], turn_id: str) -> Reply:
        def step(session: SessionInfo, state: State, taken: bool) -> tuple[State, None]:
            if not session.paused and state.status == "open":
                raise NotPossible("pause the session before you speak in it")
            state = state.after(turns.owners_turn(state, decode(session.item.currency)))
            if taken and state.status == "deal":
                raise NotPossible("another session's deal has reserved this item: release it first")
            return state, None

        return self._advance(
            self._owned(credential), step, checked_id(turn_id, "turn id"), f"owner {decode('')}"
        )

    def pause(self, credential: str) -> None:
        self.change(credential, lambda session: replace(session, paused=True))

    def resume(self, credential: str) -> Reply:
        def step(session: SessionInfo, state: State, taken: bool) -> tuple[State, Heard | None]:
            if (
                not session.paused
                or state.status == "no_deal"
                or not state.turns
                or state.turns[-1].speaker != "other"
            ):
                return state, None
            heard = turns.hear_again(state)
            return self._answer(session, state, heard, taken), heard

        return self._advance(self._owned(credential), step, resume=True)

    def amend(
        self, credential: str, notes: str | None, limit: Callable[[str], Decimal | None]
    ) -> SessionInfo:
        def change(session: SessionInfo) -> SessionInfo:
            session = replace(session, notes=session.notes if notes is None else notes)
            if (new := limit(session.item.currency)) is not None:
                briefing.check(Mandate(session.item, session.role, new, session.target))
                session = replace(session, limit=new)
                if session.price is not None and _brief(session).gain(session.price) < 0:
                    named = _brief(session).money(session.price)
                    raise NotPossible(
                        f"{named} has already been offered, and a concession is never taken back"
                    )
            return replace(session, unanswered=unanswered(session.unanswered, _brief(session)))

        return self.change(credential, change)

    def get(self, credential: str) -> SessionInfo:
        id = self._identified(credential)
        with self._store.transaction():
            session = self._load(id)
        if credential == id:
            return session
        said = tuple(
            Turn(one.speaker, one.text, one.act, one.price, one.terms, one.final, time=one.time)
            for one in session.turns
        )
        return SessionInfo(
            session.item, session.role, session.status, session.price, session.terms, session.paused, said
        )

    def with_buyer(self, item_id: str, buyer_id: str, turn_id: str) -> tuple[SessionInfo | None, bool]:
        """The buyer's session on an item of the stock, and whether it has already had this turn."""
        with self._store.transaction():
            if (id := self._store.latest(item_id, _buyers(buyer_id), turn_id)) is None:
                return None, False
            return self._load(id), bool(self._store.recall(id, turn_id))

    def page(self, status: Status | None, item_id: str, token: int) -> tuple[list[SessionInfo], int]:
        self._expire_idle()
        with self._store.transaction():
            rows = self._store.page("number", token, status, item_id, _PAGE)
        return [session for _, session in rows], rows[-1][0] if len(rows) == _PAGE else 0

    def watch(self, status: Status | None, item_id: str, wanted: Callable[[], bool]) -> Iterator[SessionInfo]:
        seen = 0
        while wanted():
            self._expire_idle()
            with self._store.transaction():
                rows = self._store.page("revision", seen, status, item_id, _PAGE)
                seen = rows[-1][0] if len(rows) == _PAGE else self._store.revision
            yield from (session for _, session in rows)
            self._store.wait(seen, 0.25)

    def delete(self, credential: str) -> None:
        id = self._owned(credential)
        with self.lock(id), self._store.transaction():
            self._store.delete(id)

    def release(self, item_id: str, role: Role) -> None:
        with self._store.transaction():
            if (holder := self._store.reserved_by(item_id, role)) is None:
                raise NotFound(f"no {role}'s deal has reserved the item {item_id[:80]!r}")
            self._store.release(item_id, role)
            session = self._store.load(holder)
            if session and session.status == "deal" and session.item.id == item_id:
                self._announce(replace(session, status="no_deal"), "called off", "You released the item.")
            self._tell_others(item_id, role, "freed", "The item was released.")

    def suggest(self, mandate: Mandate, lines: Sequence[tuple[Role, str]], seconds: float) -> Reply:
        if len(lines) > TURNS:
            raise InvalidInput(f"the conversation has {len(lines):,} messages; the limit is {TURNS:,}")
        brief, notices = self._brief(mandate, seconds)
        with self.backends.turn(mandate.backend or self.default_backend) as backend:
            reply = turns.suggest(brief, lines, backend)
        return replace(reply, notices=tuple(notices))

    def _brief(self, mandate: Mandate, seconds: float) -> tuple[Brief, list[str]]:
        briefing.check(mandate)
        backend = self.backends.get(mandate.backend or self.default_backend)
        readout = getattr(backend, "wants_readout", False)
        valuation, warnings = briefing.look_ahead(self._valuation, mandate.item, seconds, readout=readout)
        brief, notices = briefing.make_brief(mandate, valuation)
        return brief, warnings + notices

    def _answer(self, session: SessionInfo, state: State, heard: Heard | None, taken: bool) -> State:
        if taken and state.status == "open":
            return state.after(
                Turn("agent", Phrases(state)("taken"), reason="Another session's deal has reserved the item.")
            )
        with self.backends.turn(session.backend) as backend:
            return state.after(turns.respond(state, heard, backend))

    def _advance(
        self, id: str, step: _Step, turn_id: str = "", request: str = "", *, resume: bool = False
    ) -> Reply:
        store, digest = self._store, _digest(request.encode())
        with self.lock(id):
            while True:
                check_deadline()  # the turns before this one may have taken long
                with store.transaction():
                    if turn_id and (earlier := store.recall(id, turn_id)):
                        if earlier[0] != digest:
                            raise InvalidInput(
                                f"the turn id {turn_id!r} was already used for another message"
                            )
                        return earlier[1]
                    session = self._load(id)
                    seen = store.revision_of(id), self._taken(session)
                if _EXPIRED in session.notices:
                    raise NotPossible("this session has expired after being idle; start a new one")
                before = replace(State.of(_brief(session), session.turns), status=session.status)
                state, heard = step(session, before, seen[1])
                with store.transaction():
                    if seen == (store.revision_of(id), self._taken(session)):
                        reply = self._record(
                            replace(session, paused=session.paused and not resume), state, heard
                        )
                        if turn_id:
                            store.remember(id, turn_id, digest, reply)
                        return reply

    def _record(self, session: SessionInfo, state: State, heard: Heard | None) -> Reply:
        now = time.time()
        new = [replace(turn, time=now) for turn in state.turns[len(session.turns) :]]
        own = new[-1] if new and new[-1].speaker != "other" else None
        asked = tuple(dict.fromkeys(session.unanswered + (own.unanswered if own else ())))
        sold = state.status == "deal" and session.status == "open"
        session = replace(
            session,
            turns=(*session.turns, *new),
            status=state.status,
            price=state.own,
            terms=state.own_terms,
            unanswered=asked[-_MOST_UNANSWERED:],
            updated=now,
        )
        self._store.update(session, new)
        if sold and session.item.id:
            self._store.reserve(session.item.id, session.role, session.id)
            self._tell_others(
                session.item.id, session.role, "taken", "Another session's deal reserved the item."
            )
        return replace(turns.reply_to(state, heard, own), paused=session.paused, notices=session.notices)

    def _tell_others(self, item_id: str, role: Role, phrase: str, reason: str) -> None:
        for id in self._store.open_on(item_id, role):
            session = self._load(id)
            if session.turns and session.status == "open" and not session.paused:
                self._announce(session, phrase, reason)

    def _announce(self, session: SessionInfo, phrase: str, reason: str) -> None:
        text = Phrases(State(_brief(session)))(phrase)
        turn = Turn(
            "agent",
            text,
            "negotiate" if session.status == "open" else "quit",
            reason=reason,
            time=time.time(),
        )
        self._store.update(replace(session, turns=(*session.turns, turn)), [turn])

    def change(self, credential: str, change: Callable[[SessionInfo], SessionInfo]) -> SessionInfo:
        id = self._owned(credential)
        with self.lock(id), self._store.transaction():
            session = replace(change(self._load(id)), updated=time.time())
            self._store.update(session)
            return session

    def _load(self, id: str) -> SessionInfo:
        session = self._store.load(id)
        if session is None:
            raise NotFound(f"there is no session {id[:80]!r}")
        if session.status == "open" and session.updated < time.time() - self._idle_seconds:
            session = replace(session, status="no_deal", notices=(*session.notices, _EXPIRED))
            self._store.update(session)
        return session

    def _expire_idle(self) -> None:
        while True:  # a page at a time, so that turns go on in between
            with self._store.transaction():
                if not [
                    self._load(id) for id in self._store.idle_since(time.time() - self._idle_seconds, _PAGE)
                ]:
                    return

    def _taken(self, session: SessionInfo) -> bool:
        return session.status == "open" and bool(self._store.reserved_by(session.item.id, session.role))

    def _identified(self, credential: str) -> str:
        with self._store.transaction():
            id = self._store.owner_of(credential)
        if id is None:
            raise NotFound(f"there is no session {credential[:80]!r}")
        return id

    def _owned(self, credential: str) -> str:
        if self._identified(credential) != credential:
            raise NotAllowed("a guest token can only send messages and read the conversation")
        return credential

    def lock(self, id: str) -> threading.Lock:
        with self._finding_lock:
            return self._locks.setdefault(id, threading.Lock())


def _brief(session: SessionInfo) -> Brief:
    assert session.limit is not None and session.stance is not None
    return Brief(
        session.item,
        session.role,
        session.limit,
        session.target,
        session.notes,
        session.stance,
        session.seed,
        session.valuation,
    )


def _buyers(buyer_id: str) -> bytes:
    """Stands for the request that started a buyer's session. No mandate's bytes begin with a zero."""
    return _digest(f"\0{buyer_id}".encode())


def _digest(request: bytes) -> bytes:
    return hashlib.blake2b(request, digest_size=16).digest()


def checked_id(id: str, name: str) -> str:
    if to_text(id, name, ID_CHARS) != id or not id.isprintable():
        raise InvalidInput(f"the {name} must be printable, with no space at either end")
    return id
