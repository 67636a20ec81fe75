import datetime
import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from haggler import Listing
from haggler.errors import InvalidInput, NotFound
from indexer.files import ReadOptions, read_rows

CSV = 'title,price,year\n"Café table, oak",€1250.50,2019\nDesk,€45,2020\n'
ITEMS = [
    {"title": "Café table, oak", "price": "€1250.50", "year": 2019},
    {"title": "Desk", "price": "€45", "year": 2020},
]
GRID = [list(ITEMS[0]), *(list(item.values()) for item in ITEMS)]
LISTINGS = [
    Listing("Café table, oak", price="1250.50", currency="EUR", attributes={"year": 2019}),
    Listing("Desk", price=45, currency="EUR", attributes={"year": 2020}),
]


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, grid in sheets.items():
        sheet = book.create_sheet(name)
        for row in grid:
            sheet.append(row)
    return book


SAME = {
    "plain.csv": CSV,
    "mark.CSV": CSV.encode("utf-8-sig"),
    "unicode.txt": "\r\n".join("\t".join(map(str, row)) for row in GRID).encode("utf-16"),
    "mac.csv": CSV.replace("\n", "\r"),
    "german.csv": "sep=;\nTITLE;Price ;Year;\nCafé table, oak;1.250,50 €;2019;\n;;;\n\nDesk;45 €;2020;\n",
    "titled.csv": "Listings\nDate:,2024-01-05\nTitle:,Spring stock\n\n" + CSV,
    "joined.csv": CSV.replace("Desk", "title,price,year\nDesk"),
    "spaced.csv": 'year, title, price\n2019, "Café table, oak" , €1250.50\n2020, Desk, €45',
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "served.xls": CSV,
    "list.json": json.dumps(ITEMS, indent=2),
    "list.jsonl": json.dumps(ITEMS),
    "lines.json": "\n".join(map(json.dumps, ITEMS)),
    "lines.jl": "\r\n\r\n".join(map(json.dumps, ITEMS)),
    "appended.json": "".join(json.dumps([item]) for item in ITEMS),
    "wrapped.json": json.dumps({"name": "Spring stock", "filters": [{"a": 1}], "items": ITEMS}),
    "frame.json": json.dumps({name: dict(enumerate(item[name] for item in ITEMS)) for name in ITEMS[0]}),
    "split.json": json.dumps({"columns": GRID[0], "data": GRID[1:]}),
    "table.parquet": saved(lambda file: parquet.write_table(pa.Table.from_pylist(ITEMS), file)),
    "book.xlsx": saved(workbook(Notes=[["Made up"], ["for tests"]], Stock=[["Stock"], [], *GRID]).save),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_data_gives_the_same_listings(read, name):
    assert [row.listing for row in read(SAME[name], name)] == LISTINGS


def test_an_old_workbook_gives_the_same_listings(read):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("Stock")
    for at, row in enumerate(GRID):
        for column, cell in enumerate(row):
            sheet.write(at, column, cell)
    assert [row.listing for row in read(saved(book.save), "old.xls")] == LISTINGS


def test_another_encoding_names_its_flag(read):
    with pytest.raises(InvalidInput, match=r"line 2 is not UTF-8.*--encoding cp1252"):
        read(CSV.encode("cp1252"))
    assert [row.listing for row in read(CSV.encode("cp1252"), encoding="cp1252")] == LISTINGS


def test_rows_are_numbered_by_the_line_they_start_on(read):
    rows = read('Stock\n\ntitle,description\nLamp,"two\nlines"\n\nDesk,oak\n')
    assert [(row.number, row.values["title"]) for row in rows] == [(4, "Lamp"), (7, "Desk")]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("Sofa,$1,200,red", "the row has more cells than the header"),
        ("Sofa,$1,200,", "the row has more cells than the header"),
        ('"Sofa,5,red', "a quote is not closed"),
        ("Total,99,", "the row is a total"),
        (",5,red", "the title is empty"),
    ],
)
def test_a_broken_row_costs_only_itself(read, line, problem):
    rows = read(f'title,price,colour\nLamp,5,red\n{line}\nDesk,6,red\n"Tides" guide,7,red\n')
    assert [row.listing and row.listing.price for row in rows] == [5, None, 6, 7]
    assert rows[1].problem == problem


def test_the_last_row_of_a_stopped_scraper_is_not_trusted(read):
    assert read("title,price,url\nLamp,500,a\nDesk,12")[1].listing is None
    rows = read('{"title": "Lamp"}\n{"title": "De', "a.jsonl")
    assert [row.problem for row in rows] == ["", "the line is not valid JSON"]


