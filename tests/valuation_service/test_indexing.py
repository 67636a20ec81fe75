import datetime
import json
import shutil
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path

import pytest
import torch
import transformers
from qdrant_client import QdrantClient

from haggler import InvalidInput, Listing, NotFound, NotPossible
from indexer import editing
from indexer.files import ReadOptions, read_rows, write_rows
from indexer.market import MarketFolder
from indexer.staging import EncoderChoice, Report
from indexer.store import QdrantServer
from indexer.store import server as server_module
from valuation_service.estimator import open_estimator
from valuation_service.fitting.indexing import Change, index_market
from valuation_service.model import Model

KAYAK = {"id": "kayak", "title": "Red sea kayak", "price": "$600"}


def by_id(market):
    return {record.listing.id: record for record in market.records()}


def start_indexer(file, market):
    line = [sys.executable, "-m", "haggler_console", "index", str(file), "--market", str(market.path)]
    return subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def test_indexing_again_adds_and_updates_and_embeds_only_what_changed(index, market, sample_rows):
    _, report = index(
        [KAYAK, sample_rows[0] | {"price": "$77"}, sample_rows[1], {"title": "No price"}], market
    )
    assert (report.added, report.updated, report.unchanged, report.titles_embedded) == (1, 1, 1, 1)
    assert [reason for _, reason in report.skipped] == ["there is no price"]
    assert len(market.records()) == len(sample_rows) + 1
    assert by_id(market)[sample_rows[0]["id"]].price == 77
    assert len(list((market.path / "generations").iterdir())) == 1


def test_the_same_rows_give_the_same_values(index, sample_rows, estimator):
    item = Listing("Oak table")
    assert index(sample_rows)[0].value(item).comparables == estimator.value(item).comparables


@pytest.mark.parametrize(
    ("rows", "change", "error", "cause"),
    [
        ([KAYAK | {"price": "€600"}], {}, InvalidInput, "the market is in USD, but there are prices in EUR"),
        ([KAYAK | {"id": f"made-up-00{n}"} for n in (1, 2, 3)], {}, InvalidInput, "quite different listing"),
        (
            [KAYAK],
            {"encoders": EncoderChoice(text="other/model")},
            NotPossible,
            "MiniLM-L6-v2, not other/model",
        ),
        ([], {"edit": partial(editing.remove, ["made-up-001", "nothing"])}, NotFound, "'nothing'"),
        ([], {"edit": partial(editing.expire, datetime.date.max)}, InvalidInput, "at least 5"),
    ],
)
def test_a_refused_change_leaves_the_market_as_it_was(index, market, rows, change, error, cause):
    before = market.manifest(), market.records()
    with pytest.raises(error, match=cause):
        index(rows, market, **change)
    assert (market.manifest(), market.records()) == before


def test_listings_can_be_removed_sold_and_expired(index, market, sample_rows):
    def edit(records, report):
        editing.remove(["made-up-001", "https://example.com/made-up/2?utm_source=feed"], records, report)
        editing.mark_sold("made-up-003", "55.50", None, records, report)
        editing.expire(datetime.date(2021, 1, 1), records, report)

    index([KAYAK | {"date": "2020-05-01"}], market, edit=edit)
    index(sample_rows[2:4], market)  # the advert is scraped once more after its sale
    records = by_id(market)
    assert {row["id"] for row in sample_rows[2:]} == set(records)
    assert str(records["made-up-003"].sold_price) == "55.50"


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl"])
def test_an_export_reads_back_as_the_same_listings(index, market, tmp_path, name):
    index([KAYAK | {"date": "2020-05-01", "sold_price": "$550", "colour": "red"}], market)
    write_rows(tmp_path / name, editing.exported(market.records(), "USD"))
    rows = read_rows([tmp_path / name], ReadOptions())
    assert [(row.listing, row.sold_price) for row in rows] == [
        (one.listing, one.sold_price) for one in market.records()
    ]


def test_a_killed_run_leaves_the_market_whole_and_its_embeddings_are_kept(index, market, write_csv):
    before = market.manifest()
    with start_indexer(write_csv([KAYAK]), market) as indexer:
        next(line for line in indexer.stderr if line.startswith("Finding"))
        indexer.kill()
    assert open_estimator(market).manifest == before
    _, report = index([KAYAK], market)
    assert (report.added, report.titles_embedded) == (1, 0)
    assert len(list((market.path / "generations").iterdir())) == 1


def test_a_full_disk_leaves_the_market_whole(index, market, monkeypatch):
    def full(model, folder):
        raise OSError(28, "No space left on device")

    before = market.manifest()
    monkeypatch.setattr(Model, "save_fitted", full)
    with pytest.raises(OSError, match="No space"):
        index([KAYAK], market)
    assert open_estimator(market).manifest == before
    assert [folder.name for folder in (market.path / "generations").iterdir()] == [before.generation]


