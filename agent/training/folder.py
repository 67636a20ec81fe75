"""A run's folder, which holds all that the run has done, so that running it again carries on."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from haggler import InvalidInput


@contextmanager
def claimed(folder: Path, settings: Mapping[str, object], result: str) -> Iterator[None]:
    """Keeps a run from carrying on with another's checkpoints, or writing over a `result` that it did not make."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "run.lock").acquire(timeout=0)
    except Timeout:
        raise InvalidInput(f"another run is training in {folder}") from None
    with lock:
        path = folder / "run.json"
        if not path.exists() and (folder / result).exists():
            raise InvalidInput(f"{folder} already holds a {result}: choose another folder")
        # Until something has been learnt, a mistaken setting can simply be put right.
        earlier = json.loads(path.read_bytes()) if path.exists() else settings
        learnt, valued = any(folder.glob("*.checkpoint")), any(folder.glob("*.pb"))
        fixed = list(settings) if learnt else ["dialogues"] if valued else []
        if changed := [name for name in fixed if earlier.get(name) != settings[name]]:
            raise InvalidInput(
                f"{folder} holds a run that differs in its {' and '.join(changed)}: "
                "give the same again to carry on with it, or choose another folder"
            )
        path.write_text(json.dumps(settings, indent=2) + "\n")
        yield


def kept(path: Path, make: Callable[[], bytes]) -> bytes:
    """The file's bytes, which are made if it is not there yet."""
    if not path.exists():
        write_whole(path, make())
    return path.read_bytes()


def write_whole(path: Path, data: bytes) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(data)
    partial.replace(path)
