"""The Q-function (section 4.3), BRAC's price network (section 4.1), and their file."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.distributions import Normal
from torch.nn import functional

from agent.backends.chai.features import DIALOGUE, FURTHEST, LOOK_AHEAD, OWN, SPREAD, THEIRS
from agent.backends.chai.situation import KINDS
from haggler.errors import InvalidInput, NotFound

PRICES = 5
COMPONENTS = 16  # of each embedding

_WIDTH = 256
_STATE = COMPONENTS + DIALOGUE + LOOK_AHEAD
_PROPOSAL, _OFFER, _ACCEPT = (KINDS.index(kind) for kind in ("proposal", "offer", "accept"))


@dataclass(frozen=True)
class States:
    """`seen` is [states, features], with the projected embedding first. `prices` is as `features.prices`."""

    seen: Tensor
    prices: Tensor


class Projection(nn.Module):
    """An embedding's first principal components. With all of them, a critic learns each dialogue by heart."""

    mean: Tensor
    axes: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("axes", torch.zeros(width, COMPONENTS))

    def forward(self, embeddings: Tensor) -> Tensor:
        """Zeros stand for no embedding, and stay zeros."""
        return (embeddings - self.mean) @ self.axes * embeddings.any(-1, keepdim=True)


class QFunction(nn.Module):
    """Two hidden layers of 256. The first is kept in parts, so that each is computed once for all 25 candidates."""

    def __init__(self) -> None:
        super().__init__()
        self.from_state = nn.Linear(_STATE, _WIDTH)
        self.from_utterance = nn.Linear(COMPONENTS + len(KINDS), _WIDTH, bias=False)
        self.from_price = nn.Linear(2, _WIDTH, bias=False)
        self.rest = nn.Sequential(nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))

    def forward(self, states: States, utterances: Tensor, kinds: Tensor, prices: Tensor) -> Tensor:
        """[states, utterances, prices]. A price counts only with an utterance that names one."""
        own, theirs = (states.prices[:, column, None, None] for column in (OWN, THEIRS))
        priced = ((kinds == _PROPOSAL) | (kinds == _OFFER))[..., None]
        named = torch.where(priced, prices[:, None], torch.where(kinds[..., None] == _ACCEPT, theirs, own))
        typed = torch.cat([utterances, functional.one_hot(kinds, len(KINDS)).float()], -1)
        first = self.from_state(states.seen)[:, None] + self.from_utterance(typed)
        gaps = torch.stack([own - named, named - theirs], -1) / SPREAD
        return 10 * self.rest(first[:, :, None] + self.from_price(gaps))[..., 0].float()


class PriceNetwork(nn.Module):
    """A Gaussian over the next price."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(_STATE, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 2))

    def forward(self, states: States) -> Normal:
        step, spread = self.layers(states.seen).float().unbind(-1)
        return Normal(states.prices[:, OWN] - SPREAD * step, SPREAD * spread.sigmoid() + 1e-3)


class Critic(nn.Module):
    """`width` is the language model's. Only BRAC has a price network. A `blind` critic ignores the valuation."""

    def __init__(self, width: int, *, price_network: bool = False, blind: bool = False) -> None:
        super().__init__()
        self.settings = {"width": width, "price_network": price_network, "blind": blind}
        self.of_state, self.of_utterance = Projection(width), Projection(width)
        self.q = QFunction()
        self.price_network = PriceNetwork() if price_network else None

    def states(self, embeddings: Tensor, features: Tensor, prices: Tensor) -> States:
        seen = torch.cat([self.of_state(embeddings), features], -1)
        if self.settings["blind"]:
            seen[:, -LOOK_AHEAD:] = 0
        return States(seen, prices)

    def draw_prices(self, states: States, generator: torch.Generator | None = None) -> Tensor:
        if self.price_network is None:
            return uniform_prices(states.prices, generator)
        spread, noise = self.price_network(states), torch.randn(len(states.seen), PRICES, generator=generator)
        drawn = spread.mean[:, None] + spread.stddev[:, None] * noise
        return drawn.clamp(states.prices[:, FURTHEST, None], states.prices[:, OWN, None])

    def to_bytes(self) -> bytes:
        return save(self.state_dict(), {"critic": json.dumps(self.settings)})

    @staticmethod
    def load(path: Path) -> "Critic":
        if not path.is_file():
            raise NotFound(f"there is no critic at {path}")
        try:
            with safe_open(path, "pt") as file:
                critic = Critic(**json.loads(file.metadata()["critic"]))
                critic.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InvalidInput(f"{path} is not a critic's file ({error!r:.100})") from None
        return critic.eval()


def uniform_prices(prices: Tensor, generator: torch.Generator | None = None) -> Tensor:
    along = torch.rand(len(prices), PRICES, generator=generator)
    return torch.lerp(prices[:, OWN, None], prices[:, FURTHEST, None], along)


def critic_path(folder: Path, name: str) -> Path:
    return folder / f"critic-{name}.safetensors"
