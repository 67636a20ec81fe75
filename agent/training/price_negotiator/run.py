"""A training run from top to bottom. All that it has done is in its folder, so running it again carries on."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from agent.backends.price_negotiator.model import Model
from agent.backends.price_negotiator.network import Policy
from agent.training import corpus
from agent.training.folder import claimed
from agent.training.hardware import choose_device
from agent.training.price_negotiator import imitation, language, reinforce
from agent.training.price_negotiator.config import Config
from agent.training.runner import Runner
from agent.training.stages import Epoch, Report
from haggler import ValuationClient
from haggler.dialogues import Dialogue

MODEL, SUPERVISED = "model.safetensors", "supervised.safetensors"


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
    run = Runner(folder, config.seed, report, after_epoch)
    place, parts = choose_device(device), corpus.split(dialogues, validation)
    with claimed(folder, asdict(config) | {"dialogues": corpus.fingerprint(*parts)}, MODEL):
        data = corpus.prepare(*parts, client, folder, report)
        first, network, vocabulary = language.stage(data, config, place)
        encoder = next(one.readout.encoder for one in data.valuations.values() if one.readout)
        model = Model(vocabulary, network, Policy(config.width).to(place), encoder)
        run(first)
        run(imitation.stage(model, data, config, report))
        model.save(folder / SUPERVISED)
        run(reinforce.stage(model, data, config))
        model.save(folder / MODEL)
