"""How far apart each level's pairs are in meaning: the paper's Figure 2."""

import numpy as np
import polars as pl

from kgqa_dagster.benchmark.ablation.levels import LEVEL
from kgqa_dagster.llm.embeddings import embed
from kgqa_dagster.step import Row, Work, step

MAPPED_EDGES = 100


@step(
    group="ablation",
    schema={**LEVEL, **dict.fromkeys(["distance", "x", "y"], pl.Float64)},
    key=("edge_id", "level"),
    partitions=None,
)
def ablation_map(work: Work, ablation_pairs: pl.DataFrame) -> pl.DataFrame | list[Row]:
    """Each pair's mean cosine distance to the others of its level, and t-SNE coordinates for the first 100 edges."""
    if work.dry or ablation_pairs.is_empty():
        return []
    vectors = embed((ablation_pairs["question"] + " " + ablation_pairs["answer"]).to_list())
    mapped = (ablation_pairs["edge_id"].rank("dense") <= MAPPED_EDGES).to_numpy()
    places = np.full((len(vectors), 2), np.nan)
    places[mapped] = _tsne(vectors[mapped])
    columns = {"distance": distances(vectors, ablation_pairs["level"].to_numpy()), "x": places[:, 0], "y": places[:, 1]}
    return ablation_pairs.hstack(pl.DataFrame(columns).fill_nan(None))


def distances(vectors: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For unit vectors. A vector that is alone in its level gets NaN."""
    found = np.full(len(vectors), np.nan)
    for level in np.unique(levels):
        if len(peers := vectors[levels == level].astype(np.float64)) > 1:
            found[levels == level] = 1 - (peers @ peers.sum(axis=0) - 1) / (len(peers) - 1)
    return found.clip(min=0)


def _tsne(vectors: np.ndarray) -> np.ndarray:
    from sklearn.manifold import TSNE

    perplexity = min(30, (len(vectors) - 1) / 3)
    return TSNE(perplexity=perplexity, metric="cosine", init="random", random_state=0).fit_transform(vectors)
