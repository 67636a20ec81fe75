from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from haggler.errors import InvalidInput
from indexer.files import dates


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-04",
        "2024-03-04T23:30:00-08:00",
        "2024/3/4",
        "20240304",
        "04.03.2024",
        "04.03.24 10:15",
        "4 Mar 2024",
        "04-Mar-24",
        "Sold  Mar 4, 2024",
        "Mon, 04 Mar 2024 10:00:00 GMT",
        "4. März 2024",
        "45355",
        "1709550000",
        "1709550000000",
    ],
)
def test_a_full_date_needs_no_flag(read_column, cell):
    assert read_column("date", cell)[0].listing.date == date(2024, 3, 4)


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("1 day ago", date(2024, 3, 9)),
        ("16 minutes ago", date(2024, 3, 10)),
        ("Sep-27", date(2023, 9, 27)),
        ("Mar-10", date(2024, 3, 10)),
        ("Вчера 11:03", date(2024, 3, 9)),
        ("Heute, 14:02", date(2024, 3, 10)),
        ("12/25", date(2023, 12, 25)),
    ],
)
def test_a_relative_date_is_anchored_or_left_out(read_column, cell, day):
    assert read_column("date", cell, as_of=date(2024, 3, 10))[0].listing.date == day
    [row] = read_column("date", cell)
    assert (row.listing.date, row.notes) == (None, (dates.NEEDS_ANCHOR,))


def test_the_scrape_time_anchors_its_row(read):
    [row] = read("title,posted,scraped_at\nLamp,2 days ago,2024-03-10 08:00\n")
    assert row.listing.date == date(2024, 3, 8)


def test_the_column_settles_day_and_month(read_column):
    assert read_column("date", "1/2/2024", "1/31/2024")[0].listing.date == date(2024, 1, 2)
    assert read_column("date", "1/2/2024", "31/1/2024")[0].listing.date == date(2024, 2, 1)
    assert read_column("date", "1/2/2024", date_order="dmy")[0].listing.date == date(2024, 2, 1)
    for cells in (["1/2/2024"], ["1/2/2024", "1/31/2024", "31/1/2024"]):
        with pytest.raises(InvalidInput, match=r"line 2: .*--date-order"):
            read_column("date", *cells)


@pytest.mark.parametrize("cell", ["soon", "2024-02-30", "2019", "99/99/2024"])
def test_a_bad_date_costs_only_the_date(read_column, cell):
    [row] = read_column("date", cell)
    assert (row.listing.date, row.problem, row.notes) == (None, "", (dates.UNREADABLE,))


@given(
    st.dates(date(1990, 1, 1), date(2059, 12, 31)),
    st.sampled_from(
        [("%d/%m/%Y", "dmy"), ("%m-%d-%y", "mdy"), ("%Y%m%d", ""), ("%d %b %Y", ""), ("%B %d, %Y", "")]
    ),
)
def test_a_printed_day_reads_back(day, style):
    text = day.strftime(style[0])
    assert dates.DateReader([text], style[1]).read(text, None) == (day, "")
