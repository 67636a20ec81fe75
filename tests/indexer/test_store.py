"""One contract for both engines. The server's runs on qdrant-client's local mode, or on QDRANT_URL if set."""

import gc
import os
import secrets

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qdrant_client import QdrantClient

from haggler import Unavailable
from indexer.store import Conditions, Point, QdrantServer, Vectors
from indexer.store import server as server_module
from indexer.store.engines import build_store, open_store, release_store
from indexer.store.sparse_files import copy_sparse

pytestmark = pytest.mark.filterwarnings(
    "ignore:Payload indexes have no effect", "ignore:Local mode performs exact"
)

VECTORS = np.eye(12, dtype=np.float32)
POINTS = [
    Point(
        row,
        Vectors(VECTORS[row], [row, 100], [1.0, 0.1]),
        ["even" if row % 2 == 0 else "odd", "any"],
        1000 + row if row else None,
    )
    for row in range(12)
]


@pytest.fixture
def qdrant(monkeypatch):
    if url := os.environ.get("QDRANT_URL"):
        return QdrantServer(url, os.environ.get("QDRANT_API_KEY", ""))
    client = QdrantClient(":memory:")
    monkeypatch.setattr(server_module, "connect", lambda server: client)
    return QdrantServer("local")


@pytest.fixture
def generation(tmp_path):
    (folder := tmp_path / secrets.token_hex(4)).mkdir()
    return folder


@pytest.fixture(params=["edge", "server"])
def store(request, generation):
    server = request.getfixturevalue("qdrant") if request.param == "server" else QdrantServer()
    build_store(generation, server, POINTS, len(POINTS), 12)
    yield open_store(generation, server)
    if server.url:
        server_module.ServerStore(server, f"haggler-{generation.name}").drop()


def test_the_nearest_by_each_part_is_found(store):
    assert store.search(Vectors(VECTORS[3], [7], [1.0]), None, 1) == [3, 7]


def test_a_query_with_no_terms_is_answered(store):
    assert store.search(Vectors(VECTORS[3], [], []), None, 1) == [3]


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (Conditions(["even", "any"]), {0, 2, 4, 6, 8, 10}),
        (Conditions(["even", "odd"]), set()),
        (Conditions([], last_day=1002), {1, 2}),
        (Conditions(["odd"], 1003, 1007), {3, 5, 7}),
    ],
)
def test_conditions_narrow_both_searches(store, where, rows):
    assert set(store.search(Vectors(VECTORS[3], [100], [1.0]), where, 12)) == rows


def test_two_readers_can_open_one_shard(generation):
    first = build_store(generation, QdrantServer(), POINTS, len(POINTS), 12)
    second, query = open_store(generation, QdrantServer()), POINTS[5].vectors
    assert first.search(query, None, 1) == second.search(query, None, 1) == [5, 5]


def test_a_collection_is_dropped_only_when_no_reader_holds_it(generation, qdrant):
    build_store(generation, qdrant, POINTS, len(POINTS), 12)
    reader = open_store(generation, qdrant)
    assert not release_store(generation, qdrant)
    del reader
    gc.collect()
    assert release_store(generation, qdrant)
    assert not server_module.connect(qdrant).collection_exists(f"haggler-{generation.name}")


def test_a_server_that_is_down_is_named(generation, unused_port):
    with pytest.raises(Unavailable, match=f"Qdrant server at http://127.0.0.1:{unused_port}"):
        build_store(generation, QdrantServer(f"http://127.0.0.1:{unused_port}"), POINTS, len(POINTS), 12)


@given(
    st.lists(st.tuples(st.integers(0, 3 << 20), st.integers(1, 2 << 20)), max_size=3), st.integers(0, 4 << 20)
)
@settings(max_examples=25)
def test_a_file_with_holes_is_copied_exactly(tmp_path_factory, writes, size):
    source, target = (tmp_path_factory.mktemp("sparse") / name for name in ("source", "target"))
    with source.open("wb") as file:
        file.truncate(size)
        for at, count in writes:
            file.seek(at)
            file.write(np.random.default_rng(at).bytes(count))
    copy_sparse(str(source), str(target))
    assert target.read_bytes() == source.read_bytes()
