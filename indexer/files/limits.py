"""The largest file that is read. Each limit is well above real use."""

from haggler.errors import InvalidInput

FILE_BYTES = 2**30  # on disk, and unpacked
PACKING_RATIO = 200  # real exports shrink 3 to 30 times
SMALL_BYTES = 64 * 2**20  # up to here, any ratio will do
ROWS = 5_000_000
COLUMNS = 2_000
KEYS = 50_000  # different ones in a JSON file, where each listing may bring its own attributes
CELLS = 200_000_000  # rows times columns, empty cells included
PADDING = 50  # short rows are filled out to the header, which a small file could make costly
NESTING = 32


def unpacked_limit(packed: int) -> int:
    """The most bytes that a compressed file of this size may hold."""
    return min(FILE_BYTES, max(SMALL_BYTES, PACKING_RATIO * packed))


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > (limit := unpacked_limit(packed)):
        raise InvalidInput(f"it unpacks to over {limit // 2**20:,} MB, the limit for a file of its size")


def check_shape(rows: int, columns: int) -> None:
    for count, limit, name in (
        (rows, ROWS, "rows"),
        (columns, COLUMNS, "columns"),
        (rows * columns, CELLS, "cells"),
    ):
        if count > limit:
            raise InvalidInput(f"it is over the limit of {limit:,} {name}")
