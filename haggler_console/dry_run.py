"""Shows how files would be read, without indexing them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from haggler_console.terminal import out
from indexer.files import ReadOptions, read_rows


def show_reading(paths: Sequence[Path], options: ReadOptions) -> None:
    for problem, count in Counter(row.problem for row in read_rows(paths, options)).most_common():
        out.print(f"{count:,} {problem or 'read'}")
