"""The agent over HTTP, as its owner sees it."""

from typing import Any

from fastapi import APIRouter, Request

from haggler import AsyncSession
from haggler.negotiation import Status
from haggler_console.web import inputs, outputs

router = APIRouter(prefix="/v1", tags=["Negotiation"])


def _session(request: Request, id: str) -> AsyncSession:
    return AsyncSession(request.state.agent, None, id)


@router.get("/backends", response_model=list[outputs.Backend])
async def backends(request: Request) -> Any:
    """Lists the installed back ends."""
    return await request.state.agent.backends()


@router.post("/sessions", response_model=outputs.Session, status_code=201)
async def start_session(request: Request, body: inputs.StartRequest) -> Any:
    """Starts a session. Only `item` and `role` are required."""
    session = await request.state.agent.start(**body.arguments(), id=body.id)
    return await session.info()


@router.get("/sessions", response_model=list[outputs.SessionSummary])
async def list_sessions(request: Request, status: Status | None = None, item_id: str = "") -> Any:
    """Lists sessions, the oldest first."""
    return await request.state.agent.sessions(status, item_id=item_id)


@router.get("/sessions/{id}", response_model=outputs.Session)
async def get_session(request: Request, id: str) -> Any:
    """Reads a session, with its transcript and the agent's reasons."""
    return await _session(request, id).info()


@router.patch("/sessions/{id}", response_model=outputs.Session)
async def amend_session(request: Request, id: str, body: inputs.Amendment) -> Any:
    """Replaces the limit or the notes."""
    return await _session(request, id).amend(notes=body.notes, limit=body.limit)


@router.delete("/sessions/{id}", status_code=204)
async def delete_session(request: Request, id: str) -> None:
    """Erases a session and its transcript."""
    await _session(request, id).delete()


@router.post("/sessions/{id}/open", response_model=outputs.Reply)
async def open_session(request: Request, id: str) -> Any:
    """Lets the agent speak first."""
    return await _session(request, id).open()


@router.post("/sessions/{id}/messages", response_model=outputs.Reply)
async def send(request: Request, id: str, body: inputs.Message) -> Any:
    """Passes on the other party's turn, and returns the agent's."""
    return await _session(request, id).send(**vars(body))


@router.post("/sessions/{id}/pause", status_code=204)
async def pause(request: Request, id: str) -> None:
    """Silences the agent, so that the owner can take over."""
    await _session(request, id).pause()


@router.post("/sessions/{id}/intervene", response_model=outputs.Reply)
async def intervene(request: Request, id: str, body: inputs.Message) -> Any:
    """Sends the owner's own turn in a paused session."""
    return await _session(request, id).intervene(**vars(body))


@router.post("/sessions/{id}/resume", response_model=outputs.Reply)
async def resume(request: Request, id: str) -> Any:
    """Hands the session back. The agent answers a message that is waiting."""
    return await _session(request, id).resume()


@router.post("/answer", response_model=outputs.Reply)
async def answer(request: Request, body: inputs.AnswerRequest) -> Any:
    """Answers a buyer's message about an item of the agent's stock."""
    return await request.state.agent.answer(**vars(body))


@router.post("/suggest", response_model=outputs.Reply)
async def suggest(request: Request, body: inputs.SuggestRequest) -> Any:
    """Suggests the next reply to a conversation held elsewhere. Nothing is stored."""
    lines = [(line.role, line.text) for line in body.conversation]
    return await request.state.agent.suggest(conversation=lines, **body.arguments())


@router.post("/release", status_code=204)
async def release(request: Request, body: inputs.ReleaseRequest) -> None:
    """Calls off the deal that reserved an item."""
    await request.state.agent.release(body.item_id, body.role)
