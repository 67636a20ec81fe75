"""Every listing in these tests is made up."""

import pytest

from indexer.files import ReadOptions, read_rows


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes under a name, and reads it."""

    def read(content, name="listings.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_rows([path], ReadOptions(**options)))

    return read


@pytest.fixture
def read_column(read):
    """Reads one column's cells, each beside a title."""

    def read_column(header, *cells, **options):
        return read(f"title\t{header}\n" + "".join(f"Lamp\t{cell}\n" for cell in cells), **options)

    return read_column
