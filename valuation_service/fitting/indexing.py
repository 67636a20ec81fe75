"""`haggler index` from end to end: stage, fit, publish."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from indexer.embeddings import EmbeddingFile
from indexer.encoders.runners import PRECISION
from indexer.encoders.spec import EncoderSpec
from indexer.files import Row
from indexer.market import Manifest, MarketFolder
from indexer.preparation import prepare
from indexer.progress import Progress, silent
from indexer.records import write_records
from indexer.staging import EncoderChoice, Report, embed_photos, merge, open_text_encoder, read_new_records
from indexer.store.edge import build_shard
from valuation_service.fitting.model import Fitted, fit_model


@dataclass(frozen=True)
class Indexed:
    manifest: Manifest
    fitted: Fitted


def index_market(
    market: MarketFolder,
    rows: Iterable[Row],
    choice: EncoderChoice,
    report: Report,
    progress: Progress = silent,
) -> Indexed:
    """Adds the rows to the market. Whatever happens, the market is left as it was or wholly updated."""
    with market.writing(progress), closing(EmbeddingFile(market.embeddings_path)) as embeddings:
        earlier = market.manifest() if market.exists() else None
        new, currency = read_new_records(rows, earlier.currency if earlier else "", report)
        encoder = open_text_encoder(market, choice, progress)
        embed_photos(market, new, embeddings, choice, report, progress)
        by_id = {record.listing.id: record for record in market.records()} if earlier else {}
        merge(by_id, new, report)
        records = list(by_id.values())
        report.titles_embedded = embeddings.add_titles(records, encoder, progress)

        folder = market.new_generation()
        prepared = prepare(records, embeddings.read(records), encoder, currency, progress)
        fitted = fit_model(prepared, partial(build_shard, folder / "shard"), progress)

        progress("Publishing", 0, None)
        write_records(folder / "listings.jsonl", records)
        fitted.model.save(folder)
        manifest = Manifest(
            generation=folder.name,
            listings=fitted.listings,
            categories=fitted.categories,
            currency=currency,
            basis=fitted.basis,
            text_encoder=encoder.spec.name,
            photo_encoder=EncoderSpec.load(market.encoder("photo")).name
            if prepared.catalogue.pictured.any()
            else "",
            precision=PRECISION[choice.device],
        )
        market.publish(manifest)
        embeddings.keep_only(records)
        return Indexed(manifest, fitted)
