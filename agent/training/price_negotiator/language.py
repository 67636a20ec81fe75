"""Trains the encoder and the decoder together, on the likelihood of each word (equation 6)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from agent.backends.price_negotiator.network import Language, Moment, Talk, buckets, padded
from agent.drafting.tokens import END, PRICE, UNKNOWN, Vocabulary
from agent.training.corpus import Corpus
from agent.training.hardware import mixed_precision
from agent.training.price_negotiator.config import Config
from agent.training.price_negotiator.embeddings import starting_embeddings
from agent.training.scripts import Line, Script, vocabulary
from agent.training.stages import Stage, mean_loss
from haggler.errors import InvalidInput

SHARES = {f"<{percent}%>": percent / 100 for percent in range(20, 151, 2)}  # the baselines' words for prices
BLIND = 0.3  # the share of dialogues shown without a read-out, as when the valuation service is down


@dataclass(frozen=True)
class Example:
    """A dialogue as ids. Each reply is (the turns before it, its speaker's listing, role + act + words)."""

    talk: Talk
    replies: list[tuple[int, list[int], list[int]]]


def examples(
    scripts: Sequence[Script], vocabulary: Vocabulary, readouts: Mapping[str, Tensor], config: Config
) -> list[Example]:
    blank, made = torch.zeros_like(next(iter(readouts.values()))), []
    for script in scripts:
        replies = []
        for place, line in enumerate(script.lines):
            reply = vocabulary.ids(_reply(line, config))
            if reply and max(reply) < vocabulary.spoken and vocabulary[UNKNOWN] not in reply:
                replies.append((place, vocabulary.ids(script.listings[line.role]), reply))
        typed = [
            vocabulary.ids(with_shares(line.typed, line.share) if config.prices_as_words else line.typed)
            for line in script.lines
        ]
        made.append(Example(Talk(typed[:-1], readouts.get(script.item, blank)), replies))
    return made


def with_shares(words: list[str], share: float | None) -> list[str]:
    """The baselines' form of a turn, in which its price is a word."""
    if share is None:
        return words
    word = min(SHARES, key=lambda one: abs(SHARES[one] - share))
    return [*words, word] if words[-1:] == ["<offer>"] else [word if one == PRICE else one for one in words]


def _reply(line: Line, config: Config) -> list[str]:
    start = [f"<{line.role}>", f"<{line.act}>"]
    if not config.prices_as_words:
        return [] if line.sayable is None else [*start, *line.sayable, END]
    if line.act not in ("negotiate", "concede"):
        return [*with_shares(start, line.share), END]
    return start if line.sayable is None else [*start, *with_shares(line.sayable, line.share), END]


def losses(language: Language, data: Sequence[Example], config: Config) -> Iterator[tuple[Tensor, int]]:
    """Each batch's mean loss and its number of words. In training mode, the order is shuffled."""
    data = [one for one in data if one.replies]
    order = torch.randperm(len(data)).tolist() if language.training else list(range(len(data)))
    given = 0 if config.prices_as_words else 1  # the act is the action predictor's to choose
    for first in range(0, len(data), config.batch):
        batch = [data[number] for number in order[first : first + config.batch]]
        blind = (torch.rand(len(batch)) < BLIND * language.training).tolist()
        talks = [
            Talk(one.talk.turns, one.talk.readout * (not hide))
            for one, hide in zip(batch, blind, strict=True)
        ]
        moments = [
            Moment(n, turns, listing) for n, one in enumerate(batch) for turns, listing, _ in one.replies
        ]
        replies = [reply for one in batch for _, _, reply in one.replies]
        total, count = torch.zeros((), device=language.device), 0
        with mixed_precision(language.device):
            context = language.encode(talks, moments)
            for group in buckets(replies):
                words = padded([replies[number] for number in group], language.device)
                logits = language(context.rows(group), words[:, :-1])[:, given:]
                targets = words[:, 1 + given :].flatten()
                total = total + functional.cross_entropy(
                    logits.flatten(0, 1).float(), targets, ignore_index=0, reduction="sum"
                )
                count += int(targets.count_nonzero())
        yield total / count, count


def stage(corpus: Corpus, config: Config, device: torch.device) -> tuple[Stage, Language, Vocabulary]:
    words = vocabulary(corpus.training.scripts, list(SHARES) if config.prices_as_words else ())
    readouts = {id: torch.tensor(one.readout.vector) for id, one in corpus.valuations.items() if one.readout}
    training, validation = (
        examples(part.scripts, words, readouts, config) for part in (corpus.training, corpus.validation)
    )
    if not any(one.replies for one in training) or not any(one.replies for one in validation):
        raise InvalidInput("the dialogues hold too few messages to learn a language from")
    torch.manual_seed(config.seed)
    language = Language(len(words.words), words.spoken, config.width, len(training[0].talk.readout)).to(
        device
    )

    def begin() -> None:
        language.embedding.weight.data.copy_(
            starting_embeddings(config.embeddings, words.words, config.width)
        )

    made = Stage(
        "language",
        language,
        lambda _: losses(language, training, config),
        lambda: mean_loss(losses(language, validation, config)),
        math.ceil(len(training) / config.batch),
        config.epochs,
        config.learning_rate,
        config.patience,
        begin,
    )
    return made, language, words
