"""The `models` and `roles` sections."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, PositiveInt, ValidationInfo, field_validator, model_validator

from kgqa_dagster.config.section import BaseUrl, Section

OWN_PARAMS = {"model", "messages", "response_format", "max_tokens", "max_completion_tokens", "n", "stream"}


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name) or not (name.isupper() or len(name) < 24):
        raise ValueError("give the name of an environment variable, not the key itself")
    return name


VariableName = Annotated[str, AfterValidator(_variable_name)]


class Price(Section):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Model(Section):
    model: str | None = None
    local: str | None = None
    base_url: BaseUrl = "https://api.openai.com/v1"
    api_key_env: VariableName | None = None
    identity: str | None = None
    params: dict[str, JsonValue] = Field(default_factory=dict)
    max_tokens: PositiveInt | None = None
    structured: Literal["json_schema", "json_object", "text"] | None = None
    price: Price | None = None
    batch: bool = False
    max_concurrency: int = Field(default=64, ge=1, le=1000)
    requests_per_minute: PositiveInt | None = None
    tokens_per_minute: PositiveInt | None = None

    @field_validator("price", mode="before")
    @classmethod
    def _free(cls, price: Any) -> Any:
        return {"input": 0, "output": 0} if price == 0 else price

    @field_validator("local")
    @classmethod
    def _file_from_project(cls, local: str | None, info: ValidationInfo) -> str | None:
        return str(info.context / local) if local and local.endswith(".gguf") and info.context else local

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.model) == bool(self.local):
            raise ValueError("give either `model` (served by an endpoint) or `local` (embedded)")
        if self.local and self.batch:
            raise ValueError("an embedded model has no Batch API")
        if taken := sorted(OWN_PARAMS & self.params.keys()):
            raise ValueError(f"`params` cannot set {taken[0]}, which kgqa sets itself")
        return self

    @property
    def host(self) -> str:
        return "" if self.local else urlsplit(self.base_url).hostname or ""

    @property
    def token_limit(self) -> int:
        return self.max_tokens or (300 if self.local else 4096)


class Roles(Section):
    writer: str
    critic: str
    judge: str
