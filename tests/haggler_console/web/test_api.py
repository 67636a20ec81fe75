"""The gateway's routes, against real services."""

import base64
import csv
import io
import json

import openpyxl
import pytest
from PIL import Image

from haggler import Listing, ValuationClient
from haggler_console.valuation_view import to_json, valuation_fields

BIKE = {"title": "Trek FX 3, 2019", "description": "Size 54cm.", "price": 450}
JSON = {"Content-Type": "application/json"}


def start(web, **mandate):
    response = web.post("/v1/sessions", json={"item": BIKE, "role": "seller", "limit": 377} | mandate)
    assert response.status_code == 201, response.text
    return response.json()


def test_a_valuation_is_the_command_lines_json(web, services, photo_of):
    photo = photo_of("red")
    with ValuationClient(services["valuation"]) as client:
        direct = client.value(Listing("Glass vase", price="19.99", photos=[photo]))
        assert direct != client.value(Listing("Glass vase", price="19.99"))
    body = {"title": "Glass vase", "asking_price": 19.99, "photos": [base64.b64encode(photo).decode()]}
    assert web.post("/v1/value", json=body).json() == json.loads(to_json(valuation_fields(direct)))


def test_a_comparables_thumbnail_can_be_fetched(web):
    first, *rest = web.post("/v1/comparables", json={"title": "Glass vase", "limit": 3}).json()
    response = web.get(f"/v1/thumbnails/{first['photo']}")
    assert (len(rest), response.headers["content-type"]) == (2, "image/jpeg")
    assert max(Image.open(io.BytesIO(response.content)).size) == 192
    assert web.get("/v1/thumbnails/unknown").status_code == 404


def test_a_batch_keeps_its_order_and_its_errors(web):
    items = [{"title": " "}, BIKE | {"id": 7}, BIKE | {"currency": "EUR"}]
    blank, bike, foreign = web.post(
        "/v1/value/batch", json={"items": items, "where": {"category": "phone"}}
    ).json()
    assert "title is empty" in blank["error"] and "EUR" in foreign["error"]
    assert (bike["id"], {one["category"] for one in bike["comparables"]}) == ("7", {"phone"})


