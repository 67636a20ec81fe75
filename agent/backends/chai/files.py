"""A folder of CHAI's weights: a LoRA adapter in PEFT's format, `chai.json`, and a file for each critic."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from haggler.errors import InvalidInput, NotFound

FORMAT = 1
DESCRIPTION, ADAPTER = "chai.json", "adapter_model.safetensors"


@dataclass(frozen=True)
class Description:
    """`spoken` holds the tokens that the model was taught to write."""

    base: str
    spoken: list[int]
    format: int = FORMAT

    @staticmethod
    def read(folder: Path) -> "Description":
        if missing := [name for name in (DESCRIPTION, ADAPTER) if not (folder / name).is_file()]:
            raise NotFound(f"there are no CHAI weights in {folder}: it has no {missing[0]}")
        try:
            fields = json.loads((folder / DESCRIPTION).read_bytes())
            if fields["format"] == FORMAT:
                return Description(**fields)
        except (ValueError, KeyError, TypeError) as error:
            raise InvalidInput(f"{folder / DESCRIPTION} is damaged ({error!r:.100})") from None
        raise InvalidInput(
            f"{folder} is in format {fields['format']}, and this Haggler reads format {FORMAT}"
        )


def load_base(name: str) -> tuple[Any, Any]:
    """A causal model in float32, and its tokenizer."""
    logging.disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(name)
        if getattr(config, "activation_function", "") == "gelu_new":
            config.activation_function = "gelu_pytorch_tanh"  # the same function, as one operation
        model = AutoModelForCausalLM.from_pretrained(name, config=config, dtype=torch.float32)
        return model.eval(), AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise NotFound(f"the language model {name} cannot be loaded: {error}") from None


def load_fine_tuned(folder: Path) -> tuple[Any, Any, Description]:
    description = Description.read(folder)
    model, tokenizer = load_base(description.base)
    adapted = PeftModel.from_pretrained(model, folder, torch_device="cpu")
    return adapted.merge_and_unload().eval(), tokenizer, description
