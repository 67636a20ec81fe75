import json

import pytest

from haggler.errors import InvalidInput


def test_a_missing_title_names_the_flag_that_works(read):
    text = "Type,Price,Locations,Year\nZephyr Wagon,Rp 9.000.000,Upper Town,2017\n"
    with pytest.raises(InvalidInput, match=r"listings.csv: .*--column title=Type$"):
        read(text)
    [row] = read(text, columns={"title": "type"})
    assert (row.listing.title, row.listing.attributes) == (
        "Zephyr Wagon",
        {"locations": "Upper Town", "year": "2017"},
    )


def test_a_missing_price_is_refused_only_when_one_is_needed(read):
    text = "title,year,cost\nLamp,1999,$5\n"
    assert read(text)[0].listing.price is None
    with pytest.raises(InvalidInput, match="--column price=cost"):
        read(text, need_price=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": {"category": "Kind"}}, 'no column "Kind"'),
        ({"ignore": ("Kind",)}, 'no column "Kind"'),
        ({"columns": {"titel": "title"}}, "not a field"),
        ({"currency": "dollars"}, "ISO 4217"),
        ({"encoding": "rot13"}, "not an encoding"),
    ],
)
def test_a_mistyped_option_is_refused(read, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        read("title,price\nLamp,5\n", **options)


def test_a_title_can_be_made_of_columns(read):
    text = "Make,Model,Year,Colour,Price\nZephyr,Wagon,2017.0,red,900\n"
    assert read(text)[0].listing.title == "2017 Zephyr Wagon"
    assert read(text, columns={"title": "Colour+Model"})[0].listing.title == "red Wagon"


def test_only_what_describes_the_item_is_an_attribute(read):
    names = (
        "title,price,true_price,Original Price,x,y,Notes,limit,seller_name,views,market_value,low,Miles,Size"
    )
    lines = [
        f"Lamp,{n},{n + 1},{n + 2},{n * 100},${n % 7},take less,3,Ann,9,5,4,{n % 11}K,6 ft"
        for n in range(5, 99, 8)
    ]
    row = read("\n".join([names, *lines]), ignore=("size",))[0]
    assert (row.listing.price, row.true_price, row.listing.attributes) == (5, 6, {"miles": "5K"})


def test_two_price_columns_that_differ_are_refused_unless_one_is_the_sale(read):
    text = "title,price,asking_price\nLamp,40,50\n"
    with pytest.raises(InvalidInput, match="--column price=price"):
        read(text)
    [row] = read(text, sold=True)
    assert (row.listing.price, row.sold_price) == (50, 40)


@pytest.mark.parametrize("header", ["sold", "sale price", "price_usd"])
def test_a_count_a_discount_or_a_conversion_is_not_a_sale(read, header):
    [row] = read(f"title,price,{header}\nLamp,40,12\n")
    assert (row.listing.price, row.sold_price, row.listing.attributes) == (40, None, {})


@pytest.mark.parametrize("header", ["Unnamed: 0", "", "#", "index"])
def test_a_running_number_is_not_an_id(read, header):
    row = read(f"{header},title,price\n0,Lamp,5\n1,Desk,6\n")[1]
    assert (row.listing.title, row.id, row.listing.attributes) == ("Desk", "", {})


def test_ids_that_would_merge_listings_are_not_used(read, read_column):
    assert [row.id for row in read_column("id", "12.0", "007", "6.14437E+09", "nan")] == ["12", "007", "", ""]
    assert [row.id for row in read_column("product_id", "a", "a")] == ["", ""]


def test_a_scraped_post_and_an_item_read_alike(read):
    attrs = {"condition": "good", "title status": "clean"}
    post = {"title": "Zephyr", "description": ["a", "b"], "post_id": "1", "attrs": attrs, "item": "good"}
    item = {"id": 1, "title": "Zephyr", "description": "a\nb", "attributes": attrs, "true_price": 7}
    [scraped] = read(json.dumps([{**post, "image_urls": [], "images": ["car/1_0.jpg"]}]), "posts.json")
    assert scraped.listing == read(json.dumps(item), "items.jsonl", currency="USD")[0].listing
    assert (scraped.listing.condition, scraped.listing.attributes) == ("good", {"title status": "clean"})


def test_nested_objects_are_read(read):
    item = {
        "itemId": 9,
        "title": "Lamp",
        "price": {"amount": 4550, "divisor": 100, "currency_code": "EUR"},
        "location": {"city": "Upper Town"},
        "seller": {"name": "Ann"},
        "attributes": [{"name": "Colour", "value": "red"}],
    }
    [row] = read(json.dumps({"data": {"results": [item]}, "page": 1}), "reply.json")
    assert (row.id, row.listing.price, row.listing.currency) == ("9", 45.5, "EUR")
    assert (row.listing.attributes, row.values) == ({"colour": "red", "location city": "Upper Town"}, item)


@pytest.mark.parametrize(
    ("cell", "title"),
    [
        ("&quot;Tides&quot; &amp;amp; more", '"Tides" & more'),
        ("R&B <3 Black&notes; <a few marks>", "R&B <3 Black&notes; <a few marks>"),
        (r"Owner\xe2\x80\x99s guide", "Owner’s guide"),
        ("<b>Cafe\u0301</b>\xa0table\x00", "Café table"),
    ],
)
def test_what_scrapers_leave_in_text_is_removed(read, cell, title):
    assert read(f"title,price\n{cell},5\n")[0].listing.title == title


def test_rows_over_a_limit_share_one_reason(read):
    rows = read(f"title,price\n{'a' * 1001},5\n{'a' * 200_000},5\nLamp,5\n")
    assert [row.listing is None for row in rows] == [True, True, False]
    assert rows[0].problem == rows[1].problem != ""