def test_a_disk_too_full_for_the_search_index_is_named(index, market, monkeypatch):
    before, usage = market.manifest(), shutil.disk_usage(market.path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=5 << 20))
    with pytest.raises(NotPossible, match=r"disk is too full.*5 MB is free"):
        index([KAYAK], market)
    assert open_estimator(market).manifest == before


def test_a_row_that_reports_a_sale_keeps_the_rest_of_the_advert(index, market):
    id, advert = next(iter(by_id(market).items()))
    index([{"id": id, "title": advert.listing.title, "sold_price": "$200"}], market)
    sale = by_id(market)[id]
    assert (sale.listing, sale.sold_price) == (advert.listing, 200)


def test_two_indexers_at_once_both_land(market, write_csv):
    indexers = [
        start_indexer(write_csv([KAYAK | {"id": id}], f"{id}.csv"), market) for id in ("first", "second")
    ]
    for indexer in indexers:
        indexer.communicate(timeout=300)
    assert [indexer.returncode for indexer in indexers] == [0, 0]
    assert {"first", "second"} <= set(by_id(market))


def test_an_open_generation_outlives_its_replacement(index, market):
    old, item = open_estimator(market), Listing("Oak table")
    before = old.value(item)
    index([KAYAK], market)
    assert old.value(item) == before


def test_a_newer_format_is_refused_by_name(index, market):
    market.manifest_path.write_text(json.dumps({"format": 2}))
    for use in (lambda: open_estimator(market), lambda: index([KAYAK], market)):
        with pytest.raises(NotPossible, match="format 2, from a newer Haggler"):
            use()
    assert list((market.path / "generations").iterdir())


def test_a_lost_shard_is_named_and_can_be_rebuilt(index, market):
    shutil.rmtree(market.generation(market.manifest().generation) / "shard")
    with pytest.raises(NotPossible, match="haggler market rebuild"):
        open_estimator(market)
    assert index([], market, edit=lambda records, report: None)[0].value(Listing("Oak table")).comparables


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_market_on_a_server_gives_the_values_of_one_on_edge(index, sample_rows, tmp_path, monkeypatch):
    client = QdrantClient(":memory:")
    monkeypatch.setattr(server_module, "connect", lambda server: client)
    on_server, _ = index(sample_rows[:40], MarketFolder(tmp_path / "server"), qdrant=QdrantServer("local"))
    on_edge, _ = index(sample_rows[:40])
    assert [one.name for one in client.get_collections().collections] == [
        f"haggler-{on_server.manifest.generation}"
    ]
    assert on_server.value(Listing("iPhone")).comparables == on_edge.value(Listing("iPhone")).comparables


def test_photos_count_and_a_bad_one_costs_only_itself(index, tmp_path, photo_of):
    torch.manual_seed(0)
    config = transformers.Dinov2Config(
        hidden_size=32, num_hidden_layers=1, num_attention_heads=2, image_size=112
    )
    transformers.Dinov2Model(config).save_pretrained(encoder := tmp_path / "encoder")
    (encoder / "preprocessor_config.json").write_text("{}")
    rows = [{"title": "Vase", "price": 50, "photo": name} for name in ("missing.jpg", "broken.jpg")]
    (tmp_path / "broken.jpg").write_bytes(b"not a photo")
    for n in range(40):
        colour, price = ("red", 200) if n % 2 else ("blue", 20)
        (tmp_path / f"{n}.jpg").write_bytes(photo_of(colour, n))
        rows.append({"title": f"Vase {n // 2}", "price": price + n // 4, "photo": f"{n}.jpg"})
    rows = [row | {"id": f"vase-{n}"} for n, row in enumerate(rows)]

    estimator, report = index(rows, encoders=EncoderChoice(photo=str(encoder)))
    assert (report.added, report.photos_embedded, sum(report.notes.values())) == (42, 40, 2)
    assert estimator.info().photo_encoder == str(encoder)
    red, blue, none = (
        estimator.value(
            Listing(
                "A blown glass vase", photos=[photo_of(colour, 99 + n) for n, colour in enumerate(colours)]
            )
        )
        for colours in (["red", "red"], ["blue"], [])
    )
    assert blue.market_value < 40 < none.market_value < 120 < red.market_value
    assert index(rows)[1].photos_embedded == 0


def test_a_market_of_format_1_opens_whole_and_takes_more(tmp_path, write_csv):
    """The fixture holds made-up listings, and a tiny encoder with random weights."""
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "market-format-1.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    market = MarketFolder(tmp_path / "market")
    valuation = open_estimator(market).value(Listing("iPhone 13 128GB"))
    assert float(valuation.market_value) == pytest.approx(
        json.loads((tmp_path / "value.json").read_text()), rel=0.02
    )
    index_market(market, Change(read_rows([write_csv([KAYAK])], ReadOptions())), Report())
    assert len(market.records()) == 61
