"""The `gene_sets` section."""

from kgqa_dagster.config.section import Section


class GeneSets(Section):
    pass
