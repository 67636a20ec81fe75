"""The dialogues of one run, with their valuations and scripts. Both are kept in the run's folder."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from agent.evaluation import scenarios
from agent.training.folder import kept
from agent.training.scripts import Line, Script, script
from agent.training.stages import Report
from haggler import InvalidInput, Valuation, ValuationClient
from haggler import valuation_wire as wire
from haggler.dialogues import Dialogue
from haggler.v1 import valuation_pb2 as pb

_HELD_OUT = 10  # one item in this many, when no validation file is given


@dataclass(frozen=True)
class Split:
    dialogues: Sequence[Dialogue]
    scripts: Sequence[Script]


@dataclass(frozen=True)
class Corpus:
    training: Split
    validation: Split
    valuations: dict[str, Valuation]


def split(
    dialogues: Sequence[Dialogue], validation: Sequence[Dialogue] | None
) -> tuple[list[Dialogue], list[Dialogue]]:
    """No item is on both sides."""
    dialogues = scenarios.playable(dialogues)
    if validation is None:
        items = sorted({one.item.id for one in dialogues}, key=lambda id: zlib.crc32(id.encode()))
        chosen = set(items[::_HELD_OUT])
        validation = [one for one in dialogues if one.item.id in chosen]
    held_out = {one.item.id for one in validation}
    training = [one for one in dialogues if one.item.id not in held_out]
    if not training:
        raise InvalidInput("no dialogue is left to train on: the validation dialogues cover every item")
    return training, scenarios.playable(validation)


def fingerprint(*splits: Sequence[Dialogue]) -> str:
    return hashlib.sha256(repr(splits).encode()).hexdigest()[:16]


def prepare(
    training: Sequence[Dialogue],
    validation: Sequence[Dialogue],
    client: ValuationClient,
    folder: Path,
    report: Report,
) -> Corpus:
    dialogues = [*training, *validation]

    def value() -> bytes:
        report("Valuing the items", 0, None)
        valued = scenarios.valuations(dialogues, client)
        results = [wire.encode_result(replace(one, id=id, comparables=())) for id, one in valued.items()]
        return pb.ValueBatchResponse(results=results).SerializeToString()

    def read() -> bytes:
        made = []
        for done, dialogue in enumerate(dialogues, 1):
            made.append(asdict(script(dialogue, scenarios.briefs(dialogue, None))))
            report("Reading the dialogues", done, len(dialogues))
        return json.dumps(made).encode()

    stored = pb.ValueBatchResponse.FromString(kept(folder / "valuations.pb", value)).results
    valuations = {one.id: one for one in map(wire.decode_result, stored) if isinstance(one, Valuation)}
    scripts = [
        Script(raw["item"], raw["listings"], [Line(**line) for line in raw["lines"]])
        for raw in json.loads(kept(folder / "scripts.json", read))
    ]
    count = len(training)
    return Corpus(Split(training, scripts[:count]), Split(validation, scripts[count:]), valuations)
