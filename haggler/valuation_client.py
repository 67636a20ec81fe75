"""The valuation service's clients: one blocking, one for asyncio, with the same methods."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from haggler import limits
from haggler import valuation_wire as wire
from haggler.connection import AsyncConnection, Connection
from haggler.errors import HagglerError, InvalidInput
from haggler.listing import Listing
from haggler.v1 import valuation_pb2 as pb
from haggler.v1.valuation_pb2_grpc import ValuationServiceStub
from haggler.valuation import Comparable, Filter, MarketInfo, Valuation

# Large enough to keep the service busy, and small enough that a call ends well within its deadline on a CPU.
_BATCH_ITEMS = 256
_BATCH_PHOTOS = 64
_BATCH_BYTES = limits.MESSAGE_BYTES // 4


class ValuationClient(Connection):
    service = "valuation service"
    stub_class = ValuationServiceStub

    def value(self, item: Listing, *, where: Filter | None = None, readout: bool = False) -> Valuation:
        """Values one item. `where` narrows its comparables."""
        return wire.decode_valuation(self._call("Value", _value_request(item, where, readout)).valuation)

    def value_many(
        self, items: Iterable[Listing], *, where: Filter | None = None, readout: bool = False
    ) -> list[Valuation | HagglerError]:
        """Values any number of items, in order. One that cannot be valued has its error in its place."""
        return [
            result
            for batch in _batches(items)
            for result in batch.results(self._call("ValueBatch", batch.request(where, readout)))
        ]

    def comparables(self, item: Listing, *, where: Filter | None = None, limit: int = 32) -> list[Comparable]:
        """The listings most like the item, the most similar first."""
        reply = self._call("FindComparables", _comparables_request(item, where, limit))
        return list(map(wire.decode_comparable, reply.comparables))

    def market(self) -> MarketInfo:
        """What is being served, and on which device."""
        return wire.decode_market(self._call("DescribeMarket", pb.DescribeMarketRequest()))

    def thumbnail(self, photo: str) -> bytes:
        """A small JPEG of a comparable's `photo`."""
        return self._call("GetThumbnail", pb.GetThumbnailRequest(photo=photo)).jpeg


class AsyncValuationClient(AsyncConnection):
    """The asyncio twin of `ValuationClient`."""

    service = ValuationClient.service
    stub_class = ValuationServiceStub

    async def value(self, item: Listing, *, where: Filter | None = None, readout: bool = False) -> Valuation:
        reply = await self._call("Value", _value_request(item, where, readout))
        return wire.decode_valuation(reply.valuation)

    async def value_many(
        self, items: Iterable[Listing], *, where: Filter | None = None, readout: bool = False
    ) -> list[Valuation | HagglerError]:
        return [
            result
            for batch in _batches(items)
            for result in batch.results(await self._call("ValueBatch", batch.request(where, readout)))
        ]

    async def comparables(
        self, item: Listing, *, where: Filter | None = None, limit: int = 32
    ) -> list[Comparable]:
        reply = await self._call("FindComparables", _comparables_request(item, where, limit))
        return list(map(wire.decode_comparable, reply.comparables))

    async def market(self) -> MarketInfo:
        return wire.decode_market(await self._call("DescribeMarket", pb.DescribeMarketRequest()))

    async def thumbnail(self, photo: str) -> bytes:
        return (await self._call("GetThumbnail", pb.GetThumbnailRequest(photo=photo))).jpeg


def _value_request(item: Listing, where: Filter | None, readout: bool) -> pb.ValueRequest:
    return pb.ValueRequest(
        item=wire.encode_listing(item), filter=wire.encode_filter(where), with_readout=readout
    )


def _comparables_request(item: Listing, where: Filter | None, limit: int) -> pb.FindComparablesRequest:
    if not 1 <= limit <= limits.COMPARABLES:
        raise InvalidInput(f"the limit must be from 1 to {limits.COMPARABLES}, not {limit}")
    return pb.FindComparablesRequest(
        item=wire.encode_listing(item), filter=wire.encode_filter(where), limit=limit
    )


@dataclass
class _Batch:
    """One call's items. An item whose photo could not be read keeps its place, as an error."""

    entries: list[pb.Listing | HagglerError] = field(default_factory=list)
    size: int = 0
    photos: int = 0

    def request(self, where: Filter | None, readout: bool) -> pb.ValueBatchRequest:
        items = [entry for entry in self.entries if isinstance(entry, pb.Listing)]
        return pb.ValueBatchRequest(items=items, filter=wire.encode_filter(where), with_readout=readout)

    def results(self, reply: pb.ValueBatchResponse) -> list[Valuation | HagglerError]:
        answers = map(wire.decode_result, reply.results)
        return [entry if isinstance(entry, HagglerError) else next(answers) for entry in self.entries]


def _batches(items: Iterable[Listing]) -> Iterator[_Batch]:
    batch = _Batch()
    for item in items:
        entry = _encode(item)
        size = entry.ByteSize() if isinstance(entry, pb.Listing) else 0
        full = len(batch.entries) == _BATCH_ITEMS or batch.photos >= _BATCH_PHOTOS
        if full or (batch.entries and batch.size + size > _BATCH_BYTES):
            yield batch
            batch = _Batch()
        batch.entries.append(entry)
        batch.size += size
        batch.photos += len(item.photos)
    if batch.entries:
        yield batch


def _encode(item: Listing) -> pb.Listing | HagglerError:
    try:
        return wire.encode_listing(item)
    except InvalidInput as error:
        return error
