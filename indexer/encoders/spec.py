"""The description of an exported encoder, which a market records."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

Kind = Literal["text", "photo"]


@dataclass(frozen=True)
class EncoderSpec:
    kind: Kind
    name: str  # a hub name, a torchvision name or a folder
    dimension: int
    input_size: int  # the most tokens of a title, or a photo's side in pixels

    def save(self, folder: Path) -> None:
        (folder / "encoder.json").write_text(json.dumps(asdict(self), indent=2))

    @classmethod
    def load(cls, folder: Path) -> "EncoderSpec":
        return cls(**json.loads((folder / "encoder.json").read_bytes()))
