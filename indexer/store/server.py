"""The store on a Qdrant server, which several machines can share. A generation is one collection."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException

from haggler.errors import InvalidInput, Unavailable
from indexer.store import (
    GRAPH_BUILD_BREADTH,
    GRAPH_LINKS,
    GRAPH_SEARCH_BREADTH,
    Conditions,
    Point,
    QdrantServer,
    Vectors,
)

_TIMEOUT_SECONDS = 60
_POINTS_AN_UPDATE = 256


def connect(server: QdrantServer) -> QdrantClient:
    if not server.url.startswith(("http://", "https://")):
        raise InvalidInput(f"Qdrant's address must start with http:// or https://, not {server.url!r}")
    return QdrantClient(
        url=server.url, api_key=server.api_key or None, timeout=_TIMEOUT_SECONDS, check_compatibility=False
    )


class ServerStore:
    """`hold` is whatever keeps the collection from being dropped while this store is in use."""

    def __init__(self, server: QdrantServer, collection: str, hold: object = None) -> None:
        self._server, self._collection, self._hold = server, collection, hold
        self._client = connect(server)

    def fill(self, points: Iterable[Point], dimension: int) -> None:
        with self._errors():
            self._client.create_collection(
                self._collection,
                vectors_config={"dense": models.VectorParams(size=dimension, distance=models.Distance.DOT)},
                sparse_vectors_config={"terms": models.SparseVectorParams()},
                shard_number=self._server.shards,
                replication_factor=self._server.replicas,
                write_consistency_factor=self._server.replicas,  # every replica has it all before it is published
                hnsw_config=models.HnswConfigDiff(m=GRAPH_LINKS, ef_construct=GRAPH_BUILD_BREADTH),
                quantization_config=models.ScalarQuantization(
                    scalar=models.ScalarQuantizationConfig(type=models.ScalarType.INT8)
                ),
            )
            self._client.create_payload_index(self._collection, "tags", models.PayloadSchemaType.KEYWORD)
            self._client.create_payload_index(self._collection, "day", models.PayloadSchemaType.INTEGER)
            self._client.upload_points(self._collection, map(_point, points), _POINTS_AN_UPDATE, wait=True)

    def check(self) -> None:
        with self._errors():
            self._client.get_collection(self._collection)

    def search(self, query: Vectors, where: Conditions | None, limit: int) -> list[int]:
        only, params = _filter(where) if where else None, models.SearchParams(hnsw_ef=GRAPH_SEARCH_BREADTH)
        requests = [
            models.QueryRequest(
                query=vector, using=name, filter=only, limit=limit, params=params, with_payload=False
            )
            for name, vector in _named(query).items()
        ]
        with self._errors():
            replies = self._client.query_batch_points(self._collection, requests)
        return [int(point.id) for reply in replies for point in reply.points]

    def drop(self) -> None:
        with self._errors():
            self._client.delete_collection(self._collection)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (ApiException, QdrantException) as error:
            raise Unavailable(f"the Qdrant server at {self._server.url} failed: {error}") from error


def _named(vectors: Vectors) -> dict[str, models.Vector]:
    return {
        "dense": vectors.dense.tolist(),
        "terms": models.SparseVector(indices=vectors.terms, values=vectors.weights),
    }


def _point(point: Point) -> models.PointStruct:
    return models.PointStruct(
        id=point.row, vector=_named(point.vectors), payload={"tags": point.tags, "day": point.day}
    )


def _filter(where: Conditions) -> models.Filter:
    must = [models.FieldCondition(key="tags", match=models.MatchValue(value=tag)) for tag in where.tags]
    if where.first_day or where.last_day:
        must.append(
            models.FieldCondition(key="day", range=models.Range(gte=where.first_day, lte=where.last_day))
        )
    return models.Filter(must=list(must))
