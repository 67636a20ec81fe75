import csv
import shutil

import pytest

from haggler_console.commands.demo import SAMPLE
from indexer.files import ReadOptions, read_rows
from indexer.market import MarketFolder
from indexer.staging import Report
from valuation_service.estimator import open_estimator
from valuation_service.fitting.indexing import Change, index_market


@pytest.fixture(scope="session")
def estimator(sample_market):
    return open_estimator(MarketFolder(sample_market))


@pytest.fixture
def sample_rows():
    with SAMPLE.open() as file:
        return list(csv.DictReader(file))


@pytest.fixture
def market(sample_market, tmp_path):
    """A copy of the sample market."""
    return MarketFolder(shutil.copytree(sample_market, tmp_path / "copy"))


@pytest.fixture
def write_csv(tmp_path):
    def write(rows, name="rows.csv"):
        with (tmp_path / name).open("w", newline="") as file:
            writer = csv.DictWriter(file, list({header: None for row in rows for header in row}))
            writer.writeheader()
            writer.writerows(rows)
        return tmp_path / name

    return write


@pytest.fixture
def index(write_csv, tmp_path):
    """Indexes rows into a market, new unless one is given, and returns its estimator and the report."""

    def run(rows, market=None, **change):
        market, report = market or MarketFolder(tmp_path / "new"), Report()
        index_market(
            market, Change(read_rows([write_csv(rows)], ReadOptions()) if rows else (), **change), report
        )
        return open_estimator(market), report

    return run
