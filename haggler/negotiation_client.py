"""The agent's blocking client, and its handle on one session."""

from collections.abc import Iterator
from decimal import Decimal

from haggler import negotiation_calls as calls
from haggler.connection import Connection
from haggler.listing import Listing
from haggler.money import Amount
from haggler.negotiation import GUEST_PREFIX, Act, BackendInfo, Reply, Role, SessionInfo, Stance, Status, Turn
from haggler.negotiation_calls import Call, Conversation, Id, Result
from haggler.v1.negotiation_pb2_grpc import NegotiationServiceStub


class NegotiationClient(Connection):
    service = "agent"
    stub_class = NegotiationServiceStub

    def start(
        self,
        item: Listing,
        role: Role,
        limit: Amount | None = None,
        *,
        target: Amount | None = None,
        notes: str = "",
        backend: str = "",
        stance: Stance = "balanced",
        seed: int | None = None,
        id: str = "",
    ) -> "Session":
        """Starts a session in which the agent takes `role`. Starting again with the same `id` is safe."""
        mandate = calls.mandate(item, role, limit, target, notes, backend, stance, seed)
        return Session(self, self._run(calls.start(mandate, id)))

    def session(self, id: str) -> "Session":
        """An existing session: by its id for the owner, or by its guest token for the other party."""
        return Session(self, None if id.startswith(GUEST_PREFIX) else self._run(calls.info(id)), id)

    def answer(
        self, item_id: Id, buyer_id: Id, text: str = "", *, offer: Amount | None = None, id: Id = ""
    ) -> Reply:
        """Answers a buyer's words, or formal `offer`, about an item of the agent's stock.

        A message sent again with the same `id` gets the same reply.
        """
        return self._run(calls.answer(item_id, buyer_id, text, offer, id))

    def session_with(self, item_id: Id, buyer_id: Id) -> "Session":
        """The latest session that `answer` started for this item and buyer."""
        return Session(self, self._run(calls.info_with(item_id, buyer_id)))

    def sessions(self, status: Status | None = None, *, item_id: str = "") -> list[SessionInfo]:
        """The sessions, the oldest first, without their transcripts."""
        found, token = self._run(calls.page(status, item_id, 0))
        while token:
            more, token = self._run(calls.page(status, item_id, token))
            found += more
        return found

    def watch(self, status: Status | None = None, *, item_id: str = "") -> Iterator[SessionInfo]:
        """The matching sessions, and then each again as it changes, until the agent stops."""
        call = calls.watch(status, item_id)
        stream = self._stream(call.method, call.request)
        try:
            with self._errors():
                yield from map(call.decode, stream)
        finally:
            stream.cancel()

    def suggest(
        self,
        item: Listing,
        conversation: Conversation,
        role: Role,
        limit: Amount | None = None,
        *,
        target: Amount | None = None,
        notes: str = "",
        backend: str = "",
        stance: Stance = "balanced",
        seed: int | None = None,
    ) -> Reply:
        """What `role` should say next. Give lines such as "buyer: 300?", or (speaker, text) pairs."""
        mandate = calls.mandate(item, role, limit, target, notes, backend, stance, seed)
        return self._run(calls.suggest(mandate, conversation))

    def release(self, item_id: str, role: Role = "seller") -> None:
        """Calls off the deal that reserved the item."""
        self._run(calls.release(item_id, role))

    def backends(self) -> list[BackendInfo]:
        return self._run(calls.backends())

    def _run(self, call: Call[Result]) -> Result:
        return call.decode(self._call(call.method, call.request))


class SessionHandle:
    """What a session looked like when the handle was made. `info()` has the present."""

    def __init__(self, info: SessionInfo | None, id: str) -> None:
        """A guest's handle is made without `info`: a guest who lacks the server's token can only talk."""
        self.id = id or (info.id if info else "")
        self.guest_token = info.guest_token if info else ""
        self.limit: Decimal | None = info.limit if info else None
        self.valuation = info.valuation if info else None
        self.notices = info.notices if info else ()


class Session(SessionHandle):
    """`say`, `offer`, `accept`, `reject` and `quit` are the other party's turns. Each returns the agent's.

    A turn sent again with the same `id` gets the same reply and concedes nothing more.
    """

    def __init__(self, client: NegotiationClient, info: SessionInfo | None, id: str = "") -> None:
        super().__init__(info, id)
        self._run = client._run

    def open(self) -> Reply:
        """Lets the agent speak first."""
        return self._run(calls.opening(self.id))

    def say(self, text: str, *, id: str = "") -> Reply:
        return self._run(calls.send(self.id, calls.message(text), id))

    def send(
        self, text: str = "", *, act: Act | None = None, price: Amount | None = None, id: str = ""
    ) -> Reply:
        """Any turn of the other party's: words, a formal act, or both."""
        return self._run(calls.send(self.id, calls.message(text, act, price), id))

    def offer(self, price: Amount, *, id: str = "") -> Reply:
        return self._run(calls.send(self.id, calls.message("", "offer", price), id))

    def accept(self, price: Amount | None = None, *, id: str = "") -> Reply:
        """Accepts the agent's standing price. With `price`, fails unless that is the one."""
        return self._run(calls.send(self.id, calls.message("", "accept", price), id))

    def reject(self, *, id: str = "") -> Reply:
        return self._run(calls.send(self.id, calls.message("", "reject"), id))

    def quit(self, *, id: str = "") -> Reply:
        return self._run(calls.send(self.id, calls.message("", "quit"), id))

    def info(self) -> SessionInfo:
        return self._run(calls.info(self.id))

    def transcript(self) -> tuple[Turn, ...]:
        return self.info().turns

    def amend(self, *, notes: str | None = None, limit: Amount | None = None) -> SessionInfo:
        """Replaces the owner's notes or limit."""
        info = self._run(calls.amend(self.id, notes, limit))
        self.limit = info.limit
        return info

    def pause(self) -> None:
        """Silences the agent, so that the owner can `intervene`."""
        self._run(calls.pause(self.id))

    def intervene(
        self, text: str = "", *, act: Act | None = None, price: Amount | None = None, id: str = ""
    ) -> Reply:
        """The owner's own turn in a paused session: words, or a formal offer, accept, reject or quit."""
        return self._run(calls.intervene(self.id, calls.message(text, act, price), id))

    def resume(self) -> Reply:
        """Hands back to the agent, which answers the last message if the owner has not."""
        return self._run(calls.resume(self.id))

    def delete(self) -> None:
        self._run(calls.delete(self.id))
