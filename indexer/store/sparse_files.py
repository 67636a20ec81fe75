"""Copies a file without its holes. Edge sets aside 150 MB for the smallest shard, and writes a tenth of it."""

import errno
import os
import shutil

_STEP_BYTES = 1 << 20


def copy_sparse(source: str, target: str) -> None:
    if not hasattr(os, "SEEK_DATA"):  # Windows
        shutil.copyfile(source, target)
        return
    with open(source, "rb", buffering=0) as old, open(target, "wb") as new:
        new.truncate(old.seek(0, os.SEEK_END))
        at = 0
        try:
            while True:
                at = old.seek(at, os.SEEK_DATA)
                size = min(old.seek(at, os.SEEK_HOLE) - at, _STEP_BYTES)
                new.seek(at)
                at += new.write(os.pread(old.fileno(), size, at))
        except OSError as error:
            if error.errno != errno.ENXIO:  # no data from here on
                raise
