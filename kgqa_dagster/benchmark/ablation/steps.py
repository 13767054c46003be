"""The assets of this package."""

from kgqa_dagster.benchmark.ablation.contexts import ablation_contexts
from kgqa_dagster.benchmark.ablation.diversity import ablation_map
from kgqa_dagster.benchmark.ablation.levels import ablation_pairs
from kgqa_dagster.benchmark.ablation.ranks import ablation_ranks
from kgqa_dagster.benchmark.ablation.scores import ablation_scores

STEPS = [ablation_contexts, ablation_pairs, ablation_ranks, ablation_map, ablation_scores]
