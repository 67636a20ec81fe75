"""The networks. Turns go through the encoder; its state goes to the two heads and to the decoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from agent.backends.price_negotiator.pricing import FEATURES, RATIOS
from agent.drafting.tokens import ACTS

LAYERS = 2
_DROPOUT = 0.3
_BUCKET = 8  # tokens; messages of like length run together, as packed sequences miss the CPU's fast kernels


@dataclass(frozen=True)
class Context:
    """What the decoder starts from and attends to, with one row for each turn that is to be taken."""

    hidden: Tensor  # row, layer, width
    memory: Tensor  # row, token, width
    present: Tensor  # row, token

    @property
    def summary(self) -> Tensor:
        return self.hidden[:, -1]

    def rows(self, rows: Sequence[int] | Tensor) -> "Context":
        index = torch.as_tensor(rows, device=self.hidden.device)
        return Context(*(part.index_select(0, index) for part in (self.hidden, self.memory, self.present)))


@dataclass(frozen=True)
class Talk:
    """One dialogue as token ids. A read-out of zeros means that there is no valuation."""

    turns: Sequence[Sequence[int]]
    readout: Tensor


@dataclass(frozen=True)
class Moment:
    """The point in a talk after `turns` turns, for a speaker who sees `listing`."""

    talk: int
    turns: int
    listing: Sequence[int]


def padded(rows: Sequence[Sequence[int]], device: torch.device, length: int | None = None) -> Tensor:
    length = length or max(map(len, rows))
    return torch.tensor([[*row, *[0] * (length - len(row))] for row in rows], device=device)


def buckets(rows: Sequence[Sequence[int]]) -> list[list[int]]:
    """The rows' numbers, grouped by length."""
    groups: dict[int, list[int]] = {}
    for number, row in enumerate(rows):
        groups.setdefault((len(row) - 1) // _BUCKET if len(rows) > 16 else 0, []).append(number)
    return list(groups.values())


class Language(nn.Module):
    """The hierarchical recurrent negotiation encoder (section 3.3) and the language decoder (section 3.6)."""

    def __init__(self, words: int, spoken: int, width: int, readout: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, width, padding_idx=0)
        self.word_encoder, self.history_encoder, self.decoder = (
            nn.LSTM(width, width, LAYERS, batch_first=True, dropout=_DROPOUT) for _ in range(3)
        )
        self.from_readout = nn.Linear(readout, LAYERS * width)
        self.to_decoder = nn.Linear(width, width)
        self.query = nn.Linear(width, width, bias=False)
        self.blend = nn.Linear(2 * width, width)
        self.word_bias = nn.Parameter(torch.zeros(spoken))
        self.dropout = nn.Dropout(_DROPOUT)

    @property
    def device(self) -> torch.device:
        return self.word_bias.device

    def encode(self, talks: Sequence[Talk], moments: Sequence[Moment]) -> Context:
        turns = [[0], *(turn for talk in talks for turn in talk.turns)]  # row 0 stands for "no turn"
        outputs, vectors = self._read(turns)
        places, first = [], 1
        for talk in talks:
            places.append([0, *range(first, first + len(talk.turns))])
            first += len(talk.turns)
        readouts = torch.stack([talk.readout for talk in talks]).to(self.device)
        start = self.from_readout(self.dropout(readouts)).tanh().view(len(talks), LAYERS, -1).transpose(0, 1)
        start = start.float().contiguous()
        inputs = functional.embedding(padded(places, self.device), self.dropout(vectors))
        history, _ = self.history_encoder(inputs, (start, start))
        summary = history[[one.talk for one in moments], [one.turns for one in moments]]
        last = torch.tensor([places[one.talk][one.turns] for one in moments], device=self.device)
        listings = padded([one.listing for one in moments], self.device)
        spoken = padded(turns, self.device).index_select(0, last)
        return Context(
            torch.stack([self.to_decoder(self.dropout(summary)).tanh(), summary], 1),
            torch.cat([self.embedding(listings).to(outputs.dtype), outputs.index_select(0, last)], 1),
            torch.cat([listings, spoken], 1) != 0,
        )

    def forward(self, context: Context, inputs: Tensor) -> Tensor:
        """The logits of the word after each of `inputs`."""
        hidden = context.hidden.transpose(0, 1).float().contiguous()
        outputs, _ = self.decoder(self.dropout(self.embedding(inputs)), (hidden, hidden))
        return self._logits(outputs, context)

    def step(self, context: Context, words: Tensor, carried: list[Tensor]) -> Tensor:
        """`forward` for one word, without its set-up costs. `carried` is empty at first, and is updated."""
        if not carried:
            carried += [context.hidden[:, layer] for layer in range(LAYERS) for _ in range(2)]
        output = self.embedding(words)
        for layer, weights in enumerate(self.decoder.all_weights):
            output, cell = torch.lstm_cell(output, carried[2 * layer : 2 * layer + 2], *weights)
            carried[2 * layer : 2 * layer + 2] = output, cell
        return self._logits(output[:, None], context)[:, 0]

    def _read(self, turns: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The word encoder's output at each token of each turn, and at each turn's last."""
        longest, groups, parts = max(map(len, turns)), buckets(turns), []
        for group in groups:
            words = self.embedding(padded([turns[number] for number in group], self.device))
            outputs, _ = self.word_encoder(self.dropout(words))
            parts.append(functional.pad(outputs, (0, 0, 0, longest - outputs.shape[1])))
        order = torch.tensor([number for group in groups for number in group], device=self.device).argsort()
        outputs = torch.cat(parts).index_select(0, order)
        return outputs, outputs[range(len(turns)), [len(turn) - 1 for turn in turns]]

    def _logits(self, outputs: Tensor, context: Context) -> Tensor:
        scores = self.query(outputs) @ context.memory.transpose(1, 2)
        attended = scores.masked_fill(~context.present[:, None], -1e4).softmax(-1) @ context.memory
        blended = self.dropout(self.blend(torch.cat([outputs, attended], -1)).tanh())
        return functional.linear(blended, self.embedding.weight[: len(self.word_bias)], self.word_bias)


class Head(nn.Module):
    """Four layers from the dialogue's state to a choice: the action predictor (3.4) or price adjuster (3.5)."""

    def __init__(self, width: int, features: int, choices: int) -> None:
        super().__init__()
        inner = width // 2
        self.history = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(width, inner))
        self.prices = nn.Linear(features, inner, bias=False)
        self.rest = nn.Sequential(
            *(nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(inner, inner)),
            *(nn.ReLU(), nn.Linear(inner, inner)),
            *(nn.ReLU(), nn.Linear(inner, choices)),
        )

    def forward(self, summary: Tensor, features: Tensor, allowed: Tensor) -> Tensor:
        """Log-probabilities, among the choices that are allowed."""
        logits = self.rest(self.history(summary) + self.prices(features))
        return logits.masked_fill(~allowed, -1e4).log_softmax(-1)


class Policy(nn.Module):
    """The two heads together."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.action_predictor = Head(width, FEATURES, len(ACTS))
        self.price_adjuster = Head(width, FEATURES + len(ACTS), len(RATIOS))

    def forward(self, summary: Tensor, features: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each act (row, act), and of each ratio given the act (row, act, ratio)."""
        allowed = allowed.view(-1, len(ACTS), len(RATIOS))
        acts = torch.eye(len(ACTS), device=features.device).expand(len(features), -1, -1)
        with_act = torch.cat([features[:, None].expand(-1, len(ACTS), -1), acts], -1)
        return (
            self.action_predictor(summary, features, allowed.any(-1)),
            self.price_adjuster(summary[:, None], with_act, allowed),
        )

    def joint(self, summary: Tensor, features: Tensor, allowed: Tensor) -> Tensor:
        """The log-probability of each of `pricing.options`."""
        acts, ratios = self(summary, features, allowed)
        return (acts[..., None] + ratios).flatten(1)
