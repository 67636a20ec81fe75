"""Puts a copy of an exported encoder in a market, exporting it only the first time on a machine."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from indexer.cache import cache_folder
from indexer.encoders.spec import Kind

_EXPORT_VERSION = 1  # raise it when the networks or their export change


def full_name(name: str) -> str:
    """A folder's absolute path, or the hub name as it is."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def install_encoder(kind: Kind, name: str, folder: Path) -> None:
    """`folder` appears whole or not at all."""
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    shutil.copytree(_exported(kind, name), partial)
    partial.rename(folder)


def _exported(kind: Kind, name: str) -> Path:
    changes = sorted(file.stat().st_mtime_ns for file in Path(name).rglob("*")) if Path(name).is_dir() else []
    key = hashlib.sha256(repr((_EXPORT_VERSION, name, changes)).encode()).hexdigest()[:16]
    folder = cache_folder("encoders") / f"{kind}-{key}"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            from indexer.encoders.export import export_encoder  # imports torch

            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                (made := Path(scratch, "encoder")).mkdir()
                export_encoder(kind, name, made)
                made.rename(folder)
    return folder
