"""The gRPC face of the estimator: decode, value, encode."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from haggler import limits
from haggler import valuation_wire as wire
from haggler.errors import InvalidInput
from haggler.listing import Listing
from haggler.server_settings import DEFAULTS, ServerSettings
from haggler.serving import Server, rpc
from haggler.v1 import valuation_pb2 as pb
from haggler.v1.valuation_pb2_grpc import add_ValuationServiceServicer_to_server
from haggler.valuation import MarketInfo
from indexer.encoders.runners import Device
from indexer.market import MarketFolder
from indexer.steps import in_steps
from indexer.store import QdrantServer
from indexer.thumbnails import read_thumbnail
from valuation_service.live import LiveMarket
from valuation_service.retrieval import COMPARABLES

_THREADS = 64  # a batch is made of the requests that are waiting at once
_STEPS_AT_ONCE = 2  # of one call's batch: one is in the encoders while the other is in Python


class ValuationServicer:
    def __init__(self, market: LiveMarket, folder: MarketFolder) -> None:
        self._market, self._folder = market, folder

    @rpc
    def Value(self, request: pb.ValueRequest) -> pb.ValueResponse:
        item, where = wire.decode_listing(request.item), wire.decode_filter(request.filter)
        valuation = self._market.estimator.value(item, where, request.with_readout)
        return pb.ValueResponse(valuation=wire.encode_valuation(valuation))

    @rpc
    def ValueBatch(self, request: pb.ValueBatchRequest) -> pb.ValueBatchResponse:
        if len(request.items) > limits.BATCH_ITEMS:
            raise InvalidInput(
                f"the batch has {len(request.items):,} items; the limit is {limits.BATCH_ITEMS:,}"
            )
        items, where = list(map(_listing_or_error, request.items)), wire.decode_filter(request.filter)
        estimator, reply = self._market.estimator, pb.ValueBatchResponse()
        value_many = partial(estimator.value_many, where=where, readout=request.with_readout)
        for results in in_steps(value_many, items, estimator.batch_size, _STEPS_AT_ONCE):
            reply.results.extend(map(wire.encode_result, results))
        return reply

    @rpc
    def FindComparables(self, request: pb.FindComparablesRequest) -> pb.FindComparablesResponse:
        if request.limit > limits.COMPARABLES:
            raise InvalidInput(f"the limit must be from 1 to {limits.COMPARABLES}, not {request.limit}")
        estimator = self._market.estimator
        item, where = wire.decode_listing(request.item), wire.decode_filter(request.filter)
        found = estimator.comparables(item, where, request.limit or COMPARABLES)
        return pb.FindComparablesResponse(
            comparables=[wire.encode_comparable(one, estimator.manifest.currency) for one in found],
            generation=estimator.manifest.generation,
        )

    @rpc
    def DescribeMarket(self, request: pb.DescribeMarketRequest) -> pb.DescribeMarketResponse:
        return wire.encode_market(self._market.estimator.info())

    @rpc
    def GetThumbnail(self, request: pb.GetThumbnailRequest) -> pb.GetThumbnailResponse:
        return pb.GetThumbnailResponse(jpeg=read_thumbnail(self._folder, request.photo))


@contextmanager
def serve_market(
    market: MarketFolder,
    port: int,
    device: Device,
    qdrant: QdrantServer | None = None,
    settings: ServerSettings = DEFAULTS,
) -> Iterator[tuple[Server, MarketInfo]]:
    """Serves until the block ends. Port 0 means any free one."""
    server = Server(port, threads=_THREADS, settings=settings)
    name = pb.DESCRIPTOR.services_by_name["ValuationService"].full_name
    with (
        closing(LiveMarket(market, device, qdrant)) as live,
        server.start(name, add_ValuationServiceServicer_to_server, ValuationServicer(live, market)),
    ):
        yield server, live.estimator.info()


def _listing_or_error(item: pb.Listing) -> Listing | InvalidInput:
    try:
        return wire.decode_listing(item)
    except InvalidInput as error:
        return error
