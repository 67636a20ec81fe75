"""A training run from top to bottom. All that it has done is in its folder, so running it again carries on."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

import torch

from agent.backends.chai.critic import critic_path
from agent.backends.chai.files import DESCRIPTION, Description, load_base
from agent.backends.chai.language import LanguageModel
from agent.backends.chai.transcript import Transcriber
from agent.training import corpus
from agent.training.chai import fine_tuning, q_learning
from agent.training.chai.adapter import save_adapter
from agent.training.chai.candidates import candidates
from agent.training.chai.config import Config
from agent.training.chai.episodes import episode
from agent.training.chai.q_learning import VARIANTS, Variant
from agent.training.chai.transitions import Transitions, transitions
from agent.training.corpus import Corpus, Split
from agent.training.folder import claimed, write_whole
from agent.training.hardware import choose_device
from agent.training.runner import Runner
from agent.training.stages import Epoch, Report, Stage
from haggler import ValuationClient
from haggler.dialogues import Dialogue

_VALIDATED = 100  # dialogues, on which the critics' error is reported


def train(
    dialogues: Sequence[Dialogue],
    validation: Sequence[Dialogue] | None,
    client: ValuationClient,
    folder: Path,
    config: Config,
    variants: Sequence[Variant] = VARIANTS,
    device: str = "auto",
    report: Report = lambda *_: None,
    after_epoch: Callable[[str, list[Epoch]], None] = lambda *_: None,
) -> None:
    """Leaves the adapter and a critic for each variant in `folder`. `after_epoch` may raise `stages.Paused`."""
    place, parts = choose_device(device), corpus.split(dialogues, validation)
    run = Runner(folder, config.seed, report, after_epoch)
    with claimed(folder, asdict(config) | {"dialogues": corpus.fingerprint(*parts)}, DESCRIPTION):
        data = corpus.prepare(*parts, client, folder, report)
        if not (folder / DESCRIPTION).exists():
            _fine_tune(data, folder, config, place, run)
        tables = critics_tables(data, folder, config, place, report)
        for variant in variants:
            stage, critic = q_learning.stage(variant, *tables, config.seed)
            run(stage)
            write_whole(critic_path(folder, variant.name), critic.to_bytes())


def _fine_tune(
    data: Corpus, folder: Path, config: Config, device: torch.device, run: Callable[[Stage], None]
) -> None:
    base, tokenizer = load_base(config.base)
    model, transcriber = fine_tuning.with_adapter(base, config).to(device), Transcriber(tokenizer)
    training, validation = (
        [fine_tuning.layout(script, transcriber) for script in part.scripts]
        for part in (data.training, data.validation)
    )
    spoken = fine_tuning.spoken_tokens(training, transcriber)
    run(fine_tuning.stage(model, training, validation, spoken, config))
    save_adapter(model, Description(config.base, spoken), folder)


def critics_tables(
    data: Corpus, folder: Path, config: Config, device: torch.device, report: Report
) -> tuple[Transitions, Transitions]:
    """For training, and for validation."""
    model = cache(lambda: LanguageModel.load(folder, device))  # not loaded if every shard is there

    def table(name: str, part: Split, most: int | None) -> Transitions:
        talks, scripts = part.dialogues[:most], part.scripts[:most]
        episodes = [episode(one, data.valuations.get(one.item.id)) for one in talks]
        played = list(zip(scripts, episodes, strict=True))
        drafted = candidates(played, model, folder / f"{name}-candidates", config.seed, report)
        return transitions(list(zip(talks, episodes, strict=True)), drafted)

    held_out = table("validation", data.validation, _VALIDATED)
    return table("training", data.training, None), held_out
