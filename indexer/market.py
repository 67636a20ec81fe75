"""A market's folder.

    manifest.json          names the generation to serve; replacing it is the one step that publishes
    embeddings.sqlite      part of the record: every title's and photo's vector
    encoders/text, photo   the exported encoders, so that the folder serves on its own
    generations/NAME/      never changed once published: listings.jsonl (the record), arrays, the shard

A reader maps a generation's files when it opens it, so deleting an old generation takes nothing from it.
"""

import datetime
import json
import os
import secrets
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from haggler.errors import HagglerError, InvalidInput, NotFound, NotPossible
from haggler.valuation import Basis
from indexer.progress import Progress
from indexer.records import Record, read_records

FORMAT = 1

_Opened = TypeVar("_Opened")


@dataclass(frozen=True)
class Manifest:
    generation: str
    listings: int  # that can be comparables
    categories: dict[str, int]
    currency: str
    basis: Basis
    text_encoder: str
    photo_encoder: str  # empty when no listing has a photo
    precision: str  # of the embeddings
    qdrant_url: str = ""  # empty when the store is Qdrant Edge
    format: int = FORMAT


@dataclass(frozen=True)
class MarketFolder:
    path: Path

    @property
    def manifest_path(self) -> Path:
        return self.path / "manifest.json"

    @property
    def embeddings_path(self) -> Path:
        return self.path / "embeddings.sqlite"

    def encoder(self, kind: str) -> Path:
        return self.path / "encoders" / kind

    def generation(self, name: str) -> Path:
        return self.path / "generations" / name

    def exists(self) -> bool:
        return self.manifest_path.is_file()

    def manifest(self) -> Manifest:
        if not self.exists():
            raise NotFound(
                f"there is no market in {self.path}: make one with `haggler index FILE --market {self.path}`"
            )
        try:
            fields = json.loads(self.manifest_path.read_bytes())
            if fields["format"] > FORMAT:
                raise NotPossible(
                    f"the market in {self.path} has format {fields['format']}, from a newer Haggler; "
                    f"this one reads format {FORMAT}. Upgrade Haggler"
                )
            return Manifest(**fields)
        except (ValueError, KeyError, TypeError):
            raise InvalidInput(f"{self.manifest_path} is not a market's manifest") from None

    def read(self, open_generation: Callable[[Manifest, Path], _Opened]) -> _Opened:
        """Opens the current generation, and starts again if another replaces it meanwhile."""
        while True:
            manifest = self.manifest()
            try:
                return open_generation(manifest, self.generation(manifest.generation))
            except Exception as error:  # numpy, Edge and ONNX Runtime each have their own for a bad file
                if self.manifest() != manifest:
                    continue
                if isinstance(error, HagglerError):
                    raise
                raise NotPossible(
                    f"cannot open the market in {self.path} ({error}). `haggler market rebuild` may mend it"
                ) from error

    def records(self) -> list[Record]:
        return self.read(lambda _, folder: list(read_records(folder / "listings.jsonl")))

    @contextmanager
    def writing(self, release: Callable[[Path], bool], progress: Progress) -> Iterator[None]:
        """Holds the market against other indexers. On leaving, removes all but the published generation.

        `release` says whether a generation's store can go.
        """
        lock_path = self.path / "index.lock"
        taken = any((self.path / name).exists() for name in ("generations", "encoders", "embeddings.sqlite"))
        if self.exists():
            self.manifest()  # refuses what is not ours to change
        elif self.path.is_file() or (taken and not lock_path.exists()):
            raise InvalidInput(
                f"{self.path} holds something other than a market: name another folder with --market"
            )
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(lock_path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress("Waiting for another indexer", 0, None)
            lock.acquire()
        try:
            self._remove_unpublished(release)
            yield
        except sqlite3.Error as error:  # a full disk, mostly
            raise NotPossible(f"cannot use {self.embeddings_path}: {error}") from error
        finally:
            self._remove_unpublished(release)
            lock.release()

    def new_generation(self) -> Path:
        folder = self.generation(
            f"{datetime.datetime.now(datetime.UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}"
        )
        folder.mkdir(parents=True)
        return folder

    def publish(self, manifest: Manifest) -> None:
        draft = self.manifest_path.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(manifest), indent=2))
        generation = self.generation(manifest.generation)
        for path in (
            *generation.rglob("*"),
            generation,
            generation.parent,
            *(self.path / "encoders").rglob("*"),
            draft,
        ):
            _sync(path)
        draft.replace(self.manifest_path)
        _sync(self.path)

    def _remove_unpublished(self, release: Callable[[Path], bool]) -> None:
        current = self.manifest().generation if self.exists() else None
        for folder in list((self.path / "generations").glob("*")):
            if folder.name != current and release(folder):
                with suppress(OSError):  # Windows keeps what a reader holds; the next run removes it
                    # Renamed first, so that a reader who is copying the shard gets all of it or an error.
                    shutil.rmtree(folder.rename(folder.with_suffix(".old")))


def _sync(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
