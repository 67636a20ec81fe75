"""A token in a file, which keeps it out of the process list and the shell's history."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from haggler.errors import InvalidInput


def read_token(path: Path) -> str:
    try:
        token = path.read_text("utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise InvalidInput(f"cannot read the token file {path}: {error.strerror}") from None
    if not token:
        raise InvalidInput(f"the token file {path} is empty")
    return token


def make_token(path: Path) -> None:
    """Only its owner can read the file. Replicas that start together end up with one token."""
    if path.exists():
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_hex(24) + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    except OSError as error:
        raise InvalidInput(f"cannot make the token file {path}: {error.strerror}") from None
