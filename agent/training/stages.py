"""Runs one stage of training an epoch at a time, with a checkpoint after each, and stops it early."""

import json
import math
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

Losses = Callable[[int], Iterable[tuple[Tensor, int]]]  # for an epoch, each batch's mean loss and its weight
Report = Callable[[str, int, int | None], None]  # the stage's name, the steps done, and the steps in all


class Paused(Exception):
    """The run has used up its time. Its checkpoints are whole."""


@dataclass(frozen=True)
class Epoch:
    training: float
    validation: float


@dataclass(frozen=True)
class Stage:
    """The rate falls tenfold over the second half. With a `patience` the best epoch is kept, else the last."""

    name: str
    network: nn.Module
    training: Losses
    validation: Callable[[], float]
    batches: int | None  # in an epoch, if that is known beforehand
    epochs: int
    learning_rate: float
    patience: int | None
    begin: Callable[[], None] = lambda: None  # what a resumed stage has no need to do again


def mean_loss(losses: Iterable[tuple[Tensor, int]]) -> float:
    pairs = [(loss.item(), weight) for loss, weight in losses]
    return sum(loss * weight for loss, weight in pairs) / max(sum(weight for _, weight in pairs), 1)


def run(
    stage: Stage, folder: Path, seed: int, report: Report, after: Callable[[str, list[Epoch]], None]
) -> list[Epoch]:
    """Leaves the stage's result in its network. `after` is called after each new epoch, and may pause the run."""
    network, path = stage.network, folder / f"{stage.name.replace(' ', '-')}.checkpoint"
    optimiser = torch.optim.AdamW(network.parameters(), stage.learning_rate, weight_decay=0.05, fused=True)
    if not path.exists():
        stage.begin()
    history, best = _restore(path, network, optimiser) if path.exists() else ([], _copy(network))

    def steps() -> Iterable[tuple[Tensor, int]]:
        for done, (loss, weight) in enumerate(stage.training(len(history)), 1):
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            report(f"{stage.name.capitalize()}, epoch {len(history) + 1}", done, stage.batches)
            yield loss, weight

    while len(history) < stage.epochs and _since_best(history) < (stage.patience or math.inf):
        torch.manual_seed(
            zlib.crc32(f"{seed} {stage.name} {len(history)}".encode())
        )  # so a resumed run is the same
        late = max(0, 2 * (len(history) + 1) / stage.epochs - 1)
        optimiser.param_groups[0]["lr"] = stage.learning_rate * 0.1**late
        network.train()
        training = mean_loss(steps())
        network.eval()
        with torch.no_grad():
            history.append(Epoch(training, stage.validation()))
        if not _since_best(history) or not stage.patience:
            best = _copy(network)
        _save(path, network, optimiser, best, history)
        after(stage.name, history)
    network.load_state_dict(best)
    network.eval()
    return history


def _since_best(history: list[Epoch]) -> int:
    losses = [epoch.validation for epoch in history]
    return len(losses) - 1 - losses.index(min(losses)) if losses else 0


def _copy(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in network.state_dict().items()}


def _save(
    path: Path,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    best: dict[str, Tensor],
    history: list[Epoch],
) -> None:
    parts = {"last": _copy(network), "best": best, **optimiser.state_dict()["state"]}
    tensors = {
        f"{part}/{name}": tensor.cpu() for part, named in parts.items() for name, tensor in named.items()
    }
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, {"history": json.dumps([[one.training, one.validation] for one in history])})
    partial.replace(path)


def _restore(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[list[Epoch], dict[str, Tensor]]:
    parts: dict[str, dict[str, Tensor]] = {}
    with safe_open(path, "pt") as file:
        history = [Epoch(*losses) for losses in json.loads(file.metadata()["history"])]
        for key in file.keys():  # noqa: SIM118 (not a dict)
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
    network.load_state_dict(parts.pop("last"))
    best = parts.pop("best")
    optimiser.load_state_dict(optimiser.state_dict() | {"state": {int(n): one for n, one in parts.items()}})
    return history, best
