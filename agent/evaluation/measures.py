"""The paper's Table 2 and Table 4, from transcripts. docs/price-negotiator.md gives each definition in words."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import fmean

import numpy as np
from sacrebleu.metrics import BLEU

from agent.evaluation.intents import intents
from agent.evaluation.transcripts import Line, Transcript
from agent.reading.numerals import tidy

OVERALL = "overall"
_RESAMPLES = 1000


@dataclass(frozen=True)
class Measures:
    """Shares are from 0 to 1, and distances are in the dialogues' currency. NaN means "nothing to average"."""

    intent_bleu: float
    bleu: float
    sentence_diversity: float
    message_diversity: float
    vocabulary_diversity: float
    turns: float
    deals: float
    price_inconsistency: float
    offer_inconsistency: float
    unguarded_price_inconsistency: float
    unguarded_offer_inconsistency: float
    guarded_turns: float
    stock_messages: float
    divergence: float
    divergence_low: float  # a 95% interval, from resampling items
    divergence_high: float
    share_of_asking: float
    from_estimate: dict[str, float]  # by category, and overall


def measure(
    played: Sequence[Transcript], people: Sequence[Transcript], estimates: Mapping[str, float]
) -> Measures:
    """`people` are the references. One of them that is also in `played` is never compared with itself."""
    by_item = defaultdict(list)
    for one in people:
        by_item[one.scenario.item.id].append(one)
    references = [[other for other in by_item[one.scenario.item.id] if other is not one] for one in played]
    lines = [line for one in played for line in one.lines]
    messages = [_sentences(line) for line in lines if line.action == "message"]
    sentences = [sentence for message in messages for sentence in message]
    words = [word for sentence in sentences for word in sentence.split()]
    deals = [(one, price) for one in played if (price := _deal(one))]
    divergence, low, high = _divergence(played, references)

    def inconsistency(action: str, *, guarded: bool) -> float:
        return _mean(action in inconsistent(one, guarded=guarded) for one in played)

    return Measures(
        intent_bleu=_bleu(played, references, lambda one: " ".join(intents(one))),
        bleu=_bleu(played, references, _words),
        sentence_diversity=_distinct(sentences),
        message_diversity=_distinct([" ".join(message) for message in messages]),
        vocabulary_diversity=_distinct(words),
        turns=_mean(len(one.lines) for one in played),
        deals=_mean(one.price is not None for one in played),
        price_inconsistency=inconsistency("message", guarded=True),
        offer_inconsistency=inconsistency("offer", guarded=True),
        unguarded_price_inconsistency=inconsistency("message", guarded=False),
        unguarded_offer_inconsistency=inconsistency("offer", guarded=False),
        guarded_turns=_mean(bool(line.overruled) for line in lines),
        stock_messages=_mean(line.stock for line in lines if line.action == "message"),
        divergence=divergence,
        divergence_low=low,
        divergence_high=high,
        share_of_asking=_mean(price / one.asking for one, price in deals),
        from_estimate=_from_estimate(deals, estimates),
    )


def inconsistent(transcript: Transcript, *, guarded: bool = True) -> set[str]:
    """The actions in which a side took back a concession, or named a price worse for it than the other's."""
    standing: dict[str, float | None] = {"seller": transcript.asking, "buyer": None}
    found = set()
    for line in transcript.lines:
        action, price = (line.action, line.price) if guarded or not line.wanted else line.wanted
        sign, other = (1, "buyer") if line.role == "seller" else (-1, "seller")
        own, theirs = standing[line.role], standing[other]
        if price is not None and price != own:
            taken_back = own is not None and sign * price > sign * own
            if taken_back or (theirs is not None and sign * price < sign * theirs):
                found.add(action)
        if line.price is not None:
            standing[line.role] = line.price
    return found


def _sentences(line: Line) -> list[str]:
    """In lower case and without punctuation. Every number is the same word: prices are no variety."""
    parts = re.split(r"[.!?]", re.sub(r"\d(?:[\d,.]*\d)?", "0", tidy(line.text)))
    return [sentence for part in parts if (sentence := " ".join(re.findall(r"[\w']+", part)))]


def _words(transcript: Transcript) -> str:
    return " ".join(one for line in transcript.lines if line.action == "message" for one in _sentences(line))


def _bleu(
    played: Sequence[Transcript],
    references: Sequence[Sequence[Transcript]],
    text: Callable[[Transcript], str],
) -> float:
    texts = {
        id(other): text(other) for other in {id(one): one for some in references for one in some}.values()
    }
    rows = [[texts[id(other)] for other in some if texts[id(other)]] for some in references]
    hypotheses = [text(one) for one, row in zip(played, rows, strict=True) if row]
    if not hypotheses:
        return math.nan
    streams = list(zip_longest(*filter(None, rows)))  # None stands where an item has fewer references
    return BLEU(tokenize="none", smooth_method="none").corpus_score(hypotheses, streams).score


def _deal(transcript: Transcript) -> float | None:
    """A person's typo is left out. A back end's price always counts."""
    typed = not any(line.wanted for line in transcript.lines)
    return transcript.scenario.plausible_price if typed else transcript.price


def _divergence(
    played: Sequence[Transcript], references: Sequence[Sequence[Transcript]]
) -> tuple[float, float, float]:
    gaps = defaultdict(list)
    for one, others in zip(played, references, strict=True):
        theirs = [price for other in others if (price := _deal(other))]
        if theirs and (price := _deal(one)) is not None:
            gaps[one.scenario.item.id].append(abs(price - fmean(theirs)))
    if not gaps:
        return math.nan, math.nan, math.nan
    sums = np.array([[sum(some), len(some)] for some in gaps.values()])
    drawn = sums[np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))].sum(1)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
    return float(sums[:, 0].sum() / sums[:, 1].sum()), float(low), float(high)


def _from_estimate(
    deals: Sequence[tuple[Transcript, float]], estimates: Mapping[str, float]
) -> dict[str, float]:
    gaps = defaultdict(list)
    for one, price in deals:
        if (item := one.scenario.item).id in estimates:
            gaps[item.category or "no category"].append(abs(price - estimates[item.id]))
    overall = {OVERALL: fmean(gap for some in gaps.values() for gap in some)} if gaps else {}
    return {category: fmean(some) for category, some in sorted(gaps.items())} | overall


def _mean(values: Iterable[float]) -> float:
    values = list(values)
    return fmean(values) if values else math.nan


def _distinct(things: Sequence[str]) -> float:
    return len(set(things)) / len(things) if things else math.nan
