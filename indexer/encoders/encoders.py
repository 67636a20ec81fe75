"""A market's encoders, ready to run: titles and photos in, unit vectors out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from haggler.errors import InvalidInput
from haggler.listing import Listing, photo_bytes
from indexer.encoders.runners import Device, onnx_runner, torch_runner
from indexer.encoders.spec import EncoderSpec
from indexer.masking import mask_money
from indexer.photos import decode_photo, pixels


@dataclass(frozen=True)
class Embedding:
    title: np.ndarray
    photo: np.ndarray | None = None


def mean_photo(vectors: Sequence[np.ndarray]) -> np.ndarray | None:
    """One unit vector for all of an item's photos."""
    if not vectors:
        return None
    total = np.sum(vectors, axis=0)
    return total / np.linalg.norm(total)


class TextEncoder:
    def __init__(self, folder: Path, device: Device) -> None:
        self.spec = EncoderSpec.load(folder)
        self.word_table = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.spec.input_size)
        self._run = onnx_runner(folder) if device == "cpu" else torch_runner(self.spec, device)

    def embed(self, texts: Sequence[str]) -> list[np.ndarray]:
        return self._run([np.array(self._tokenizer.encode(text).ids, np.int64) for text in texts])

    def tokens(self, word: str) -> list[int]:
        """The word's rows in `word_table`."""
        return self._tokenizer.encode(word, add_special_tokens=False).ids


class PhotoEncoder:
    def __init__(self, folder: Path, device: Device, threads: int) -> None:
        self.spec = EncoderSpec.load(folder)
        self._run = onnx_runner(folder, threads) if device == "cpu" else torch_runner(self.spec, device)

    def decode(self, data: bytes) -> Image.Image:
        return decode_photo(data, self.spec.input_size)

    def embed(self, images: Sequence[Image.Image]) -> list[np.ndarray]:
        return self._run([pixels(image, self.spec.input_size) for image in images])


@dataclass(frozen=True)
class Encoders:
    """`photo` is None for a market without photos."""

    text: TextEncoder
    photo: PhotoEncoder | None
    device: Device

    def embed(self, items: Sequence[Listing]) -> list[Embedding | InvalidInput]:
        """An item with a bad photo has the error in its place."""
        titles = self.text.embed([mask_money(item.title) for item in items])
        return [self._with_photos(item, title) for item, title in zip(items, titles, strict=True)]

    def _with_photos(self, item: Listing, title: np.ndarray) -> Embedding | InvalidInput:
        try:
            if self.photo:
                images = [self.photo.decode(photo_bytes(photo)) for photo in item.photos]
                return Embedding(title, mean_photo(self.photo.embed(images)))
            for photo in item.photos:  # unused here, but a request is valid or not whichever market gets it
                decode_photo(photo_bytes(photo), 0)
        except InvalidInput as error:
            return error
        return Embedding(title)
