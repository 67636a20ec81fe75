"""The dialogues as the tables that Q-learning samples from. Each turn is a transition of the side that took it."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from agent.backends.chai import features, situation
from agent.backends.chai.critic import COMPONENTS, Critic, Projection
from agent.backends.chai.negotiator import added
from agent.backends.chai.situation import KINDS, Kind
from agent.training.chai.episodes import kind
from agent.training.replay import Step
from haggler.dialogues import Dialogue

_ADDED: tuple[Kind, ...] = ("accept", "proposal")
_UNVALUED = 5  # one dialogue in this many is shown without its valuation, as some sessions have none
_EMBEDDING_SPREAD = 0.25  # beside the other features' 1


@dataclass(frozen=True)
class Transitions:
    """One row to a turn. `following` is the row of that side's next turn, or -1 after its last.

    `deal` is the agreed price as that side's share, NaN without one. `fair` is the midpoint of the two targets.
    """

    state: Tensor
    features: Tensor
    prices: Tensor
    said: Tensor
    kind: Tensor
    price: Tensor
    utterances: Tensor
    kinds: Tensor
    allowed: Tensor
    following: Tensor
    deal: Tensor
    rejected: Tensor
    fair: Tensor


def transitions(
    episodes: Sequence[tuple[Dialogue, Sequence[Step]]], drafted: dict[str, Tensor]
) -> Transitions:
    rows: list[dict[str, object]] = []
    for dialogue, steps in episodes:
        unvalued = zlib.crc32(dialogue.id.encode()) % _UNVALUED == 0
        rows += [_row(dialogue, steps, number, len(rows), unvalued) for number in range(len(steps))]
    columns = {name: torch.tensor([row[name] for row in rows]) for name in rows[0]}
    extra = torch.tensor([KINDS.index(one) for one in _ADDED]).expand(len(rows), -1)
    return Transitions(
        state=drafted["state"],
        said=drafted["said"],
        utterances=functional.pad(drafted["utterances"], (0, 0, 0, len(_ADDED))),
        kinds=torch.cat([drafted["kinds"], extra], 1),
        allowed=torch.cat([drafted["written"], columns.pop("added")], 1),
        **columns,
    )


def _row(
    dialogue: Dialogue, steps: Sequence[Step], number: int, first: int, unvalued: bool
) -> dict[str, object]:
    step, last = steps[number], steps[-1].move
    brief = replace(step.state.brief, valuation=None) if unvalued else step.state.brief
    state = replace(step.state, brief=brief)
    later = (n for n in range(number + 1, len(steps)) if steps[n].state.brief.role == brief.role)
    extra = {one.kind for one in added(situation.prompt(state, step.heard))}
    return {
        "features": features.features(state, step.heard),
        "prices": features.prices(state),
        "kind": KINDS.index(kind(step.move)),
        "price": features.share(step.move.price or situation.standing(state), brief),
        "added": [one in extra for one in _ADDED],
        "following": next((first + n for n in later), -1),
        "deal": features.share(last.price, brief) if last.act == "accept" and last.price else math.nan,
        "rejected": last.act == "reject" or step.move.act == "quit",
        "fair": features.share((brief.scale + dialogue.buyer_target) / 2, brief),
    }


def fit_projections(critic: Critic, data: Transitions) -> None:
    for projection, embeddings in (
        (critic.of_state, data.state),
        (critic.of_utterance, data.utterances[:, 0]),
    ):
        _fit(projection, embeddings[embeddings.any(-1)].float())


def _fit(projection: Projection, embeddings: Tensor) -> None:
    """Each dimension is standardised first: a few of GPT-2's are a hundred times the size of the rest."""
    if len(embeddings) < 2:
        return
    spread = embeddings.std(0).clamp_min(1e-6)
    variances, axes = torch.linalg.eigh((embeddings / spread).T.cov())
    scales = _EMBEDDING_SPREAD / variances[-COMPONENTS:].clamp_min(1e-3).sqrt()
    projection.mean.copy_(embeddings.mean(0))
    projection.axes.copy_(axes[:, -COMPONENTS:] * scales / spread[:, None])
