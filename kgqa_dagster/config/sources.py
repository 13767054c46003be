"""The `graph` and `literature` sections."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from kgqa_dagster.config.models import VariableName
from kgqa_dagster.config.section import BaseUrl, Location, Section


class Graph(Section):
    path: Location
    relations: list[str] = Field(default_factory=list, min_length=1)  # `kgqa relations` needs none


class Literature(Section):
    source: Literal["files", "eutils"] = "files"
    paths: list[Location] = Field(default_factory=list)
    synonyms: list[Location] = Field(default_factory=list)
    max_edges: PositiveInt = 500
    max_abstracts_per_edge: PositiveInt = 5
    min_year: int | None = Field(default=None, ge=1000, le=2999)
    max_year: int | None = Field(default=None, ge=1000, le=2999)
    refresh_days: float = Field(default=30, gt=0)
    email: str | None = None
    api_key_env: VariableName | None = None
    base_url: BaseUrl = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    requests_per_second: int | None = Field(default=None, ge=1, le=100)
    max_searches: PositiveInt = 2000

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.source == "files" and not self.paths:
            raise ValueError("`source: files` needs `paths`. To search PubMed instead, write `source: eutils`")
        if self.min_year and self.max_year and self.min_year > self.max_year:
            raise ValueError("`min_year` is after `max_year`")
        return self
