"""The two alternatives that Haggler is timed against. Both run in process, embed the title and the description
(256 tokens) with Haggler's default encoder, and average the prices of the 32 nearest listings in the category.
"""

import io
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import numpy as np
import onnxruntime
import qdrant_edge as edge
import torch
from PIL import Image
from qdrant_client import QdrantClient, models
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from transformers import AutoImageProcessor, AutoModel

from haggler import Listing
from haggler.listing import photo_bytes
from indexer.encoders import DEFAULT_PHOTO_ENCODER, DEFAULT_TEXT_ENCODER
from indexer.encoders.cache import install_encoder
from indexer.encoders.export import export_int8
from indexer.encoders.networks import load_network
from indexer.encoders.runners import CORES, SLOWER_FUSIONS, onnx_runner

NEAREST = 32
TOKENS = 256
PHOTO_SIDE = 112


def text(item: Listing) -> str:
    return f"{item.title}\n{item.description}"


def payload(item: Listing) -> dict[str, object]:
    return {"category": item.category, "price": float(item.price or 0)}


class Stock:
    """sentence-transformers and qdrant-client's local mode, as their guides show them."""

    def __init__(self, encoder: str = DEFAULT_TEXT_ENCODER, device: str = "cpu") -> None:
        self.model = SentenceTransformer(encoder, device=device)
        self.client = QdrantClient(":memory:")

    def embed(self, items: Sequence[Listing]) -> np.ndarray:
        return self.model.encode([text(item) for item in items])

    def index(self, listings: Sequence[Listing]) -> np.ndarray:
        vectors = self.embed(listings)
        self.client.create_collection(
            "listings", models.VectorParams(size=vectors.shape[1], distance=models.Distance.COSINE)
        )
        self.client.upload_collection("listings", vectors, map(payload, listings), range(len(listings)))
        return vectors

    def value(self, item: Listing) -> float:
        same = models.Filter(
            must=[models.FieldCondition(key="category", match=models.MatchValue(value=item.category))]
        )
        found = self.client.query_points("listings", self.embed([item])[0], query_filter=same, limit=NEAREST)
        return fmean(point.payload["price"] for point in found.points)


class StockWithPhotos(Stock):
    """Adds Haggler's default vision model, in float32 through transformers, on pictures of Haggler's size."""

    def __init__(self) -> None:
        super().__init__()
        square = {"height": PHOTO_SIDE, "width": PHOTO_SIDE}
        self.vision = AutoModel.from_pretrained(DEFAULT_PHOTO_ENCODER).eval()
        self.processor = AutoImageProcessor.from_pretrained(
            DEFAULT_PHOTO_ENCODER, size=square, crop_size=square
        )

    @torch.inference_mode()
    def embed(self, items: Sequence[Listing]) -> np.ndarray:
        seen = np.zeros((len(items), self.vision.config.hidden_size), np.float32)
        pictured = [at for at, item in enumerate(items) if item.photos]
        for start in range(0, len(pictured), 32):
            step = pictured[start : start + 32]
            images = [Image.open(io.BytesIO(photo_bytes(items[at].photos[0]))).convert("RGB") for at in step]
            output = self.vision(**self.processor(images, return_tensors="pt"))
            seen[step] = torch.nn.functional.normalize(output.pooler_output).numpy()
        return np.hstack([super().embed(items), seen])


class Tuned:
    """int8 ONNX Runtime on all cores, and Qdrant Edge with a payload index. It is given stock's vectors."""

    def __init__(self, listings: Sequence[Listing], vectors: np.ndarray) -> None:
        self.folder = tempfile.TemporaryDirectory()
        encoder, shard = Path(self.folder.name, "encoder"), Path(self.folder.name, "shard")
        install_encoder("text", DEFAULT_TEXT_ENCODER, encoder)
        self.embed = onnx_runner(encoder, CORES)
        self.tokenizer = Tokenizer.from_file(str(encoder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(TOKENS)
        shard.mkdir()
        dense = edge.EdgeVectorParams(vectors.shape[1], edge.Distance.Cosine)
        config = edge.EdgeConfig(dense, max_search_threads=1)
        self.shard = edge.EdgeShard.create(str(shard), config)
        self.shard.update(edge.UpdateOperation.create_field_index("category", edge.PayloadSchemaType.Keyword))
        points = [edge.Point(at, vectors[at].tolist(), payload(item)) for at, item in enumerate(listings)]
        self.shard.update(edge.UpdateOperation.upsert_points(points))
        self.shard.optimize()
        self.prices = np.array([float(item.price or 0) for item in listings])

    def value(self, item: Listing) -> float:
        (vector,) = self.embed([np.array(self.tokenizer.encode(text(item)).ids)])
        return self.price(item, vector)

    def in_batches(self, size: int, workers: int) -> Callable[[Sequence[Listing]], list[float]]:
        """Values many items, sorted by length to save padding. The cores are shared out among `workers`."""
        path = Path(self.folder.name, "batched.onnx")
        if not path.exists():
            examples = {name: torch.ones(2, 8, dtype=torch.int64) for name in ("ids", "mask")}
            free = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
            export_int8(load_network("text", DEFAULT_TEXT_ENCODER), examples, (free, free), path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = CORES // workers
        session = onnxruntime.InferenceSession(path, options, disabled_optimizers=SLOWER_FUSIONS)

        def value_batch(batch: Sequence[tuple[Listing, list[int]]]) -> list[float]:
            ids = np.full((len(batch), len(batch[-1][1])), -1)
            for row, (_, own) in enumerate(batch):
                ids[row, : len(own)] = own
            (vectors,) = session.run(None, {"ids": ids.clip(0), "mask": (ids >= 0).astype(np.int64)})
            return [self.price(item, vector) for (item, _), vector in zip(batch, vectors, strict=True)]

        def value_many(items: Sequence[Listing]) -> list[float]:
            tokens = [one.ids for one in self.tokenizer.encode_batch_fast(list(map(text, items)))]
            ordered = sorted(zip(items, tokens, strict=True), key=lambda pair: len(pair[1]))
            batches = [ordered[start : start + size] for start in range(0, len(items), size)]
            with ThreadPoolExecutor(workers) as pool:
                return [value for values in pool.map(value_batch, batches) for value in values]

        return value_many

    def price(self, item: Listing, vector: np.ndarray) -> float:
        same = edge.Filter(must=[edge.FieldCondition("category", match=edge.MatchValue(item.category))])
        found = self.shard.search(
            edge.SearchRequest(edge.Query.Nearest(vector.tolist()), NEAREST, filter=same)
        )
        return float(self.prices[[point.id for point in found]].mean())

    def close(self) -> None:
        self.shard.close()
        self.folder.cleanup()
