"""Sentence embeddings from a small local model, which cost nothing and need no key."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import cache_folder, lock

MODEL, DIMENSIONS = "Xenova/all-MiniLM-L6-v2", 384


def embed(texts: Sequence[str]) -> np.ndarray:
    """One unit vector per text."""
    vectors = np.zeros((len(texts), DIMENSIONS), dtype=np.float32)
    if order := sorted(range(len(texts)), key=lambda i: len(texts[i])):  # batches of like length need little padding
        vectors[order] = list(_encoder().embed([texts[i] for i in order], batch_size=64))
    return vectors


@cache
def _encoder() -> Any:
    import onnxruntime
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    onnxruntime.disable_telemetry_events()
    folder = cache_folder("embeddings")
    with lock(folder / "download.lock"):
        if MODEL not in {known["model"] for known in TextEmbedding.list_supported_models()}:
            TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), DIMENSIONS)
        try:
            return TextEmbedding(MODEL, cache_dir=str(folder))
        except ValueError as error:
            raise KgqaError(f"Cannot download the embedding model {MODEL} from huggingface.co: {error}") from error
