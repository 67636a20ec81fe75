"""The encoders in torch. Each maps a batch to unit vectors."""

import json
from pathlib import Path
from typing import Any

import torch
import torchvision
import transformers
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn
from torch.nn.functional import normalize

from haggler.errors import NotFound
from indexer.encoders.spec import Kind

_TITLE_TOKENS = 48
_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_DINO_SIDE = 112  # a quarter of the work of its usual 224, for nearly the same accuracy


class TextNetwork(nn.Module):
    """Any sentence-transformers model. Input: token ids [batch, tokens], and their mask if they are padded."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = SentenceTransformer(name, device="cpu", model_kwargs={"attn_implementation": "eager"})
        self.input_size = _TITLE_TOKENS

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        features = {"input_ids": ids, "attention_mask": torch.ones_like(ids) if mask is None else mask}
        return normalize(self.model(features)["sentence_embedding"].float(), dim=-1)

    def example(self) -> Tensor:
        return torch.ones(1, 8, dtype=torch.int64)

    def word_table(self) -> Tensor:
        """The input embedding of each token."""
        return next(part.weight for part in self.model.modules() if isinstance(part, nn.Embedding)).detach()


class PhotoNetwork(nn.Module):
    """A torchvision ResNet by its name there, or a transformers vision model. Input: [batch, y, x, 3] bytes."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str) -> None:
        super().__init__()
        settings: dict[str, Any] = dict(_IMAGENET)
        self.model: Any
        if name in torchvision.models.list_models(torchvision.models, include="*res*n*t*"):
            self.model = torchvision.models.get_model(name, weights="DEFAULT")
            self.model.fc = nn.Identity()
            self.input_size = 224
        else:
            model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager")
            self.model = getattr(model, "vision_model", model)
            config = self.model.config
            self.input_size = (
                _DINO_SIDE if config.model_type == "dinov2" else getattr(config, "image_size", 224)
            )
            settings |= json.loads(
                Path(transformers.utils.cached_file(name, "preprocessor_config.json")).read_bytes()
            )
        self.register_buffer("mean", 255 * torch.tensor(settings["image_mean"]))
        self.register_buffer("deviation", 255 * torch.tensor(settings["image_std"]))

    def forward(self, pixels: Tensor) -> Tensor:
        output = self.model(((pixels.to(self.mean.dtype) - self.mean) / self.deviation).permute(0, 3, 1, 2))
        if isinstance(output, Tensor):
            return normalize(output.float(), dim=-1)
        states = output.last_hidden_state.float()
        if states.ndim == 4:  # a convolutional network's [batch, channels, y, x]
            return normalize(states.mean((2, 3)), dim=-1)
        # The class token says what the item is; the patches' mean says more about its state and setting.
        return torch.cat(
            [0.6 * normalize(states[:, 0], dim=-1), 0.8 * normalize(states[:, 1:].mean(1), dim=-1)], 1
        )

    def example(self) -> Tensor:
        return torch.zeros(1, self.input_size, self.input_size, 3, dtype=torch.uint8)


def load_network(kind: Kind, name: str) -> TextNetwork | PhotoNetwork:
    transformers.utils.logging.disable_progress_bar()
    try:
        network = TextNetwork(name) if kind == "text" else PhotoNetwork(name)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise NotFound(f"cannot load the {kind} encoder {name!r}: {cause}") from error
    return network.eval().requires_grad_(False)
