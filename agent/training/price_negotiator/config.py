"""The settings of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    """`embeddings` is a GloVe text file, a model on the Hugging Face hub or in a folder, or "random".

    `prices_as_words` trains the paper's end-to-end baselines: the decoder writes each act and price itself.
    """

    seed: int = 0
    width: int = 256
    embeddings: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = 10  # of the language network, at most
    patience: int = 2  # epochs without a better validation loss before a stage stops
    batch: int = 16  # dialogues
    learning_rate: float = 2e-3
    episodes: int = 7_200
    prices_as_words: bool = False
