"""What every test may use. Tests on the public data sets skip when those are absent."""

import io
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image, ImageColor

pytest_plugins = ["tests.agent.llm_mock"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")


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


@pytest.fixture(scope="session")
def haggler_command():
    """Runs `haggler` as a user would, and returns the finished process."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "haggler_console", *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, timeout=600, **options)

    return run


@pytest.fixture(scope="session")
def photo_of():
    """Makes a photo of one colour, with noise so that no two are alike."""

    def make(colour, seed=0, format="JPEG", size=(96, 64)):
        noise = np.random.default_rng(seed).integers(-40, 40, (8, 8, 3))
        image = Image.fromarray((np.array(ImageColor.getrgb(colour)) + noise).clip(0, 255).astype(np.uint8))
        data = io.BytesIO()
        image.resize(size).save(data, format)
        return data.getvalue()

    return make


@pytest.fixture
def unused_port():
    """A loopback port that this test holds, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
