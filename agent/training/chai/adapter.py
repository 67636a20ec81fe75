"""Saves a fine-tuned adapter."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from peft import get_peft_model_state_dict
from safetensors.torch import save

from agent.backends.chai.files import ADAPTER, DESCRIPTION, Description
from agent.training.folder import write_whole


def save_adapter(model: Any, description: Description, folder: Path) -> None:
    """In half precision. The description goes last, and marks the stage as done."""
    weights = get_peft_model_state_dict(model, save_embedding_layers=False)
    write_whole(
        folder / ADAPTER, save({name: one.half().cpu().contiguous() for name, one in weights.items()})
    )
    model.peft_config["default"].save_pretrained(folder)
    write_whole(folder / DESCRIPTION, json.dumps(asdict(description)).encode())
