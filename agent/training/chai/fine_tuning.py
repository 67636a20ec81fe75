"""Fine-tunes a LoRA adapter on the transcripts (section 4.3).

The model reads each dialogue as it was typed. What it learns to write for a turn is only the part that an agent may
say, which hangs from the transcript as a branch. Its softmax covers only the tokens that those parts use.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers.pytorch_utils import Conv1D

from agent.backends.chai.transcript import FORMAL, Ids, Transcriber
from agent.backends.chai.tree import TRUNK, Places, along, attention_mask
from agent.training.chai.config import Config
from agent.training.hardware import mixed_precision
from agent.training.scripts import Line, Script
from agent.training.stages import Stage, mean_loss
from haggler import InvalidInput

MOST_TOKENS = 800  # of a transcript; a longer dialogue is left out

_PART = 400  # dialogues between two checkpoints
_VALIDATED = 48
_FEWEST_USES = 3


@dataclass(frozen=True)
class Layout:
    """A dialogue's tokens. Each turn has a fork, just after its speaker's name, and perhaps something to learn."""

    trunk: Ids
    forks: list[int]
    lessons: list[Ids | None]


def layout(script: Script, transcriber: Transcriber) -> Layout:
    trunk, forks, lessons = transcriber.listing(script.listings["seller"]), [], []
    facing: dict[str, float | None] = {"buyer": 1, "seller": None}  # the other side's price
    for line in script.lines:
        forks.append(len(trunk) + len(transcriber.cue(line.role)))
        trunk += transcriber.turn(line.typed)
        lessons.append(_lesson(line, facing[line.role], transcriber))
        facing |= {role: line.share for role in facing if role != line.role and line.share}
    return Layout(trunk[: max(forks, default=1)], forks, lessons)


def _lesson(line: Line, facing: float | None, transcriber: Transcriber) -> Ids | None:
    if line.act in FORMAL:  # to offer the other side's price is to accept it
        taking = line.act == "offer" and line.share == facing
        return transcriber.utterance(["<accept>" if taking else f"<{line.act}>"])
    return None if line.sayable is None else transcriber.utterance(line.sayable)


def spoken_tokens(layouts: Sequence[Layout], transcriber: Transcriber) -> list[int]:
    used = Counter(id for one in layouts for lesson in one.lessons for id in lesson or ())
    common = {id for id, count in used.items() if count >= _FEWEST_USES}
    return sorted(common | {transcriber.end, *transcriber.acts.values(), *transcriber.marks.values()})


def with_adapter(model: Any, config: Config) -> Any:
    torch.manual_seed(config.seed)
    transposed = any(isinstance(module, Conv1D) for module in model.modules())
    settings = LoraConfig(
        task_type="CAUSAL_LM",
        r=config.rank,
        lora_alpha=2 * config.rank,
        target_modules="all-linear",
        fan_in_fan_out=transposed,
    )
    return get_peft_model(model, settings)


def stage(
    model: Any, training: Sequence[Layout], validation: Sequence[Layout], spoken: list[int], config: Config
) -> Stage:
    """Each of the stage's epochs is one part of a pass over the dialogues."""
    base, numbers = model.get_base_model().eval(), {id: number for number, id in enumerate(spoken)}
    head = base.get_output_embeddings().weight[spoken].detach()
    if head.device.type == "cpu":
        base.set_attn_implementation("eager")  # the fused kernel's backward pass is slow in bfloat16
    training, validation = (_teachable(some, numbers) for some in (training, validation))
    parts = math.ceil(len(training) / _PART)

    def losses(batches: Sequence[Sequence[Layout]]) -> Iterator[tuple[Tensor, int]]:
        for batch in batches:
            ids, positions, sees, read_at, targets = _batch(batch, numbers, head.device)
            with mixed_precision(head.device):
                mask = attention_mask(sees, head.dtype)[:, None].to(head.device)
                hidden = base.base_model(ids, attention_mask=mask, position_ids=positions, use_cache=False)
                logits = hidden.last_hidden_state[read_at] @ head.T
            yield functional.cross_entropy(logits.float(), targets), len(targets)

    def one_part(epoch: int) -> Iterator[tuple[Tensor, int]]:
        order = torch.Generator().manual_seed(config.seed + epoch // parts)
        chosen = torch.randperm(len(training), generator=order)[epoch % parts :: parts]
        batches = _batches([training[number] for number in chosen], config.batch)
        return losses([batches[number] for number in torch.randperm(len(batches))])

    return Stage(
        "fine-tuning",
        nn.ParameterList(weight for weight in model.parameters() if weight.requires_grad),
        one_part,
        lambda: mean_loss(losses(_batches(validation[:_VALIDATED], config.batch))),
        math.ceil(len(training) / parts / config.batch),
        config.epochs * parts,
        config.learning_rate,
        None,
    )


def _teachable(layouts: Sequence[Layout], numbers: dict[int, int]) -> list[Layout]:
    kept = []
    for one in layouts:
        lessons = [
            lesson if lesson and all(id in numbers for id in lesson) else None for lesson in one.lessons
        ]
        if any(lessons) and len(one.trunk) <= MOST_TOKENS:
            kept.append(Layout(one.trunk, one.forks, lessons))
    if not kept:
        raise InvalidInput("the dialogues hold too few messages to learn a language from")
    return kept


def _batches(layouts: Sequence[Layout], size: int) -> list[Sequence[Layout]]:
    """Dialogues of like length go together, to save padding."""
    ordered = sorted(layouts, key=lambda one: len(one.trunk) + sum(len(ids or ()) for ids in one.lessons))
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


def _batch(
    batch: Sequence[Layout], numbers: dict[int, int], device: torch.device
) -> tuple[Tensor, Tensor, Tensor, tuple[list[int], list[int]], Tensor]:
    """The tokens, their positions, what each sees, where each target is predicted, and the targets."""
    rows: list[list[int]] = []
    places, targets = [], []
    read_at: tuple[list[int], list[int]] = ([], [])
    for row, one in enumerate(batch):
        ids, placed = list(one.trunk), along(TRUNK, 0, len(one.trunk))
        for branch, (fork, lesson) in enumerate(zip(one.forks, one.lessons, strict=True)):
            if lesson:
                read_at[0].extend([row] * len(lesson))
                read_at[1].extend([fork - 1, *range(len(ids), len(ids) + len(lesson) - 1)])
                targets += [numbers[id] for id in lesson]
                ids += lesson[:-1]
                placed += along(branch, fork, len(lesson) - 1)
        rows.append(ids)
        places.append(Places.of(placed))
    sees = torch.eye(max(map(len, rows)), dtype=torch.bool).repeat(len(rows), 1, 1)
    for row, own in enumerate(places):
        sees[row, : len(rows[row]), : len(rows[row])] = own.sees(own)
    return (
        pad_sequence(list(map(torch.tensor, rows)), batch_first=True).to(device),
        pad_sequence([own.position for own in places], batch_first=True).to(device),
        sees,
        read_at,
        torch.tensor(targets, device=device),
    )
