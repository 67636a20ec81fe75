"""`haggler index` from end to end: stage, fit, publish."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from indexer.catalogue import Catalogue
from indexer.editing import Edit
from indexer.embeddings import EmbeddingFile
from indexer.encoders.runners import PRECISION
from indexer.encoders.spec import EncoderSpec
from indexer.files import Row
from indexer.market import Manifest, MarketFolder
from indexer.preparation import prepare
from indexer.progress import Progress, silent
from indexer.records import write_records
from indexer.staging import (
    EncoderChoice,
    Report,
    embed_photos,
    merge,
    one_currency,
    open_text_encoder,
    read_new_records,
)
from indexer.store import QdrantServer
from indexer.store.engines import build_store, release_store
from valuation_service.fitting.model import Fitted, fit_model


@dataclass(frozen=True)
class Change:
    """Rows to add or update, and then an edit."""

    rows: Iterable[Row] = ()
    edit: Edit | None = None
    encoders: EncoderChoice = field(default_factory=EncoderChoice)
    qdrant: QdrantServer = field(default_factory=QdrantServer)


@dataclass(frozen=True)
class Indexed:
    manifest: Manifest
    fitted: Fitted


def index_market(
    market: MarketFolder, change: Change, report: Report, progress: Progress = silent
) -> Indexed:
    """Whatever happens, the market is left as it was or wholly changed."""
    qdrant = change.qdrant.or_at(market.manifest().qdrant_url if market.exists() or change.edit else "")
    new, currencies = read_new_records(change.rows, report)
    with (
        market.writing(partial(release_store, server=qdrant), progress),
        closing(EmbeddingFile(market.embeddings_path)) as embeddings,
    ):
        earlier = market.manifest() if market.exists() else None
        currency = one_currency(currencies, earlier.currency if earlier else "")
        encoder = open_text_encoder(market, embeddings, change.encoders, progress)
        embed_photos(market, new, embeddings, change.encoders, report, progress)
        by_id = {record.listing.id: record for record in market.records()} if earlier else {}
        merge(by_id, new, report)
        if change.edit:
            change.edit(by_id, report)
        records = list(by_id.values())
        report.titles_embedded = embeddings.add_titles(records, encoder, progress)

        folder = market.new_generation()
        prepared = prepare(records, embeddings.read(records), encoder, currency, progress)
        prepared.catalogue.save(folder / "catalogue")  # the largest part, which need not stay in memory
        prepared = replace(prepared, catalogue=Catalogue.load(folder / "catalogue"))
        fitted = fit_model(prepared, partial(build_store, folder, qdrant), progress)

        progress("Publishing", 0, None)
        write_records(folder / "listings.jsonl", records)
        fitted.model.save_fitted(folder)
        precisions = {PRECISION[change.encoders.device], *(earlier.precision.split("+") if earlier else ())}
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
            precision="+".join(sorted(precisions)),
            qdrant_url=qdrant.url,
        )
        market.publish(manifest)
        embeddings.keep_only(records)
        return Indexed(manifest, fitted)
