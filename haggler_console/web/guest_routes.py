"""The agent over HTTP, as the other party sees it. A session's guest token is the only credential."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, Request

from haggler import AsyncSession, NotAllowed, NotFound, SessionInfo, Unavailable
from haggler.negotiation import GUEST_PREFIX, opposite
from haggler_console.web import inputs, outputs
from haggler_console.web.door import GUEST_PATH

router = APIRouter(prefix=GUEST_PATH, tags=["The other party"])

_UNKNOWN = "this link is incomplete, or its conversation was deleted"


@router.get("/{guest_token}")
async def guest_read(request: Request, guest_token: str) -> outputs.Conversation:
    """Reads the conversation."""
    with _as_guest(request, guest_token) as session:
        return _conversation(await session.info())


@router.post("/{guest_token}/messages")
async def guest_send(request: Request, guest_token: str, body: inputs.Message) -> outputs.Conversation:
    """Takes a turn, and returns the conversation after the answer."""
    with _as_guest(request, guest_token) as session:
        await session.send(**vars(body))
        return _conversation(await session.info())


@contextmanager
def _as_guest(request: Request, token: str) -> Iterator[AsyncSession]:
    """A stranger is not told the addresses that the client's errors name."""
    if not token.startswith(GUEST_PREFIX):  # an owner's id may be easy to guess
        raise NotFound(_UNKNOWN)
    try:
        yield AsyncSession(request.state.agent, None, token)
    except NotFound:
        raise NotFound(_UNKNOWN) from None
    except (Unavailable, NotAllowed):
        raise Unavailable("the conversation cannot be reached just now: try again shortly") from None


def _conversation(session: SessionInfo) -> outputs.Conversation:
    return outputs.Conversation(
        item=outputs.PublicItem.model_validate(session.item),
        role=opposite(session.role),
        status=session.status,
        price=None if session.price is None else float(session.price),
        terms=list(session.terms),
        turns=[
            outputs.GuestTurn(
                speaker="you" if turn.speaker == "other" else "them", text=turn.text, time=turn.time
            )
            for turn in session.turns
        ],
    )