def test_a_workbook_keeps_its_currency_format_and_dates(read):
    book = workbook(Stock=[["Title", "Price", "Date"], ["Lamp", 1.234, datetime.date(2024, 1, 2)]])
    book["Stock"]["B2"].number_format = "[$£-809]#,##0.00"
    [row] = read(saved(book.save), "book.xlsx")
    assert row.listing == Listing("Lamp", price="1.23", currency="GBP", date="2024-01-02")


def test_two_sheets_of_listings_need_the_flag(read):
    data = saved(workbook(May=GRID, June=GRID[:2]).save)
    with pytest.raises(InvalidInput, match="--sheet May"):
        read(data, "book.xlsx")
    assert len(read(data, "book.xlsx", sheet="june")) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", " \n", "empty"),
        ("a.csv", "Sofa,100\nDesk,50\n", "no header"),
        ("a.csv", "<html><body>Log in</body></html>", "web page"),
        ("a.json", '[{"title": "Lamp"},', "cut short"),
        ("a.json", "[1, 2]", "not a JSON object"),
        ("a.csv.gz", SAME["packed.csv.gz"][:-9], "damaged"),
        ("a.xlsx", SAME["book.xlsx"][:-99], "damaged"),
        ("a.parquet", SAME["table.parquet"][:-9], "damaged"),
        ("a.json", "[" * 100_000, "32 levels"),
        ("a.json", '{"title": "Lamp", "a": ' + "[" * 40 + "]" * 40 + "}", "32 levels"),
        ("a.csv", "title" + ",a" * 3000 + "\nLamp", "2,000 columns"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(read, name, content, cause):
    with pytest.raises(InvalidInput, match=f"{name}: .*{cause}"):
        read(content, name)


def test_small_files_that_unpack_to_a_huge_size_are_refused(read):
    def archive(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
            packed.writestr("xl/sharedStrings.xml", bytes(70 * 2**20))

    repeated = pa.DictionaryArray.from_arrays([0] * 100_000, ["a" * 50_000])
    for bomb in (
        gzip.compress(bytes(2**20)) * 5000,
        saved(archive),
        saved(lambda file: parquet.write_table(pa.table({"title": repeated}), file, store_schema=False)),
    ):
        with pytest.raises(InvalidInput, match="unpacks to over"):
            read(bomb[: 2**18])


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused(read):
    book = workbook(Stock=GRID)
    book["Stock"]["XFD9999"] = "x"
    with pytest.raises(InvalidInput, match="2,000 columns"):
        read(saved(book.save), "book.xlsx")


def test_folders_are_read_in_order_and_each_file_once(tmp_path):
    for name in ("b.csv", "a/z.csv", ".hidden.csv", "~$lock.xlsx", "notes.txt", "market/generations/1/a.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("title\nLamp\n")
    (tmp_path / "c.csv").write_text("Type\nDesk\n")
    rows = read_rows([tmp_path, tmp_path / "b.csv"], ReadOptions(columns={"title": "Type"}))
    assert [row.file.name for row in rows] == ["z.csv", "b.csv", "c.csv"]


def test_files_that_use_the_same_ids_for_other_items_are_refused(tmp_path):
    for name, title in (("a.csv", "Lamp"), ("b.csv", "Lamp"), ("c.csv", "Desk")):
        (tmp_path / name).write_text("id,title\n" + "".join(f"{n},{title} {n}\n" for n in range(1, 5)))
    with pytest.raises(InvalidInput, match=r"c.csv: .*--column id="):
        list(read_rows([tmp_path], ReadOptions()))
    assert [row.id for row in read_rows([tmp_path], ReadOptions(columns={"id": ""}))] == [""] * 12


def test_nothing_to_read_is_not_found(tmp_path):
    for path in (tmp_path, tmp_path / "gone.csv"):
        with pytest.raises(NotFound, match=path.name):
            list(read_rows([path], ReadOptions()))


KEYS = st.sampled_from(
    ["title", "price", "attrs", "photos", "id", "name", "value", "currency", "columns", "data"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=12,
)
NOISE = st.text('a1$.,;\t"\n\r \x00[{', max_size=40)


@settings(max_examples=50)
@given(st.one_of(VALUES.map(json.dumps), NOISE, NOISE.map("title,price,photo\n".__add__)))
def test_any_file_gives_rows_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "noise.txt"
    path.write_bytes(text.encode())
    try:
        rows = list(read_rows([path], ReadOptions()))
    except InvalidInput as error:
        assert str(error).startswith(str(path))
    else:
        assert all(row.listing or row.problem for row in rows)
