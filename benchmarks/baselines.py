"""The two alternatives that Haggler is timed against. Both run in process, embed the title and the description
(256 tokens) with Haggler's default encoder, and average the prices of the 32 nearest listings in the category.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import qdrant_edge as edge
from qdrant_client import QdrantClient, models
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from haggler import Listing
from indexer.encoders import DEFAULT_TEXT_ENCODER
from indexer.encoders.cache import install_encoder
from indexer.encoders.runners import CORES, onnx_runner

NEAREST = 32
TOKENS = 256


def text(item: Listing) -> str:
    return f"{item.title}\n{item.description}"


def payload(item: Listing) -> dict[str, object]:
    return {"category": item.category, "price": float(item.price or 0)}


class Stock:
    """sentence-transformers and qdrant-client's local mode, as their guides show them."""

    def __init__(self) -> None:
        self.model = SentenceTransformer(DEFAULT_TEXT_ENCODER, device="cpu")
        self.client = QdrantClient(":memory:")

    def index(self, listings: Sequence[Listing]) -> np.ndarray:
        vectors = self.model.encode([text(item) for item in listings])
        self.client.create_collection(
            "listings", models.VectorParams(size=vectors.shape[1], distance=models.Distance.COSINE)
        )
        self.client.upload_collection("listings", vectors, map(payload, listings), range(len(listings)))
        return vectors

    def value(self, item: Listing) -> float:
        same = models.Filter(
            must=[models.FieldCondition(key="category", match=models.MatchValue(value=item.category))]
        )
        found = self.client.query_points(
            "listings", self.model.encode(text(item)), query_filter=same, limit=NEAREST
        )
        return fmean(point.payload["price"] for point in found.points)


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
        config = edge.EdgeConfig(edge.EdgeVectorParams(vectors.shape[1], edge.Distance.Cosine))
        self.shard = edge.EdgeShard.create(str(shard), config)
        self.shard.update(edge.UpdateOperation.create_field_index("category", edge.PayloadSchemaType.Keyword))
        points = [edge.Point(at, vectors[at].tolist(), payload(item)) for at, item in enumerate(listings)]
        self.shard.update(edge.UpdateOperation.upsert_points(points))
        self.shard.optimize()
        self.prices = np.array([float(item.price or 0) for item in listings])

    def value(self, item: Listing) -> float:
        (vector,) = self.embed([np.array(self.tokenizer.encode(text(item)).ids)])
        same = edge.Filter(must=[edge.FieldCondition("category", match=edge.MatchValue(item.category))])
        found = self.shard.search(
            edge.SearchRequest(edge.Query.Nearest(vector.tolist()), NEAREST, filter=same)
        )
        return float(self.prices[[point.id for point in found]].mean())

    def close(self) -> None:
        self.shard.close()
        self.folder.cleanup()
