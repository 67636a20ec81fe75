"""The files that the user's paths stand for."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from haggler.errors import NotFound
from indexer.files.formats import SUFFIXES, suffix_of


def find_files(paths: Sequence[Path]) -> list[Path]:
    """In the order given, a folder's files by name, and each file once."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise NotFound(f"{path}: no such file or folder")
        found = list(_files_in(path)) if path.is_dir() else [path]
        if not found:
            raise NotFound(f"{path}: the folder has no CSV, TSV, JSON, JSON Lines, Parquet or Excel file")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _files_in(folder: Path) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = Path(entry.path)
        if entry.name.startswith((".", "~$", "__MACOSX")):  # hidden, or left by Excel or an archiver
            continue
        if entry.is_dir(follow_symlinks=False):
            if not (path / "generations").is_dir():  # a market may be kept beside its files
                yield from _files_in(path)
        elif suffix_of(path) in SUFFIXES and entry.is_file():
            yield path
