"""The `augmentation` section."""

from kgqa_dagster.config.section import Section


class Augmentation(Section):
    pass
