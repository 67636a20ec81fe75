import csv
import datetime
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haggler import Listing
from haggler.errors import InvalidInput, NotFound
from indexer.files import ReadOptions, read_rows, write_rows

NAMES = ["a.csv", "a.tsv", "a.json", "a.jsonl", "a.xlsx", "a.parquet", "a.csv.gz"]


def read_back(path, rows):
    write_rows(path, rows)
    return list(read_rows([path], ReadOptions()))


@pytest.mark.parametrize("name", NAMES)
def test_what_is_written_reads_back_to_the_same_listings(tmp_path, name):
    rows = [
        {
            "id": 12345678901234567890,
            "title": "=Café, 12\" 'wide'",
            "description": "- one\n- two",
            "price": Decimal("1.250"),
            "currency": "KWD",
            "date": datetime.date(2024, 1, 2),
            "attributes": {"colour": "red"},
            "photos": [tmp_path / "a.jpg", tmp_path / "b.jpg"],
        },
        {"id": "007", "title": "'=Desk", "price": None, "currency": "KWD"},
    ]
    results = {"market_value": Decimal(9), "low": 5, "high": 12, "verdict": "fair", "confidence": "high"}
    found = read_back(tmp_path / name, [row | results for row in rows])
    assert [row.listing for row in found] == [Listing(**row) for row in rows]


def test_a_broken_row_that_is_saved_does_not_come_back_with_a_wrong_price(read, tmp_path):
    broken = read("title,price\nLamp,$5\nSofa,$1,200\n")[1]
    [row] = read_back(tmp_path / "skipped.csv", [{**broken.values, "skipped_because": broken.problem}])
    assert row.listing == Listing("Sofa,$1,200")


def test_a_spreadsheet_does_not_run_text(tmp_path):
    rows = [{"=a": "=1+1", "b": "@x", "c": -5}]
    write_rows(tmp_path / "a.csv", rows)
    write_rows(tmp_path / "a.xlsx", rows)
    assert list(csv.reader((tmp_path / "a.csv").read_text().splitlines())) == [
        ["'=a", "b", "c"],
        ["'=1+1", "'@x", "-5"],
    ]
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("@x", "s"), (-5, "n")]


@pytest.mark.parametrize("name", NAMES)
def test_a_currency_that_only_a_cell_format_shows_is_kept(tmp_path, name):
    book = openpyxl.Workbook()
    book.active.append(["title", "price"])
    book.active.append(["Lamp", 20])
    book.active["B2"].number_format = '"£"#,##0'
    book.save(tmp_path / "in.xlsx")
    rows = [row.values for row in read_rows([tmp_path / "in.xlsx"], ReadOptions())]
    assert read_back(tmp_path / name, rows)[0].listing == Listing("Lamp", price=20, currency="GBP")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    path = tmp_path / "a.csv"
    path.write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_rows(path, [{"title": "Lamp"}])
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_what_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match="must end in"):
        write_rows(tmp_path / "a.pdf", [])
    with pytest.raises(NotFound, match="no folder"):
        write_rows(tmp_path / "gone" / "a.csv", [])
    with pytest.raises(InvalidInput, match="32,767"):
        write_rows(tmp_path / "a.xlsx", [{"description": "a" * 40_000}])


@given(
    st.lists(st.text("ab1=-+@'\",;|\t\n\ré", max_size=8), min_size=1, max_size=4), st.sampled_from(NAMES[:4])
)
def test_any_text_comes_back_as_it_was(tmp_path_factory, texts, name):
    rows = [{"title": "Lamp", "description": text, "price": "5"} for text in texts]
    assert [row.values for row in read_back(tmp_path_factory.getbasetemp() / name, rows)] == rows
