"""The folder for what can be made again, such as exported encoders."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "haggler"
    folder = Path(os.environ.get("HAGGLER_CACHE") or default) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
