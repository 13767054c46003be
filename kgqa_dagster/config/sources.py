"""The `graph` and `literature` sections."""

from typing import Literal

from pydantic import Field, PositiveInt

from kgqa_dagster.config.section import Location, Section


class Graph(Section):
    path: Location
    relations: list[str] = Field(min_length=1)


class Literature(Section):
    source: Literal["files", "eutils"] = "files"
    paths: list[Location] = Field(default_factory=list)
    synonyms: list[Location] = Field(default_factory=list)
    max_edges: PositiveInt = 500
    max_abstracts_per_edge: PositiveInt = 5
