"""The store on Qdrant Edge: Qdrant's own engine, inside this process."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path

import qdrant_edge as edge

from haggler.errors import NotPossible
from indexer.store import GRAPH_BUILD_BREADTH, GRAPH_LINKS, GRAPH_SEARCH_BREADTH, Conditions, Point, Vectors
from indexer.store.sparse_files import copy_sparse

# Up to here, scanning the int8 vectors is as quick as walking a graph, misses nothing and builds at once.
_SCANNED_POINTS = 12_000
_POINTS_AN_UPDATE = 2_000
_FIXED_BYTES, _COPIES = 64 << 20, 3  # the most that a build was seen to hold on disk, rounded up


def build_shard(folder: Path, points: Iterable[Point], count: int, dimension: int) -> "EdgeStore":
    folder.mkdir()
    _check_room(folder, count, dimension)
    # Searches read the int8 copy, so the vectors themselves can be coarse and stay on disk.
    half, cold = edge.VectorStorageDatatype.Float16, edge.Memory.Cold
    config = edge.EdgeConfig(
        vectors={"dense": edge.EdgeVectorParams(dimension, edge.Distance.Dot, datatype=half, memory=cold)},
        sparse_vectors={"terms": edge.EdgeSparseVectorParams()},
        hnsw_config=edge.HnswIndexConfig(
            m=GRAPH_LINKS if count > _SCANNED_POINTS else 0,
            ef_construct=GRAPH_BUILD_BREADTH,
            full_scan_threshold=5_000,
            payload_m=0,
        ),
        quantization_config=edge.ScalarQuantizationConfig(edge.ScalarType.Int8, memory=edge.Memory.Pinned),
        optimizers=edge.EdgeOptimizersConfig(
            indexing_threshold=1_000, default_segment_number=1, max_segment_size=10**9
        ),
        max_search_threads=1,  # there is one segment to search, and idle threads spin
        wal_enabled=False,  # an unfinished shard is never published
    )
    try:
        _fill(edge.EdgeShard.create(str(folder), config), map(_point, points))
    except Exception as error:  # Edge has no class of its own, even for a full disk
        raise NotPossible(f"cannot build the search index: {error}") from error
    return EdgeStore(folder)


def _check_room(folder: Path, count: int, dimension: int) -> None:
    """Edge writes to mapped files, so a disk that fills under it kills the process with no error."""
    needed, free = _FIXED_BYTES + count * _COPIES * (4 * dimension + 500), shutil.disk_usage(folder).free
    if free < needed:
        raise NotPossible(
            f"the disk is too full to build the search index: it needs {needed >> 20:,} MB, "
            f"and {free >> 20:,} MB is free"
        )


def _fill(shard: edge.EdgeShard, points: Iterator[edge.Point]) -> None:
    shard.update(edge.UpdateOperation.create_field_index("tags", edge.PayloadSchemaType.Keyword))
    shard.update(edge.UpdateOperation.create_field_index("day", edge.PayloadSchemaType.Integer))
    while step := list(islice(points, _POINTS_AN_UPDATE)):
        shard.update(edge.UpdateOperation.upsert_points(step))
    shard.optimize()
    shard.flush()
    shard.close()


class EdgeStore:
    """Only one process can open a shard, so each opens a copy of its own."""

    def __init__(self, folder: Path) -> None:
        copy, closing = Path(tempfile.mkdtemp(prefix="haggler-shard-")), ExitStack()
        weakref.finalize(self, closing.close)
        closing.callback(shutil.rmtree, copy, ignore_errors=True)
        shutil.copytree(folder, copy, dirs_exist_ok=True, copy_function=copy_sparse)
        self._shard = edge.EdgeShard.load(str(copy))
        closing.callback(self._shard.close)
        # The shard has mapped its files, so they can go now, and a killed process leaves none. Their folders
        # stay, because closing writes to them.
        for path in list(copy.rglob("*")):
            with suppress(OSError):  # a folder, or on Windows an open file
                path.unlink()
        self._params = edge.SearchParams(
            hnsw_ef=GRAPH_SEARCH_BREADTH, quantization=edge.QuantizationSearchParams(rescore=False)
        )

    def search(self, query: Vectors, where: Conditions | None, limit: int) -> list[int]:
        only = _filter(where) if where else None
        nearest = (
            edge.Query.Nearest(query.dense.tolist(), "dense"),
            edge.Query.Nearest(edge.SparseVector(query.terms, query.weights), "terms"),
        )
        requests = (edge.SearchRequest(one, limit, filter=only, params=self._params) for one in nearest)
        return [point.id for request in requests for point in self._shard.search(request)]  # type: ignore[misc]


def _point(point: Point) -> edge.Point:
    vectors = point.vectors
    named = {"dense": vectors.dense.tolist(), "terms": edge.SparseVector(vectors.terms, vectors.weights)}
    return edge.Point(point.row, named, {"tags": point.tags, "day": point.day})


def _filter(where: Conditions) -> edge.Filter:
    must = [edge.FieldCondition("tags", match=edge.MatchValue(tag)) for tag in where.tags]
    if where.first_day or where.last_day:
        must.append(
            edge.FieldCondition("day", range=edge.RangeFloat(gte=where.first_day, lte=where.last_day))
        )
    return edge.Filter(must=list(must))
