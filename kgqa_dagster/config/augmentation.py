"""The `augmentation` section."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, StringConstraints, model_validator

from kgqa_dagster.config.section import LocalFile, Section

PolicyName = Literal["lookahead", "idf", "linucb", "hybrid", "lm"]
SourceName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")]


class Encoder(Section):
    """Settings of the `lm` policy."""

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    prefix_tuning: bool = False
    attribute_encoding: bool = False
    max_tokens: int = Field(default=256, ge=16, le=4096)
    batch: int = Field(default=8, ge=1, le=30)


class Querying(Section):
    """How queries are chosen."""

    policy: PolicyName = "lookahead"
    terms: int = Field(default=4, ge=1, le=32)
    encoder: Encoder = Encoder()


class Synonyms(Section):
    name: str = "name"  # the table's column with the graph's names
    columns: list[str] = Field(min_length=1)  # the source's columns with other names
    separator: str = Field(default="|", min_length=1)


class Source(Querying):
    table: LocalFile
    table_id: str | None = None
    records: LocalFile | None = None
    records_id: str | None = None
    pubmed: bool = False
    feedback: Literal["person", "matches", "judge"] = "person"
    matches: LocalFile | None = None
    attempts: int = Field(default=3, ge=1, le=20)
    shown: int = Field(default=5, ge=1, le=20)
    max_feedback_rows: PositiveInt | None = None
    synonyms: Synonyms | None = None

    @model_validator(mode="before")
    @classmethod
    def _matches_are_feedback(cls, given: object) -> object:
        return {"feedback": "matches"} | given if isinstance(given, dict) and given.get("matches") else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.pubmed == bool(self.records):
            raise ValueError("give either `records: FILE` or `pubmed: true`")
        if (self.feedback == "matches") != bool(self.matches):
            raise ValueError("`feedback: matches` and `matches: FILE` go together")
        return self


class Augmentation(Section):
    sources: dict[SourceName, Source] = Field(min_length=1)
