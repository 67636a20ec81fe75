"""The agent's gRPC server: decodes each request, hands it to `Sessions`, and encodes the answer."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import grpc

from agent.backend import DEFAULT, Backend, Backends
from agent.sessions import Sessions
from agent.stock import Inbox, Stock
from agent.store import Store
from haggler import Overloaded, ValuationClient
from haggler import negotiation_wire as wire
from haggler.listing import to_text
from haggler.negotiation import GUEST_PREFIX, MESSAGE_CHARS, NOTES_CHARS, Status
from haggler.server_settings import DEFAULTS, ServerSettings
from haggler.serving import Server, rpc, statuses
from haggler.v1 import negotiation_pb2 as pb
from haggler.v1 import negotiation_pb2_grpc as pb_grpc

IDLE_SECONDS = 7 * 24 * 3600.0
VALUATION_SECONDS = 2.0

_THREADS = 64
_WATCHERS = 16  # each holds a thread
_GUESTS = {"Send": lambda request: request.session_id.startswith(GUEST_PREFIX)}


class Servicer(pb_grpc.NegotiationServiceServicer):
    def __init__(self, sessions: Sessions, inbox: Inbox, valuation_seconds: float) -> None:
        self._sessions, self._inbox, self._valuation_seconds = sessions, inbox, valuation_seconds
        self._watchers = threading.BoundedSemaphore(_WATCHERS)
        self.stopping = threading.Event()

    def StartSession(
        self, request: pb.StartSessionRequest, context: grpc.ServicerContext
    ) -> pb.StartSessionResponse:
        with statuses(context):
            mandate = wire.decode_mandate(request.mandate)
            session = self._sessions.start(mandate, request.session_id, self._seconds(context))
            return pb.StartSessionResponse(session=wire.encode_session(session))

    @rpc
    def Open(self, request: pb.OpenRequest) -> pb.OpenResponse:
        return pb.OpenResponse(reply=wire.encode_reply(self._sessions.open(request.session_id)))

    @rpc
    def Send(self, request: pb.SendRequest) -> pb.SendResponse:
        reply = self._sessions.send(
            request.session_id, partial(wire.decode_message, request.message), request.turn_id
        )
        return pb.SendResponse(reply=wire.encode_reply(reply))

    def Answer(self, request: pb.AnswerRequest, context: grpc.ServicerContext) -> pb.AnswerResponse:
        with statuses(context):
            decode = partial(wire.decode_message, request.message)
            reply = self._inbox.answer(
                request.item_id, request.buyer_id, decode, request.turn_id, self._seconds(context)
            )
            return pb.AnswerResponse(reply=wire.encode_reply(reply))

    @rpc
    def GetSession(self, request: pb.GetSessionRequest) -> pb.GetSessionResponse:
        if request.buyer_id and not request.session_id:
            session = self._inbox.session(request.item_id, request.buyer_id)
        else:
            session = self._sessions.get(request.session_id)
        return pb.GetSessionResponse(session=wire.encode_session(session))

    @rpc
    def ListSessions(self, request: pb.ListSessionsRequest) -> pb.ListSessionsResponse:
        found, token = self._sessions.page(
            _status(request.status), request.item_id, min(request.page_token, 2**62)
        )
        return pb.ListSessionsResponse(sessions=map(wire.encode_session, found), next_page_token=token)

    def WatchSessions(
        self, request: pb.WatchSessionsRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.WatchSessionsResponse]:
        def wanted() -> bool:
            return context.is_active() and not self.stopping.is_set()

        with statuses(context):
            if not self._watchers.acquire(blocking=False):
                raise Overloaded(f"{_WATCHERS} streams are already open, which is the limit")
            try:
                for session in self._sessions.watch(_status(request.status), request.item_id, wanted):
                    yield pb.WatchSessionsResponse(session=wire.encode_session(session))
            finally:
                self._watchers.release()

    @rpc
    def AmendSession(self, request: pb.AmendSessionRequest) -> pb.AmendSessionResponse:
        notes = to_text(request.notes, "notes", NOTES_CHARS) if request.HasField("notes") else None
        session = self._sessions.amend(
            request.session_id, notes, partial(wire.checked_amount, request, "limit")
        )
        return pb.AmendSessionResponse(session=wire.encode_session(session))

    @rpc
    def Pause(self, request: pb.PauseRequest) -> pb.PauseResponse:
        self._sessions.pause(request.session_id)
        return pb.PauseResponse()

    @rpc
    def Intervene(self, request: pb.InterveneRequest) -> pb.InterveneResponse:
        reply = self._sessions.intervene(
            request.session_id, partial(wire.decode_message, request.message), request.turn_id
        )
        return pb.InterveneResponse(reply=wire.encode_reply(reply))

    @rpc
    def Resume(self, request: pb.ResumeRequest) -> pb.ResumeResponse:
        return pb.ResumeResponse(reply=wire.encode_reply(self._sessions.resume(request.session_id)))

    @rpc
    def DeleteSession(self, request: pb.DeleteSessionRequest) -> pb.DeleteSessionResponse:
        self._sessions.delete(request.session_id)
        return pb.DeleteSessionResponse()

    @rpc
    def ReleaseItem(self, request: pb.ReleaseItemRequest) -> pb.ReleaseItemResponse:
        self._sessions.release(request.item_id, wire.ROLE.decode(request.role) if request.role else "seller")
        return pb.ReleaseItemResponse()

    def Suggest(self, request: pb.SuggestRequest, context: grpc.ServicerContext) -> pb.SuggestResponse:
        with statuses(context):
            lines = [
                (wire.ROLE.decode(line.role), to_text(line.text, "message", MESSAGE_CHARS))
                for line in request.conversation
            ]
            reply = self._sessions.suggest(
                wire.decode_mandate(request.mandate), lines, self._seconds(context)
            )
            return pb.SuggestResponse(reply=wire.encode_reply(reply))

    @rpc
    def ListBackends(self, request: pb.ListBackendsRequest) -> pb.ListBackendsResponse:
        backends, default = self._sessions.backends, self._sessions.default_backend
        return pb.ListBackendsResponse(
            backends=[
                pb.Backend(name=name, description=backends.describe(name), is_default=name == default)
                for name in backends.names()
            ]
        )

    def _seconds(self, context: grpc.ServicerContext) -> float:
        """The valuation gets at most half of what is left of the caller's deadline."""
        left = context.time_remaining()
        return self._valuation_seconds if left is None else min(self._valuation_seconds, left / 2)


