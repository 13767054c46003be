"""The `ablation` section."""

from pydantic import PositiveInt

from kgqa_dagster.config.section import Section


class Ablation(Section):
    edges: PositiveInt = 500
