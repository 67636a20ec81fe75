"""The one place where the valuation's dataclasses become protobuf messages, and come back."""

from decimal import Decimal
from typing import Any, get_args

from haggler.errors import HagglerError, InvalidInput, error_for
from haggler.listing import Listing, photo_bytes, to_attributes, to_date, to_text
from haggler.money import from_minor, to_minor
from haggler.v1 import valuation_pb2 as pb
from haggler.valuation import Basis, Comparable, Confidence, Filter, MarketInfo, Readout, Valuation, Verdict


class EnumWire:
    """Pairs the words of a `Literal` with a protobuf enum: "low" with CONFIDENCE_LOW."""

    def __init__(self, words: Any, enum: Any, prefix: str) -> None:
        self._name = prefix.lower()
        self._numbers = {word: enum.Value(f"{prefix}_{word.upper()}") for word in get_args(words)}
        self._words = {number: word for word, number in self._numbers.items()}

    def encode(self, word: str) -> Any:
        if word not in self._numbers:
            raise InvalidInput(f"the {self._name} must be one of {', '.join(self._numbers)}, not {word!r}")
        return self._numbers[word]

    def decode(self, number: int) -> Any:
        if number not in self._words:
            raise InvalidInput(f"the {self._name} must be one of {', '.join(self._numbers)}")
        return self._words[number]


_BASIS = EnumWire(Basis, pb.Basis, "BASIS")
_CONFIDENCE = EnumWire(Confidence, pb.Confidence, "CONFIDENCE")
_VERDICT = EnumWire(Verdict, pb.Verdict, "VERDICT")


def encode_money(amount: Decimal | None, currency: str) -> pb.Money | None:
    return None if amount is None else pb.Money(**_money_fields(amount, currency))


def _money_fields(amount: Decimal, currency: str) -> dict[str, Any]:
    return {"minor_units": to_minor(amount, currency), "currency": currency}


def decode_money(money: pb.Money) -> Decimal:
    return from_minor(money.minor_units, money.currency.upper())


def encode_listing(item: Listing) -> pb.Listing:
    return pb.Listing(
        id=item.id,
        title=item.title,
        description=item.description,
        category=item.category,
        price=encode_money(item.price, item.currency),
        photos=[photo_bytes(photo) for photo in item.photos],
        condition=item.condition,
        attributes=item.attributes,
        date=str(item.date or ""),
        url=item.url,
    )


def decode_listing(item: pb.Listing) -> Listing:
    return Listing(
        item.title,
        item.description,
        item.category,
        decode_money(item.price) if item.HasField("price") else None,
        currency=item.price.currency,
        photos=item.photos,
        condition=item.condition,
        attributes=item.attributes,
        date=item.date,
        id=item.id,
        url=item.url,
    )


def encode_filter(where: Filter | None) -> pb.Filter | None:
    if where is None:
        return None
    return pb.Filter(
        category=where.category,
        condition=where.condition,
        since=str(to_date(where.since) or ""),
        until=str(to_date(where.until) or ""),
        attributes=to_attributes(where.attributes),
    )


def decode_filter(where: pb.Filter) -> Filter | None:
    if not where.ByteSize():
        return None
    return Filter(
        to_text(where.category, "category"),
        to_text(where.condition, "condition"),
        to_date(where.since),
        to_date(where.until),
        to_attributes(where.attributes),
    )


def encode_comparable(comparable: Comparable, currency: str) -> Any:
    """A `pb.Comparable`'s fields. protobuf takes a dict in half the time that it takes to make and copy a message."""
    return {
        "id": comparable.id,
        "title": comparable.title,
        "price": _money_fields(comparable.price, currency),
        "basis": _BASIS.encode(comparable.basis),
        "weight": comparable.weight,
        "adjusted_price": _money_fields(comparable.adjusted_price, currency),
        "similarity": comparable.similarity,
        "url": comparable.url,
        "category": comparable.category,
        "condition": comparable.condition,
        "date": str(comparable.date or ""),
        "photo": comparable.photo,
    }


def decode_comparable(comparable: pb.Comparable) -> Comparable:
    return Comparable(
        id=comparable.id,
        title=comparable.title,
        price=decode_money(comparable.price),
        basis=_BASIS.decode(comparable.basis),
        weight=comparable.weight,
        adjusted_price=decode_money(comparable.adjusted_price),
        similarity=comparable.similarity,
        url=comparable.url,
        category=comparable.category,
        condition=comparable.condition,
        date=to_date(comparable.date),
        photo=comparable.photo,
    )


def encode_valuation(valuation: Valuation) -> pb.Valuation:
    currency, readout = valuation.currency, valuation.readout
    return pb.Valuation(
        id=valuation.id,
        market_value=encode_money(valuation.market_value, currency),
        low=encode_money(valuation.low, currency),
        high=encode_money(valuation.high, currency),
        deal_price=encode_money(valuation.deal_price, currency),
        basis=_BASIS.encode(valuation.basis),
        verdict=_VERDICT.encode(valuation.verdict),
        confidence=_CONFIDENCE.encode(valuation.confidence),
        comparables=[encode_comparable(comparable, currency) for comparable in valuation.comparables],
        generation=valuation.generation,
        readout=pb.Readout(encoder=readout.encoder, vector=readout.vector) if readout else None,
    )


def decode_valuation(valuation: pb.Valuation) -> Valuation:
    readout = valuation.readout
    return Valuation(
        id=valuation.id,
        market_value=decode_money(valuation.market_value),
        low=decode_money(valuation.low),
        high=decode_money(valuation.high),
        deal_price=decode_money(valuation.deal_price),
        currency=valuation.market_value.currency,
        basis=_BASIS.decode(valuation.basis),
        verdict=_VERDICT.decode(valuation.verdict),
        confidence=_CONFIDENCE.decode(valuation.confidence),
        comparables=tuple(map(decode_comparable, valuation.comparables)),
        generation=valuation.generation,
        readout=Readout(readout.encoder, tuple(readout.vector)) if readout.encoder else None,
    )


def encode_result(result: Valuation | HagglerError) -> pb.ItemResult:
    if isinstance(result, HagglerError):
        return pb.ItemResult(error=pb.ItemError(code=result.status.value[0], message=str(result)))
    return pb.ItemResult(valuation=encode_valuation(result))


def decode_result(result: pb.ItemResult) -> Valuation | HagglerError:
    if result.HasField("error"):
        return error_for(result.error.code, result.error.message)
    return decode_valuation(result.valuation)


def encode_market(info: MarketInfo) -> pb.DescribeMarketResponse:
    return pb.DescribeMarketResponse(**vars(info) | {"basis": _BASIS.encode(info.basis)})


def decode_market(info: pb.DescribeMarketResponse) -> MarketInfo:
    return MarketInfo(
        generation=info.generation,
        listings=info.listings,
        currency=info.currency,
        basis=_BASIS.decode(info.basis),
        categories=dict(sorted(info.categories.items())),
        text_encoder=info.text_encoder,
        photo_encoder=info.photo_encoder,
        device=info.device,
    )
