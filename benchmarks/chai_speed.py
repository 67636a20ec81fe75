"""Times a CHAI turn beside stock `generate` and a separate embedding pass on the same model, in one run, on a CPU.

python benchmarks/chai_speed.py DIALOGUES_JSON

Both answer the same turns of human dialogues, in order, with 5 utterances from the same tokens. Stock gets every
core, and Haggler one. Haggler's time also covers the critic and the guard's checks.
"""

import statistics
import sys
import time
from pathlib import Path

import psutil
import torch
from torch.nn import functional

from agent.backends.chai import situation
from agent.backends.chai.backend import SHIPPED, Chai, language_model
from agent.backends.chai.files import load_fine_tuned
from agent.backends.chai.language import LONGEST, UTTERANCES
from agent.backends.chai.tree import TRUNK, Tree, along
from agent.evaluation.scenarios import briefs, playable
from agent.training.chai.episodes import episode
from agent.training.chai.fine_tuning import layout
from agent.training.scripts import script
from haggler.dialogues import read_dialogues

_TIMED, _SCORED = 6, 30  # dialogues


def stock_turn(model, transcriber, spoken, state):
    ids = torch.tensor([sum(transcriber.passages(state), ()) + transcriber.cue(state.brief.role)])
    written = model.generate(
        ids,
        attention_mask=torch.ones_like(ids),
        do_sample=True,
        min_p=0.05,
        top_k=0,
        num_return_sequences=UTTERANCES,
        max_new_tokens=LONGEST,
        eos_token_id=[transcriber.end, *transcriber.acts.values()],
        pad_token_id=transcriber.end,
        prefix_allowed_tokens_fn=lambda *_: spoken,
    )
    return model.base_model(written).last_hidden_state.mean(1)


def losses(body, head, spoken, laid):
    """The cross-entropy of each token that an agent may say."""
    tree, found = Tree(body, 2048), []
    trunk = tree.read(laid.trunk, along(TRUNK, 0, len(laid.trunk)))
    for branch, (fork, lesson) in enumerate(zip(laid.forks, laid.lessons, strict=True)):
        if lesson and set(lesson) <= set(spoken):
            hidden = torch.cat(
                [trunk[fork - 1 : fork], tree.read(lesson, along(branch, fork, len(lesson)))[:-1]]
            )
            targets = torch.tensor([spoken.index(id) for id in lesson])
            found += functional.cross_entropy(hidden @ head.T, targets, reduction="none").tolist()
    return found


def milliseconds(threads, work, *arguments):
    torch.set_num_threads(threads)
    began = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - began)


@torch.inference_mode()
def main(path: Path) -> None:
    dialogues, cores, chai = playable(read_dialogues(path)), torch.get_num_threads(), Chai()
    steps = [step for one in dialogues[:_TIMED] for step in episode(one, None)]
    steps = [
        step for step in steps if situation.prompt(step.state, step.heard).slots
    ]  # those that need words
    ours = [milliseconds(1, chai.propose, step.state, step.heard) for step in steps]
    print(f"The process holds {psutil.Process().memory_info().rss / 2**20:.0f} MB.")
    fast, (model, _, description) = language_model(SHIPPED), load_fine_tuned(SHIPPED)
    stock = [
        milliseconds(cores, stock_turn, model, fast.transcriber, description.spoken, one.state)
        for one in steps
    ]
    slow, quick = statistics.median(stock), statistics.median(ours)
    print(f"{len(steps)} turns. Median: stock {slow:.0f} ms, Haggler {quick:.0f} ms, {slow / quick:.1f}x.")
    head = model.get_output_embeddings().weight[description.spoken]
    layouts = [layout(script(one, briefs(one, None)), fast.transcriber) for one in dialogues[:_SCORED]]
    for name, body in (("float32", model.base_model), ("int8", fast.body)):
        each = [loss for laid in layouts for loss in losses(body, head, description.spoken, laid)]
        print(f"Perplexity in {name}, over {len(each):,} tokens: {torch.tensor(each).mean().exp():.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
