"""A trained Price Negotiator, and its file: safetensors in half precision, with the vocabulary in the header."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from agent.backends.price_negotiator.network import Language, Policy
from agent.drafting.tokens import Vocabulary
from haggler.errors import InvalidInput, NotFound
from haggler.valuation import Valuation

FORMAT = 1
_HEADER = "price-negotiator"


@dataclass(frozen=True)
class Model:
    """`encoder` names the text encoder whose read-outs the model was trained on."""

    vocabulary: Vocabulary
    language: Language
    policy: Policy
    encoder: str

    def readout(self, valuation: Valuation | None) -> Tensor:
        """Zeros if there is none, or if it is in another encoder's space. Training covers that case too."""
        size, found = self.language.from_readout.in_features, valuation.readout if valuation else None
        if found and found.encoder == self.encoder and len(found.vector) == size:
            return torch.tensor(found.vector)
        return torch.zeros(size)

    def save(self, path: Path) -> None:
        header = {
            "format": FORMAT,
            "encoder": self.encoder,
            "width": self.language.embedding.embedding_dim,
            "readout": self.language.from_readout.in_features,
            "spoken": self.vocabulary.spoken,
            "words": self.vocabulary.words,
        }
        tensors = {name: one.half().cpu().contiguous() for name, one in self._networks().state_dict().items()}
        partial = path.with_suffix(".partial")
        partial.write_bytes(save(tensors, {_HEADER: json.dumps(header)}))
        partial.replace(path)

    @staticmethod
    def load(path: Path) -> "Model":
        if not path.is_file():
            raise NotFound(f"there is no file of Price Negotiator weights at {path}")
        try:
            with safe_open(path, "pt") as file:
                header = json.loads(file.metadata()[_HEADER])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
            if header["format"] != FORMAT:
                raise InvalidInput(
                    f"{path} is in format {header['format']}, and this Haggler reads format {FORMAT}: train it again"
                )
            words = Vocabulary(header["words"], header["spoken"])
            language = Language(len(words.words), words.spoken, header["width"], header["readout"])
            model = Model(words, language, Policy(header["width"]), header["encoder"])
            model._networks().eval().load_state_dict(tensors)
        except InvalidInput:
            raise
        except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InvalidInput(f"{path} is not a file of Price Negotiator weights ({error!r:.100})") from None
        return model

    def _networks(self) -> nn.Module:
        return nn.ModuleDict({"language": self.language, "policy": self.policy})
