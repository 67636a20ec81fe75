"""What every test may use. Tests on the public data sets skip when those are absent."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds `craigslist/`, `gumtree/` and `reverb/`."""
    folder = Path(os.environ.get("HAGGLER_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent: set HAGGLER_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def sample_market(tmp_path_factory):
    """The bundled made-up listings, indexed with the default encoder. Copy it before changing it."""
    from haggler_console.commands.demo import SAMPLE
    from indexer.files import ReadOptions, read_rows
    from indexer.market import MarketFolder
    from indexer.staging import Report
    from valuation_service.fitting.indexing import Change, index_market

    folder = tmp_path_factory.mktemp("sample") / "market"
    index_market(MarketFolder(folder), Change(read_rows([SAMPLE], ReadOptions())), Report())
    return folder
