"""A market's embeddings, by the digest of what was embedded.

They are committed in small steps, so only what changed is embedded, and a run that was killed carries on.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from haggler.errors import InvalidInput
from haggler.listing import Photo, photo_bytes
from indexer.computed import Computed
from indexer.encoders.encoders import Embedding, PhotoEncoder, TextEncoder, mean_photo
from indexer.encoders.runners import CORES
from indexer.encoders.spec import Kind
from indexer.masking import mask_money
from indexer.photos import thumbnail
from indexer.progress import Progress
from indexer.records import Record
from indexer.steps import in_steps

_SCHEMA = """
CREATE TABLE IF NOT EXISTS titles (title TEXT PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS photos (digest TEXT PRIMARY KEY, vector BLOB NOT NULL, thumbnail BLOB NOT NULL);
"""
_TITLES_A_STEP = 256
_PHOTOS_A_STEP = 32
_VECTOR = np.dtype("<f4")

_Job = TypeVar("_Job")
_Done = TypeVar("_Done")


class EmbeddingFile:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=60)
        self._db.executescript(_SCHEMA)

    def add_titles(self, records: Iterable[Record], encoder: TextEncoder, progress: Progress) -> int:
        """Embeds the titles that are new, and returns how many there were."""
        known = {title for (title,) in self._db.execute("SELECT title FROM titles")}
        new = sorted({mask_money(record.listing.title) for record in records} - known)

        def embed(titles: Sequence[str]) -> list[tuple[str, bytes]]:
            return list(zip(titles, map(_blob, encoder.embed(titles)), strict=True))

        for rows in _in_steps(embed, new, _TITLES_A_STEP, progress, "Embedding titles"):
            with self._db:
                self._db.executemany("INSERT INTO titles VALUES (?, ?)", rows)
        return len(new)

    def add_photos(
        self, photos: Sequence[Photo], encoder: PhotoEncoder, progress: Progress
    ) -> tuple[dict[Photo, str | InvalidInput], int]:
        """Each photo's digest, or what is wrong with it; and how many photos were new."""
        known = {digest for (digest,) in self._db.execute("SELECT digest FROM photos")}
        outcomes: dict[Photo, str | InvalidInput] = {}

        def embed(step: Sequence[Photo]) -> list[tuple[str, bytes, bytes]]:
            images = {}
            for photo in step:
                try:
                    data = photo_bytes(photo)
                    digest = hashlib.sha256(data).hexdigest()[:32]
                    if digest not in known:
                        images[digest] = encoder.decode(data)
                    outcomes[photo] = digest
                except InvalidInput as error:
                    outcomes[photo] = error
            vectors = encoder.embed(list(images.values()))
            return list(zip(images, map(_blob, vectors), map(thumbnail, images.values()), strict=True))

        new = 0
        for rows in _in_steps(embed, photos, _PHOTOS_A_STEP, progress, "Embedding photos"):
            with self._db:
                new += self._db.executemany("INSERT OR IGNORE INTO photos VALUES (?, ?, ?)", rows).rowcount
        return outcomes, new

    def read(self, records: Sequence[Record]) -> Sequence[Embedding]:
        """Each is fetched when it is asked for, so the file must stay open."""

        def vector(query: str, key: str) -> np.ndarray:
            return _vector(self._db.execute(query, (key,)).fetchone()[0])

        def embedding(record: Record) -> Embedding:
            title = vector("SELECT vector FROM titles WHERE title = ?", mask_money(record.listing.title))
            photos = [vector("SELECT vector FROM photos WHERE digest = ?", one) for one in record.photos]
            return Embedding(title, mean_photo(photos))

        return Computed(embedding, records)

    def forget(self, kind: Kind) -> None:
        with self._db:
            self._db.execute("DELETE FROM titles" if kind == "text" else "DELETE FROM photos")

    def keep_only(self, records: Sequence[Record]) -> None:
        titles = {mask_money(record.listing.title) for record in records}
        photos = {digest for record in records for digest in record.photos}
        with self._db:
            for table, key, kept in (("titles", "title", titles), ("photos", "digest", photos)):
                unused = [row for row in self._db.execute(f"SELECT {key} FROM {table}") if row[0] not in kept]
                self._db.executemany(f"DELETE FROM {table} WHERE {key} = ?", unused)

    def close(self) -> None:
        self._db.close()


def _in_steps(
    work: Callable[[Sequence[_Job]], _Done], jobs: Sequence[_Job], size: int, progress: Progress, stage: str
) -> Iterable[_Done]:
    """Runs the jobs on all cores, and yields each step's result in order."""
    for number, done in enumerate(in_steps(work, jobs, size, CORES), 1):
        yield done
        progress(stage, min(number * size, len(jobs)), len(jobs))


def _blob(vector: np.ndarray) -> bytes:
    return vector.astype(_VECTOR).tobytes()


def _vector(blob: bytes) -> np.ndarray:
    return np.frombuffer(blob, _VECTOR)
