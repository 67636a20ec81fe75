"""From embedded items to appraisals: features, comparables, evidence, the matching network, and the range."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from haggler.errors import InvalidInput, NotFound
from haggler.listing import Listing
from haggler.valuation import Filter
from indexer.encoders.encoders import Embedding, Encoders
from indexer.features import Features, Featuriser
from indexer.market import Manifest
from indexer.store import Store
from indexer.terms import extract_terms
from valuation_service.evidence import Evidence, gather_evidence
from valuation_service.matching import Match
from valuation_service.model import Model
from valuation_service.retrieval import COMPARABLES, Found, Query, Retriever

Failure = InvalidInput | NotFound  # what is wrong with one item, and not with the others

_Done = TypeVar("_Done")


@dataclass(frozen=True)
class Request:
    item: Listing
    where: Filter | None = None
    readout: bool = False
    count: int = COMPARABLES


@dataclass(frozen=True)
class Appraisal:
    """A valuation's working, in log prices."""

    found: Found
    evidence: Evidence
    match: Match
    below: float
    above: float


def each(step: Callable[..., _Done], *columns: Sequence[Any]) -> list[_Done | Failure]:
    """Takes the step for every item. One that has failed, now or before, has its error in its place."""
    results: list[_Done | Failure] = []
    for given in zip(*columns, strict=True):
        failure = next((one for one in given if isinstance(one, Exception)), None)
        try:
            results.append(failure or step(*given))  # type: ignore[arg-type]
        except (InvalidInput, NotFound) as error:
            results.append(error)
    return results


def only(results: Sequence[_Done | Failure]) -> _Done:
    """The result of a batch of one, whose failure is raised."""
    (result,) = results
    if isinstance(result, InvalidInput | NotFound):
        raise result
    return result


class Appraiser:
    def __init__(self, manifest: Manifest, model: Model, store: Store, encoders: Encoders) -> None:
        self._manifest, self._model = manifest, model
        self._featurise = Featuriser(model.vocabulary, encoders.text)
        self._retriever = Retriever(model.catalogue, store)
        self._match_on_gpu: Callable[[Sequence[Evidence]], list[Match]] | None = None
        if encoders.device == "cuda":
            from valuation_service.matching_batches import HalfPrecisionMatcher

            self._match_on_gpu = HalfPrecisionMatcher(model.network, encoders.device)

    def read_words(self, item: Listing) -> Features:
        """The part of the features that can be made while the encoders run."""
        currency = self._manifest.currency
        if item.currency and currency and item.currency != currency:
            raise InvalidInput(f"the item is priced in {item.currency}, but the market is in {currency}")
        return self._featurise.of_terms(extract_terms(item))

    def appraise(
        self,
        requests: Sequence[Request],
        embeddings: Sequence[Embedding | Failure],
        words: Sequence[Features | Failure] | None = None,
    ) -> list[Appraisal | Failure]:
        """Each step is taken for all the items before the next, which keeps its code and data in the cache."""
        words = words or each(self.read_words, [request.item for request in requests])
        features = each(self._featurise.with_embedding, words, embeddings)
        queries = each(self._query, requests, features)
        found = each(self._find, requests, queries)
        evidence = each(self._gather, queries, found)
        return each(self._with_range, found, evidence, self._match(evidence))

    def _query(self, request: Request, features: Features) -> Query:
        return self._retriever.query(request.item, features, request.where)

    def _find(self, request: Request, query: Query) -> Found:
        found = self._retriever.find(query, request.where, request.count)
        if not len(found.rows):
            raise NotFound("no other listing in the market matches the filter")
        return found

    def _gather(self, query: Query, found: Found) -> Evidence:
        sold = self._manifest.basis == "sold"
        return gather_evidence(query, found, sold, self._model.catalogue, self._model.regression)

    def _match(self, evidence: Sequence[Evidence | Failure]) -> list[Match | Failure]:
        """A CPU takes one item at a time, so that no value depends on its batch. So does a lone item."""
        sound = [one for one in evidence if isinstance(one, Evidence)]
        if not self._match_on_gpu or len(sound) < 2:
            return each(self._model.network.match, evidence)
        matches = iter(self._match_on_gpu(sound))
        return each(lambda _: next(matches), evidence)

    def _with_range(self, found: Found, evidence: Evidence, match: Match) -> Appraisal:
        return Appraisal(found, evidence, match, *self._model.calibration.reach(evidence, match.reach))
