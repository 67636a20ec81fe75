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
