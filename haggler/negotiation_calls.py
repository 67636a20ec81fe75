"""Each call to the agent as a method's name, a request and a way to decode the response.

The blocking client and the asyncio client differ only in how they run these.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from haggler import negotiation_wire as wire
from haggler.errors import InvalidInput
from haggler.listing import Listing, to_text
from haggler.money import Amount, to_amount
from haggler.negotiation import (
    MESSAGE_CHARS,
    NOTES_CHARS,
    Act,
    BackendInfo,
    Mandate,
    Message,
    Reply,
    Role,
    SessionInfo,
    Stance,
    Status,
    opposite,
)
from haggler.v1 import negotiation_pb2 as pb
from haggler.valuation_wire import encode_money

Result = TypeVar("Result")
Id = str | int  # marketplaces number their items, people and messages
Conversation = str | Iterable[tuple[str, str]]

_LABELLED = re.compile(r"\s*(buyer|seller|me|them)\s*:(.*)", re.IGNORECASE)
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|\ufeff")  # colour codes and byte-order marks come along in a paste


@dataclass(frozen=True)
class Call(Generic[Result]):
    method: str
    request: Any
    decode: Callable[[Any], Result]


def _reply(response: Any) -> Reply:
    return wire.decode_reply(response.reply)


def _session(response: Any) -> SessionInfo:
    return wire.decode_session(response.session)


def _status(status: Status | None) -> Any:
    return wire.STATUS.encode(status) if status else pb.STATUS_UNSPECIFIED


def _nothing(_: Any) -> None:
    return None


def mandate(
    item: Listing,
    role: Role,
    limit: Amount | None,
    target: Amount | None,
    notes: str,
    backend: str,
    stance: Stance,
    seed: int | None,
) -> pb.Mandate:
    floor = None if limit is None else to_amount(limit, item.currency, "limit")
    aim = None if target is None else to_amount(target, item.currency, "target")
    return wire.encode_mandate(Mandate(item, role, floor, aim, notes, backend, stance, seed))


def start(mandate: pb.Mandate, id: str) -> Call[SessionInfo]:
    return Call("StartSession", pb.StartSessionRequest(mandate=mandate, session_id=id), _session)


def opening(session: str) -> Call[Reply]:
    return Call("Open", pb.OpenRequest(session_id=session), _reply)


def message(text: str, act: Act | None = None, price: Amount | None = None) -> pb.Message:
    return wire.encode_message(Message(text, act, None if price is None else to_amount(price)), "")


def send(session: str, message: pb.Message, id: str) -> Call[Reply]:
    return Call("Send", pb.SendRequest(session_id=session, message=message, turn_id=id), _reply)


def answer(item_id: Id, buyer_id: Id, text: str, offer: Amount | None, id: Id) -> Call[Reply]:
    request = pb.AnswerRequest(
        **_address(item_id, buyer_id),
        message=message(text, None if offer is None else "offer", offer),
        turn_id=to_text(id, "turn id"),
    )
    return Call("Answer", request, _reply)


def info_with(item_id: Id, buyer_id: Id) -> Call[SessionInfo]:
    return Call("GetSession", pb.GetSessionRequest(**_address(item_id, buyer_id)), _session)


def _address(item_id: Id, buyer_id: Id) -> dict[str, str]:
    return {"item_id": to_text(item_id, "item id"), "buyer_id": to_text(buyer_id, "buyer id")}


def intervene(session: str, message: pb.Message, id: str) -> Call[Reply]:
    return Call("Intervene", pb.InterveneRequest(session_id=session, message=message, turn_id=id), _reply)


def info(session: str) -> Call[SessionInfo]:
    return Call("GetSession", pb.GetSessionRequest(session_id=session), _session)


def amend(session: str, notes: str | None, limit: Amount | None) -> Call[SessionInfo]:
    request = pb.AmendSessionRequest(
        session_id=session,
        notes=None if notes is None else to_text(notes, "notes", NOTES_CHARS),
        limit=None if limit is None else encode_money(to_amount(limit, name="limit"), ""),
    )
    return Call("AmendSession", request, _session)


def pause(session: str) -> Call[None]:
    return Call("Pause", pb.PauseRequest(session_id=session), _nothing)


def resume(session: str) -> Call[Reply]:
    return Call("Resume", pb.ResumeRequest(session_id=session), _reply)


def delete(session: str) -> Call[None]:
    return Call("DeleteSession", pb.DeleteSessionRequest(session_id=session), _nothing)


def release(item_id: str, role: Role) -> Call[None]:
    return Call("ReleaseItem", pb.ReleaseItemRequest(item_id=item_id, role=wire.ROLE.encode(role)), _nothing)


def page(status: Status | None, item_id: str, token: int) -> Call[tuple[list[SessionInfo], int]]:
    request = pb.ListSessionsRequest(status=_status(status), item_id=item_id, page_token=token)
    return Call(
        "ListSessions",
        request,
        lambda got: (list(map(wire.decode_session, got.sessions)), got.next_page_token),
    )


def watch(status: Status | None, item_id: str) -> Call[SessionInfo]:
    request = pb.WatchSessionsRequest(status=_status(status), item_id=item_id)
    return Call("WatchSessions", request, _session)


def backends() -> Call[list[BackendInfo]]:
    def decode(response: pb.ListBackendsResponse) -> list[BackendInfo]:
        return [BackendInfo(one.name, one.description, one.is_default) for one in response.backends]

    return Call("ListBackends", pb.ListBackendsRequest(), decode)


def suggest(mandate: pb.Mandate, conversation: Conversation) -> Call[Reply]:
    role = wire.ROLE.decode(mandate.role)
    names = {"me": role, "them": opposite(role)}
    lines = [
        pb.Line(role=wire.ROLE.encode(names.get(who, who)), text=to_text(text, "message", MESSAGE_CHARS))
        for who, text in (_pasted(conversation) if isinstance(conversation, str) else conversation)
    ]
    return Call("Suggest", pb.SuggestRequest(mandate=mandate, conversation=lines), _reply)


def _pasted(text: str) -> list[tuple[str, str]]:
    """A line without a label goes on from the one before. A lone line is the other party's."""
    lines = [line for line in _UNSEEN.sub("", text).splitlines() if line.strip()]
    messages: list[tuple[str, list[str]]] = []
    for line in lines:
        if labelled := _LABELLED.match(line):
            messages.append((labelled[1].lower(), [labelled[2]]))
        elif messages:
            messages[-1][1].append(line)
        elif len(lines) == 1:
            return [("them", line)]
        else:
            raise InvalidInput(
                'start each message of the conversation with "buyer:", "seller:", "me:" or "them:"'
            )
    return [(who, "\n".join(parts)) for who, parts in messages]
