"""The photos that a row names: paths beside the file, and links."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from haggler import limits
from indexer.files.cells import Cells
from indexer.files.downloads import Downloader
from indexer.files.options import ReadOptions

LINKS = "the photos are links: pass --download-photos to use them"

_BETWEEN = re.compile(
    r"[|\n]|[,; ](?=https?://)|(?:(?<=\.jpg)|(?<=\.jpeg)|(?<=\.png)|(?<=\.webp))[,;]", re.IGNORECASE
)
_LINK = re.compile(r"(?:https?:)?//", re.IGNORECASE)
_FILE = re.compile(
    r"(?!data:)[^\x00\ud800-\udfff]+(?:\.[a-z]\w{1,4}|/[^/\x00\ud800-\udfff]{2,255})", re.IGNORECASE
)


class Photos(NamedTuple):
    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()


class PhotoReader:
    def __init__(self, file: Path, headers: Sequence[str], options: ReadOptions, *, optional: bool) -> None:
        """With `optional`, a path counts only if the file is there: CoCoA's data names photos it lacks."""
        self._folder = file.absolute().parent
        self._headers = headers
        self._options = options
        self._optional = optional
        self._downloader = Downloader(allow_private=options.allow_private_urls)

    def read(self, rows: Sequence[Cells]) -> list[Photos]:
        """Takes many rows, so that their downloads overlap."""
        if not self._headers:
            return [Photos()] * len(rows)
        named = [
            list(dict.fromkeys(name for header in self._headers for name in _names(row.get(header))))
            for row in rows
        ]
        if not self._options.open_photos:
            return [
                Photos(notes=("photos named in an upload are not opened",) if names else ())
                for names in named
            ]
        found = [self._paths_and_links(names) for names in named]
        downloaded = {}
        if self._options.download_photos:
            downloaded = self._downloader.fetch_all(
                link for _, links in found for link in links[: limits.PHOTOS]
            )
        return [self._photos(paths, links, downloaded) for paths, links in found]

    def _paths_and_links(self, names: Sequence[str]) -> tuple[list[Path], list[str]]:
        """A row with both names its photos twice, so its links are wanted only if its files are gone."""
        links = [f"https:{name}" if name[0] == "/" else name for name in names if _LINK.match(name)]
        names = [name.replace("\\", "/") for name in names if not _LINK.match(name)]
        paths = [self._folder / name for name in names]
        if self._optional:
            paths += [self._folder / "images" / name for name in names]
        if self._optional or links:
            paths = list(filter(os.path.isfile, paths))
        # Reading a pipe or a device would never end.
        paths = [path for path in paths if os.path.isfile(path) or not os.path.exists(path)]
        return paths, [] if paths else links

    def _photos(self, paths: list[Path], links: list[str], downloaded: dict[str, Path | str]) -> Photos:
        if links and not self._options.download_photos:
            return Photos(notes=(LINKS,))
        results = [*paths[: limits.PHOTOS], *(downloaded[link] for link in links[: limits.PHOTOS])]
        notes = [result for result in results if isinstance(result, str)]
        if len(paths or links) > limits.PHOTOS:
            notes.append(f"only the first {limits.PHOTOS} photos are used")
        return Photos(
            tuple(result for result in results if isinstance(result, Path)), tuple(dict.fromkeys(notes))
        )


def _names(cell: object) -> Iterator[str]:
    """The paths and links in a cell. A count of photos, or "yes", is neither."""
    if isinstance(cell, list | tuple):
        for item in cell:
            yield from _names(item)
    elif isinstance(cell, dict):
        yield from _names([cell.get(name) for name in ("path", "url", "src", "uri")])
    elif isinstance(cell, str):
        for part in _BETWEEN.split(cell):
            name = part.strip(" ,;\t\r")
            if len(name) <= limits.FIELD_CHARS and (
                _LINK.match(name) or _FILE.fullmatch(name.replace("\\", "/"))
            ):
                yield name
