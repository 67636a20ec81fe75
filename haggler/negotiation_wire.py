"""The one place where the negotiation's dataclasses become protobuf messages, and come back."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from haggler.errors import InvalidInput
from haggler.listing import Listing, to_text
from haggler.money import to_amount
from haggler.negotiation import (
    MESSAGE_CHARS,
    NOTES_CHARS,
    Act,
    Mandate,
    Message,
    Reply,
    Role,
    SessionInfo,
    Speaker,
    Stance,
    Status,
    Turn,
)
from haggler.v1 import negotiation_pb2 as pb
from haggler.valuation_wire import (
    EnumWire,
    decode_listing,
    decode_money,
    decode_valuation,
    encode_listing,
    encode_money,
    encode_valuation,
)

ROLE = EnumWire(Role, pb.Role, "ROLE")
STATUS = EnumWire(Status, pb.Status, "STATUS")
_STANCE = EnumWire(Stance, pb.Stance, "STANCE")
_ACT = EnumWire(Act, pb.Act, "ACT")
_SPEAKER = EnumWire(Speaker, pb.Speaker, "SPEAKER")


def _amount(message: Any, field: str) -> Decimal | None:
    return decode_money(getattr(message, field)) if message.HasField(field) else None


def checked_amount(message: Any, field: str, currency: str) -> Decimal | None:
    """An amount that a caller sent, which must be in the item's currency or name none."""
    amount, named = _amount(message, field), getattr(message, field).currency.upper()
    if named and currency and named != currency:
        raise InvalidInput(f"the {field} is in {named}, but the item is in {currency}")
    return None if amount is None else to_amount(amount, currency, field)


def _item(message: pb.Mandate | pb.Session) -> Listing:
    """A listing's currency travels with its price, so an item without one takes the limit's."""
    item = decode_listing(message.item)
    return item if item.currency else replace(item, currency=message.limit.currency)


def encode_mandate(mandate: Mandate) -> pb.Mandate:
    currency = mandate.item.currency
    if mandate.seed is not None and not (isinstance(mandate.seed, int) and abs(mandate.seed) < 2**63):
        raise InvalidInput("the seed must be a whole number that fits in 64 bits")
    return pb.Mandate(
        item=encode_listing(mandate.item),
        role=ROLE.encode(mandate.role),
        limit=encode_money(mandate.limit, currency),
        target=encode_money(mandate.target, currency),
        notes=to_text(mandate.notes, "notes", NOTES_CHARS),
        backend=mandate.backend,
        stance=_STANCE.encode(mandate.stance),
        seed=mandate.seed,
    )


def decode_mandate(mandate: pb.Mandate) -> Mandate:
    item = _item(mandate)
    return Mandate(
        item=item,
        role=ROLE.decode(mandate.role),
        limit=checked_amount(mandate, "limit", item.currency),
        target=checked_amount(mandate, "target", item.currency),
        notes=to_text(mandate.notes, "notes", NOTES_CHARS),
        backend=to_text(mandate.backend, "back end's name"),
        stance=_STANCE.decode(mandate.stance) if mandate.stance else "balanced",
        seed=mandate.seed if mandate.HasField("seed") else None,
    )


def encode_message(message: Message, currency: str) -> pb.Message:
    return pb.Message(
        text=to_text(message.text, "message", MESSAGE_CHARS),
        act=_ACT.encode(message.act) if message.act else pb.ACT_UNSPECIFIED,
        price=encode_money(message.price, currency),
    )


def decode_message(message: pb.Message, currency: str) -> Message:
    return Message(
        text=to_text(message.text, "message", MESSAGE_CHARS),
        act=_ACT.decode(message.act) if message.act else None,
        price=checked_amount(message, "price", currency),
    )


def encode_turn(turn: Turn, currency: str) -> pb.Turn:
    coded = {
        "speaker": _SPEAKER.encode(turn.speaker),
        "act": _ACT.encode(turn.act),
        "price": encode_money(turn.price, currency),
    }
    return pb.Turn(**vars(turn) | coded)


def decode_turn(turn: pb.Turn) -> Turn:
    return Turn(
        speaker=_SPEAKER.decode(turn.speaker),
        text=turn.text,
        act=_ACT.decode(turn.act),
        price=_amount(turn, "price"),
        terms=tuple(turn.terms),
        final=turn.final,
        reason=turn.reason,
        unanswered=tuple(turn.unanswered),
        cites=tuple(turn.cites),
        overruled=turn.overruled,
        time=turn.time,
    )


def encode_reply(reply: Reply) -> pb.Reply:
    return pb.Reply(
        text=reply.text,
        act=_ACT.encode(reply.act),
        price=encode_money(reply.price, reply.currency),
        heard_price=encode_money(reply.heard_price, reply.currency),
        status=STATUS.encode(reply.status),
        terms=reply.terms,
        paused=reply.paused,
        reason=reply.reason,
        unanswered=reply.unanswered,
        notices=reply.notices,
    )


def decode_reply(reply: pb.Reply) -> Reply:
    return Reply(
        text=reply.text,
        act=_ACT.decode(reply.act),
        price=_amount(reply, "price"),
        heard_price=_amount(reply, "heard_price"),
        status=STATUS.decode(reply.status),
        terms=tuple(reply.terms),
        paused=reply.paused,
        reason=reply.reason,
        unanswered=tuple(reply.unanswered),
        notices=tuple(reply.notices),
        currency=reply.price.currency or reply.heard_price.currency,
    )


def encode_session(session: SessionInfo) -> pb.Session:
    currency = session.item.currency
    coded: dict[str, Any] = {
        "item": encode_listing(session.item),
        "role": ROLE.encode(session.role),
        "status": STATUS.encode(session.status),
        "stance": _STANCE.encode(session.stance) if session.stance else None,
        "valuation": encode_valuation(session.valuation) if session.valuation else None,
        "turns": [encode_turn(turn, currency) for turn in session.turns],
    } | {name: encode_money(getattr(session, name), currency) for name in ("price", "limit", "target")}
    return pb.Session(**vars(session) | coded)


def decode_session(session: pb.Session) -> SessionInfo:
    return SessionInfo(
        item=_item(session),
        role=ROLE.decode(session.role),
        status=STATUS.decode(session.status),
        price=_amount(session, "price"),
        terms=tuple(session.terms),
        paused=session.paused,
        turns=tuple(map(decode_turn, session.turns)),
        id=session.id,
        guest_token=session.guest_token,
        limit=_amount(session, "limit"),
        target=_amount(session, "target"),
        notes=session.notes,
        backend=session.backend,
        stance=_STANCE.decode(session.stance) if session.stance else None,
        seed=session.seed,
        valuation=decode_valuation(session.valuation) if session.HasField("valuation") else None,
        notices=tuple(session.notices),
        unanswered=tuple(session.unanswered),
        updated=session.updated,
        buyer_id=session.buyer_id,
        stock_marks=tuple(session.stock_marks),
    )
