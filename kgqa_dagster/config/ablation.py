"""The `ablation` section."""

from kgqa_dagster.config.section import Section


class Ablation(Section):
    pass