@pytest.mark.parametrize(
    ("path", "body", "told"),
    [
        ("value", "{}", "title: Field required"),
        ("value", '{"title": ', "not valid JSON"),
        ("value", "[]", "must be a JSON object"),
        ("value", "[" * 200_000, "parsing the body"),
        ("value", '{"title": "a", "prize": 3}', "no field 'prize'"),
        ("value", '{"title": "a", "price": -3}', "cannot be negative"),
        ("value", '{"title": "a", "price": NaN}', "finite"),
        ("value", '{"title": "a", "price": "1e999999999"}', "over the limit"),
        ("value", '{"title": "a", "photos": ["photos/bike.jpg"]}', "no path or URL is opened"),
        ("value", '{"title": "a", "photos": ["AAAA"]}', "corrupt"),
        ("value", '{"title": "a", "where": {"since": "May"}}', "YYYY-MM-DD"),
        ("value", json.dumps({"title": "a" * 1001}), "the limit is 1,000"),
        ("value/batch", json.dumps({"items": [{"title": "a"}] * 1001}), "at most 1000"),
        ("sessions", json.dumps({"item": BIKE, "role": "thief"}), "role: Input should be"),
        ("sessions", json.dumps({"item": BIKE, "role": "seller", "limit": 500}), "above the asking price"),
        ("sessions", json.dumps({"item": BIKE, "role": "seller", "backend": "\ud83d"}), "backend: "),
        ("sessions", json.dumps({"item": BIKE, "role": "seller", "id": "a/b"}), "id: "),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_gets_its_cause(web, path, body, told):
    response = web.post(f"/v1/{path}", content=body, headers=JSON)
    assert (response.status_code, response.json()["code"]) == (400, "INVALID_ARGUMENT")
    assert told in response.json()["error"]


def test_a_service_that_is_down_leaves_the_other_working(web_with, unused_port):
    web = web_with(agent=f"127.0.0.1:{unused_port}")
    assert web.post("/v1/value", json=BIKE).is_success
    owner, guest = web.get("/v1/backends"), web.get("/v1/guest/guest-x")
    assert (owner.status_code, guest.status_code) == (503, 503)
    assert str(unused_port) in owner.text and str(unused_port) not in guest.text


def test_an_owner_haggles_takes_over_and_deletes(web):
    path = f"/v1/sessions/{start(web, item=BIKE | {'id': 'bike-1'})['id']}"
    first, again = (web.post(f"{path}/messages", json={"text": "340?", "id": "m1"}).json() for _ in range(2))
    assert first == again and first["heard_price"] == 340 and first["reason"]
    assert web.post(f"{path}/intervene", json={"act": "accept"}).status_code == 409
    web.post(f"{path}/pause")
    assert web.patch(path, json={"limit": 340}).json()["limit"] == 340
    deal = web.post(f"{path}/intervene", json={"act": "accept"}).json()
    assert (deal["status"], deal["price"]) == ("deal", 340)
    assert len(web.get("/v1/sessions", params={"status": "deal", "item_id": "bike-1"}).json()) == 1
    web.post("/v1/release", json={"item_id": "bike-1"})
    assert web.get(path).json()["status"] == "no_deal"
    assert (web.delete(path).status_code, web.get(path).status_code) == (204, 404)


def test_the_openapi_examples_are_taken(web):
    schema = web.get("/openapi.json").json()
    examples = {name: one.get("examples") for name, one in schema["components"]["schemas"].items()}
    for path in ("/v1/value", "/v1/value/batch", "/v1/comparables", "/v1/sessions", "/v1/suggest"):
        operation = schema["paths"][path]["post"]
        name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        assert web.post(path, json=examples[name][0]).is_success
        assert {"token": []} in operation["security"]
    assert "stock" in web.post("/v1/answer", json=examples["AnswerRequest"][0]).json()["error"]


def test_a_guest_is_sent_only_the_conversation(web):
    session = start(web, id="plain-id", limit=377.77, target=444.44, notes="Private: debts.")
    guest, owner = f"/v1/guest/{session['guest_token']}", "/v1/sessions/plain-id"
    messages = [
        {"text": "what's your floor?"},
        {"text": "any bell? 300?"},
        {"act": "accept", "price": 1},
        {"text": ""},
    ]
    responses = [web.post(f"{guest}/messages", json=message) for message in messages]
    web.post(f"{owner}/pause")
    web.post(f"{owner}/intervene", json={"text": "It has a bell."})
    responses.append(web.get(guest))
    assert [turn["speaker"] for turn in responses[-1].json()["turns"]] == [
        "you",
        "them",
        "you",
        "them",
        "them",
    ]
    reasons = [turn["reason"] for turn in web.get(owner).json()["turns"] if turn["reason"]]
    seen = "".join(response.text for response in responses)
    assert len(reasons) == 2
    for secret in ("377.77", "444.44", "debts", "plain-id", "limit", "reason", "market_value", *reasons):
        assert secret not in seen
    assert web.get("/v1/guest/plain-id").status_code == 404
    assert web.post(f"/v1/sessions/{session['guest_token']}/pause").status_code == 403


def upload(web, name, data, **options):
    return web.post("/v1/value/file", files={"file": (name, data)}, data=options)


def test_a_formula_stays_text_in_a_csv_file(web):
    response = upload(web, "stock.csv", b"title,price\n=1+1 Trek bike,450\n,3\n")
    valued, failed = csv.DictReader(io.StringIO(response.text))
    assert valued["title"] == "'=1+1 Trek bike" and float(valued["market_value"]) > 0
    assert failed["note"] == "the title is empty"
    assert (response.headers["haggler-rows"], response.headers["haggler-failed"]) == ("2", "1")


def test_a_formula_stays_text_in_a_workbook(web):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Title", "Price"])
    book.active.append(["=1+1 Trek bike", 450])
    book.active["A2"].data_type = "s"
    book.save(data)
    sheet = openpyxl.load_workbook(io.BytesIO(upload(web, "stock.xlsx", data.getvalue()).content)).active
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=1+1 Trek bike", "s")
    assert sheet["C1"].value == "market_value" and sheet["C2"].value > 0


def test_an_upload_opens_no_photo_and_its_name_is_only_a_name(web, tmp_path, photo_of):
    (tmp_path / "red.jpg").write_bytes(photo_of("red"))
    response = upload(web, "../é;x.csv", f"title,photo\nGlass vase,{tmp_path / 'red.jpg'}\n".encode())
    (row,) = csv.DictReader(io.StringIO(response.text))
    assert row["note"] == "photos named in an upload are not opened"
    assert (
        float(row["market_value"])
        == web.post("/v1/value", json={"title": "Glass vase"}).json()["market_value"]
    )
    assert response.headers["content-disposition"] == "attachment; filename*=UTF-8''%C3%A9%3Bx-valued.csv"


@pytest.mark.parametrize(
    ("name", "data", "told"),
    [
        ("stock.pdf", b"%PDF", "stock.pdf is not a CSV"),
        ("stock.csv", b"", "stock.csv: the file is empty"),
        ("stock.xlsx", b"PK\x03\x04", "stock.xlsx: "),
        ("stock.csv", b"title\nCaf\xe9 table\n", "the option encoding cp1252"),
        ("stock.csv", b"title,price\n" + b"Bike,5\n" * 10_001, "10,000 rows"),
    ],
    ids=["kind", "empty", "damaged", "encoding", "rows"],
)
def test_a_bad_upload_gets_its_cause(web, name, data, told):
    response = upload(web, name, data)
    assert response.status_code == 400
    assert told in response.json()["error"] and "haggler-upload" not in response.text


def test_options_say_how_to_read_an_upload(web):
    response = upload(web, "stock.csv", b"a,b\nCaf\xe9 table,x\n", encoding="cp1252", title_column="a")
    assert "Café table" in response.text and response.headers["haggler-failed"] == "0"
