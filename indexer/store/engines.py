"""Builds, opens and drops a generation's store, on whichever engine holds it.

qdrant-client takes a second to import, so it is imported only for a market that uses a server.
"""

import os
import weakref
from collections.abc import Iterable
from pathlib import Path

from haggler.errors import Unavailable
from indexer.store import Point, QdrantServer, Store
from indexer.store.edge import EdgeStore, build_shard

_ON_SERVER = "collection"  # a generation's file that names its collection


class _Lock:
    """An advisory lock on a file, which ends with this object or its process. Readers share it."""

    def __init__(self, path: Path, exclusive: bool) -> None:
        if os.name == "posix":
            import fcntl

            descriptor = os.open(path, os.O_RDWR if exclusive else os.O_RDONLY)
            weakref.finalize(self, os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)


def build_store(
    generation: Path, server: QdrantServer, points: Iterable[Point], count: int, dimension: int
) -> Store:
    if not server.url:
        return build_shard(generation / "shard", points, count, dimension)
    from indexer.store.server import ServerStore

    collection = f"haggler-{generation.name}"
    store = ServerStore(server, collection)
    (generation / _ON_SERVER).write_text(
        collection
    )  # first, so that a killed run's collection is found and dropped
    store.fill(points, dimension)
    return store


def open_store(generation: Path, server: QdrantServer) -> Store:
    if not (note := generation / _ON_SERVER).exists():
        return EdgeStore(generation / "shard")
    from indexer.store.server import ServerStore

    hold = _Lock(note, exclusive=False)
    store = ServerStore(server, note.read_text(), hold)
    store.check()
    return store


def release_store(generation: Path, server: QdrantServer) -> bool:
    """Whether an old generation's folder may now be deleted. Its collection is dropped once no reader holds it."""
    if not (note := generation / _ON_SERVER).exists() or not server.url:
        return True
    from indexer.store.server import ServerStore

    try:
        ServerStore(server, note.read_text(), _Lock(note, exclusive=True)).drop()
    except (BlockingIOError, Unavailable):
        return False  # the next run tries again
    return True
