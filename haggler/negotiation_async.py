"""The asyncio twins of `NegotiationClient` and `Session`, whose docstrings describe each method."""

from collections.abc import AsyncIterator

from haggler import negotiation_calls as calls
from haggler.connection import AsyncConnection
from haggler.listing import Listing
from haggler.money import Amount
from haggler.negotiation import GUEST_PREFIX, Act, BackendInfo, Reply, Role, SessionInfo, Stance, Status, Turn
from haggler.negotiation_calls import Call, Conversation, Id, Result
from haggler.negotiation_client import SessionHandle
from haggler.v1.negotiation_pb2_grpc import NegotiationServiceStub


class AsyncNegotiationClient(AsyncConnection):
    service = "agent"
    stub_class = NegotiationServiceStub

    async def start(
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
    ) -> "AsyncSession":
        mandate = calls.mandate(item, role, limit, target, notes, backend, stance, seed)
        return AsyncSession(self, await self._run(calls.start(mandate, id)))

    async def session(self, id: str) -> "AsyncSession":
        return AsyncSession(
            self, None if id.startswith(GUEST_PREFIX) else await self._run(calls.info(id)), id
        )

    async def answer(
        self, item_id: Id, buyer_id: Id, text: str = "", *, offer: Amount | None = None, id: Id = ""
    ) -> Reply:
        return await self._run(calls.answer(item_id, buyer_id, text, offer, id))

    async def session_with(self, item_id: Id, buyer_id: Id) -> "AsyncSession":
        return AsyncSession(self, await self._run(calls.info_with(item_id, buyer_id)))

    async def sessions(self, status: Status | None = None, *, item_id: str = "") -> list[SessionInfo]:
        found, token = await self._run(calls.page(status, item_id, 0))
        while token:
            more, token = await self._run(calls.page(status, item_id, token))
            found += more
        return found

    async def watch(self, status: Status | None = None, *, item_id: str = "") -> AsyncIterator[SessionInfo]:
        call = calls.watch(status, item_id)
        stream = self._stream(call.method, call.request)
        try:
            with self._errors():
                async for response in stream:
                    yield call.decode(response)
        finally:
            stream.cancel()

    async def suggest(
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
        mandate = calls.mandate(item, role, limit, target, notes, backend, stance, seed)
        return await self._run(calls.suggest(mandate, conversation))

    async def release(self, item_id: str, role: Role = "seller") -> None:
        await self._run(calls.release(item_id, role))

    async def backends(self) -> list[BackendInfo]:
        return await self._run(calls.backends())

    async def _run(self, call: Call[Result]) -> Result:
        return call.decode(await self._call(call.method, call.request))


class AsyncSession(SessionHandle):
    def __init__(self, client: AsyncNegotiationClient, info: SessionInfo | None, id: str = "") -> None:
        super().__init__(info, id)
        self._run = client._run

    async def open(self) -> Reply:
        return await self._run(calls.opening(self.id))

    async def say(self, text: str, *, id: str = "") -> Reply:
        return await self._run(calls.send(self.id, calls.message(text), id))

    async def send(
        self, text: str = "", *, act: Act | None = None, price: Amount | None = None, id: str = ""
    ) -> Reply:
        return await self._run(calls.send(self.id, calls.message(text, act, price), id))

    async def offer(self, price: Amount, *, id: str = "") -> Reply:
        return await self._run(calls.send(self.id, calls.message("", "offer", price), id))

    async def accept(self, price: Amount | None = None, *, id: str = "") -> Reply:
        return await self._run(calls.send(self.id, calls.message("", "accept", price), id))

    async def reject(self, *, id: str = "") -> Reply:
        return await self._run(calls.send(self.id, calls.message("", "reject"), id))

    async def quit(self, *, id: str = "") -> Reply:
        return await self._run(calls.send(self.id, calls.message("", "quit"), id))

    async def info(self) -> SessionInfo:
        return await self._run(calls.info(self.id))

    async def transcript(self) -> tuple[Turn, ...]:
        return (await self.info()).turns

    async def amend(self, *, notes: str | None = None, limit: Amount | None = None) -> SessionInfo:
        info = await self._run(calls.amend(self.id, notes, limit))
        self.limit = info.limit
        return info

    async def pause(self) -> None:
        await self._run(calls.pause(self.id))

    async def intervene(
        self, text: str = "", *, act: Act | None = None, price: Amount | None = None, id: str = ""
    ) -> Reply:
        return await self._run(calls.intervene(self.id, calls.message(text, act, price), id))

    async def resume(self) -> Reply:
        return await self._run(calls.resume(self.id))

    async def delete(self) -> None:
        await self._run(calls.delete(self.id))
