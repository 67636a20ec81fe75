"""A training run from top to bottom. All that it has done is in its folder, so running it again carries on."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from filelock import AcquireReturnProxy, FileLock, Timeout

from agent.backends.price_negotiator.model import Model
from agent.backends.price_negotiator.network import Policy
from agent.training.price_negotiator import corpus, imitation, language, reinforce, stages
from agent.training.price_negotiator.config import Config
from agent.training.price_negotiator.plot import plot
from agent.training.price_negotiator.stages import Epoch, Report, Stage
from haggler import InvalidInput, ValuationClient
from haggler.dialogues import Dialogue

MODEL, SUPERVISED, PLOT = "model.safetensors", "supervised.safetensors", "losses.png"


def train(
    dialogues: Sequence[Dialogue],
    validation: Sequence[Dialogue] | None,
    client: ValuationClient,
    folder: Path,
    config: Config,
    device: str = "auto",
    report: Report = lambda *_: None,
    after_epoch: Callable[[str, list[Epoch]], None] = lambda *_: None,
) -> None:
    """Writes `MODEL`, and `SUPERVISED` as it was before self-play. `after_epoch` may raise `stages.Paused`."""
    histories: dict[str, list[Epoch]] = {}

    def after(name: str, history: list[Epoch]) -> None:
        plot(histories | {name: history}, folder / PLOT)
        after_epoch(name, history)

    def run(stage: Stage) -> None:
        histories[stage.name] = stages.run(stage, folder, config.seed, report, after)

    place, parts = _device(device), corpus.split(dialogues, validation)
    with _locked(folder):
        _claim(folder, asdict(config) | {"dialogues": corpus.fingerprint(*parts)})
        data = corpus.prepare(*parts, client, folder, report)
        first, network, vocabulary = language.stage(data, config, place)
        encoder = next(one.readout.encoder for one in data.valuations.values() if one.readout)
        model = Model(vocabulary, network, Policy(config.width).to(place), encoder)
        run(first)
        run(imitation.stage(model, data, config, report))
        model.save(folder / SUPERVISED)
        run(reinforce.stage(model, data, config))
        model.save(folder / MODEL)


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InvalidInput("there is no GPU that torch can use: leave out --device cuda")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _locked(folder: Path) -> AcquireReturnProxy:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / "run.lock").acquire(timeout=0)
    except Timeout:
        raise InvalidInput(f"another run is training in {folder}") from None


def _claim(folder: Path, settings: dict[str, object]) -> None:
    """Keeps a run from carrying on with another's checkpoints, or writing over weights that it did not make."""
    path = folder / "run.json"
    if not path.exists() and (folder / MODEL).exists():
        raise InvalidInput(f"{folder} already holds a {MODEL}: choose another folder")
    # Until something has been learnt, a mistaken setting can simply be put right.
    earlier = json.loads(path.read_bytes()) if path.exists() else settings
    fixed = (
        settings if any(folder.glob("*.checkpoint")) else ["dialogues"] if any(folder.glob("*.pb")) else []
    )
    if changed := [name for name in fixed if earlier.get(name) != settings[name]]:
        raise InvalidInput(
            f"{folder} holds a run that differs in its {' and '.join(changed)}: "
            "give the same again to carry on with it, or choose another folder"
        )
    path.write_text(json.dumps(settings, indent=2) + "\n")
