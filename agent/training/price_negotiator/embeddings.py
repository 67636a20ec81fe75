"""Pretrained vectors for the vocabulary, from a GloVe file or from a transformer's token embeddings."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from haggler.errors import InvalidInput, NotFound

_SPREAD = 0.1


def starting_embeddings(source: str, words: Sequence[str], width: int) -> Tensor:
    """One row a word. The vectors keep their `width` principal components; the rest is random."""
    table = torch.randn(len(words), width) * _SPREAD
    if source == "random":
        return table
    found = read_glove(Path(source), words) if Path(source).is_file() else _from_transformer(source, words)
    if len(found) < 2:
        raise InvalidInput(f"{source} has vectors for {len(found)} of the dialogues' {len(words):,} words")
    vectors = torch.stack(list(found.values()))
    vectors -= vectors.mean(0)
    vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:width].T
    rows = {word: row for row, word in enumerate(words)}
    table[[rows[word] for word in found], : vectors.shape[1]] = vectors * _SPREAD / vectors.std().clamp(1e-9)
    return table


def read_glove(path: Path, words: Sequence[str]) -> dict[str, Tensor]:
    """Each line is a word and its numbers, between spaces. A word2vec count line at the top is passed over."""
    found: dict[str, Tensor] = {}
    wanted, size = set(words), 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            fields = line.split()
            if not fields or (not size and len(fields) == 2 and all(map(str.isdigit, fields))):
                continue
            first = not size
            size = size or len(fields) - 1
            # Some of Common Crawl's "words" hold spaces, so a longer line is no error.
            if first or (fields[0] in wanted and len(fields) <= size + 1):
                vector = _vector(fields[1:], size, f"{path}, line {number}")
                found.setdefault(fields[0], vector)
    return {word: vector for word, vector in found.items() if word in wanted}


def _vector(fields: list[str], size: int, place: str) -> Tensor:
    try:
        vector = torch.tensor([float(field) for field in fields])
    except ValueError:
        vector = torch.empty(0)
    if not size or len(vector) != size or not vector.isfinite().all():
        raise InvalidInput(
            f"{place} is not in GloVe's format: a word and then its numbers, between spaces, in unzipped UTF-8"
        )
    return vector


def _from_transformer(name: str, words: Sequence[str]) -> dict[str, Tensor]:
    """A word's vector is the mean of its pieces'."""
    from transformers import AutoModel, AutoTokenizer

    if name.endswith((".txt", ".vec", ".zip")):
        raise NotFound(f"there is no file {name}")
    try:
        tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise NotFound(f"{name} is neither a GloVe file nor a model that can be loaded: {error}") from None
    table = model.get_input_embeddings().weight.detach().float()
    plain = [word for word in words if not word.startswith("<")]
    pieces = tokenizer(plain, add_special_tokens=False)["input_ids"]
    return {word: table[ids].mean(0) for word, ids in zip(plain, pieces, strict=True) if ids}