def _status(number: int) -> Status | None:
    return wire.STATUS.decode(number) if number else None


@contextmanager
def serve(
    sessions: Path,
    valuation: str | None,
    port: int = 0,
    *,
    backend: str = DEFAULT,
    idle_seconds: float = IDLE_SECONDS,
    valuation_seconds: float = VALUATION_SECONDS,
    extra_backends: Mapping[str, Backend] | None = None,
    stock: Callable[[], Stock] | None = None,
    settings: ServerSettings = DEFAULTS,
    access: Mapping[str, Any] | None = None,
) -> Iterator[Server]:
    """A running agent. `valuation` is that service's address, `access` its `token` and `tls`. Port 0 is any."""
    with ExitStack() as stack:
        server = Server(port, threads=_THREADS, settings=settings, guests=_GUESTS)
        store = Store(sessions)
        stack.callback(store.close)
        client = stack.enter_context(ValuationClient(valuation, **access or {})) if valuation else None
        logic = Sessions(
            store, Backends(extra_backends), client, default_backend=backend, idle_seconds=idle_seconds
        )
        servicer = Servicer(logic, Inbox(logic, stock), valuation_seconds)
        name = pb.DESCRIPTOR.services_by_name["NegotiationService"].full_name
        stack.enter_context(server.start(name, pb_grpc.add_NegotiationServiceServicer_to_server, servicer))
        stack.callback(servicer.stopping.set)
        yield server
