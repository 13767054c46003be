from kgqa_dagster_tests.gene_sets.world import world

__all__ = ["world"]
