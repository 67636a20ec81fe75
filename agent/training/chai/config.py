"""The settings of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    """`base` is a causal language model on the Hugging Face hub, or in a folder."""

    seed: int = 0
    base: str = "openai-community/gpt2"
    rank: int = 16  # of the LoRA adapter
    epochs: int = 1  # of fine-tuning
    batch: int = 6  # dialogues
    learning_rate: float = 1e-3
