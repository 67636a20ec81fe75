"""Fits a critic offline, in the three ways of section 4.1.

prop: the target is r + γ max Q̄(s', a'), over the pre-generated utterances and uniform prices.
cql:  the same, and the loss adds α (logsumexp Q(s, a') − Q(s, a)), which is CQL(H).
brac: prices come from a network π that maximises Q − β KL(π ‖ prior), and the target pays that KL too.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn import functional

from agent.backends.chai.critic import Critic, QFunction, States
from agent.backends.chai.features import OWN
from agent.backends.chai.situation import KINDS
from agent.training.chai.rewards import REWARDS
from agent.training.chai.transitions import Transitions, fit_projections
from agent.training.hardware import mixed_precision
from agent.training.stages import Stage, mean_loss

METHODS = ("prop", "cql", "brac")

_DISCOUNT = 0.99
_SOFT_UPDATE = 0.05
_LEARNING_RATE = 3e-4
_BATCH = 128
_EPOCHS = 12
_CQL_WEIGHT = 0.1
_KL_WEIGHT = 0.3


@dataclass(frozen=True)
class Variant:
    method: str
    reward: str = "final"
    blind: bool = False

    @property
    def name(self) -> str:
        return "-".join([self.method, *[self.reward] * (self.reward != "final"), *["blind"] * self.blind])


VARIANTS = tuple(map(Variant, METHODS))
ABLATIONS = (
    *(Variant("prop", reward) for reward in REWARDS if reward != "final"),
    Variant("prop", blind=True),
)


class _Table:
    """Transitions with their embeddings projected."""

    def __init__(self, data: Transitions, critic: Critic, variant: Variant) -> None:
        self.data, self.rewards = data, REWARDS[variant.reward](data)
        self._seen = critic.states(data.state.float(), data.features, data.prices).seen
        self._said = critic.of_utterance(data.said.float())
        self._utterances = torch.cat(
            [critic.of_utterance(part.float()) for part in data.utterances.split(1024)]
        )

    def states(self, rows: Tensor) -> States:
        return States(self._seen[rows], self.data.prices[rows])

    def taken(self, q: QFunction, rows: Tensor) -> Tensor:
        data = self.data
        return q(self.states(rows), self._said[rows, None], data.kind[rows, None], data.price[rows, None])[
            :, 0, 0
        ]

    def proposed(self, q: QFunction, rows: Tensor, prices: Tensor) -> Tensor:
        values = q(self.states(rows), self._utterances[rows], self.data.kinds[rows], prices)
        return values.masked_fill(~self.data.allowed[rows, :, None], -torch.inf).flatten(1)


class _Prior:
    """People's next price: a Gaussian whose mean and spread are linear in their last one."""

    def __init__(self, data: Transitions) -> None:
        priced = data.kind == KINDS.index("proposal")
        last, price = self._design(data.prices[priced]), data.price[priced, None]
        self._mean = torch.linalg.lstsq(last, price).solution
        self._spread = (
            torch.linalg.lstsq(last, (price - last @ self._mean).abs()).solution * (torch.pi / 2) ** 0.5
        )

    def __call__(self, states: States) -> Normal:
        last = self._design(states.prices)
        return Normal((last @ self._mean)[:, 0], (last @ self._spread)[:, 0].clamp_min(0.02))

    @staticmethod
    def _design(prices: Tensor) -> Tensor:
        return functional.pad(prices[:, OWN, None], (0, 1), value=1)


def stage(
    variant: Variant, training: Transitions, validation: Transitions, seed: int
) -> tuple[Stage, Critic]:
    torch.manual_seed(seed)
    critic = Critic(training.state.shape[1], price_network=variant.method == "brac", blind=variant.blind)
    fit_projections(critic, training)
    target, prior = copy.deepcopy(critic.q).requires_grad_(False), _Prior(training)
    learnt, held_out = (_Table(data, critic, variant) for data in (training, validation))

    def straying(states: States) -> Tensor | float:
        return (
            _KL_WEIGHT * kl_divergence(critic.price_network(states), prior(states))
            if critic.price_network
            else 0
        )

    def bellman_error(table: _Table, rows: Tensor) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            following = table.data.following[rows]
            states = table.states(following)
            best = table.proposed(target, following, critic.draw_prices(states)).amax(1) - straying(states)
            wanted = table.rewards[rows] + _DISCOUNT * best.where(following >= 0, 0)
        taken = table.taken(critic.q, rows)
        return functional.mse_loss(taken, wanted), taken

    def regulariser(rows: Tensor, taken: Tensor) -> Tensor:
        states = learnt.states(rows)
        if variant.method == "cql":
            values = learnt.proposed(critic.q, rows, critic.draw_prices(states))
            return _CQL_WEIGHT * (torch.cat([values, taken[:, None]], 1).logsumexp(1) - taken).mean()
        if (
            variant.method == "brac"
        ):  # the target network scores the prices, so that Q learns nothing from this
            values = learnt.proposed(target, rows, critic.draw_prices(states)[:, :2])
            return (straying(states) - values.view(len(rows), -1, 2).amax(1).mean(1)).mean()
        return torch.zeros(())

    def updates(_: int) -> Iterator[tuple[Tensor, int]]:
        for rows in torch.randperm(len(training.kind)).split(_BATCH):
            with mixed_precision(rows.device):
                error, taken = bellman_error(learnt, rows)
                extra = regulariser(rows, taken)
            yield error + extra - extra.detach(), len(rows)  # its value is the Bellman error alone
            with torch.no_grad():
                for slow, fast in zip(target.parameters(), critic.q.parameters(), strict=True):
                    slow.lerp_(fast, _SOFT_UPDATE)

    def validate() -> float:
        batches = torch.arange(len(validation.kind)).split(_BATCH)
        return mean_loss((bellman_error(held_out, rows)[0], len(rows)) for rows in batches)

    networks = nn.ModuleList([critic, target])
    return Stage(
        f"critic {variant.name}", networks, updates, validate, None, _EPOCHS, _LEARNING_RATE, None
    ), critic
