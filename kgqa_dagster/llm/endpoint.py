"""A configured model as the rest of `llm` sees it: its identity, its prices and its key."""

import os
from dataclasses import dataclass
from functools import cached_property

from kgqa_dagster.config.models import Model
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.llm import prices, weights
from kgqa_dagster.llm.dialect import sampling, usual_structure


@dataclass(frozen=True)
class Endpoint:
    name: str
    model: Model

    @cached_property
    def scope(self) -> str:
        """Which model at which server. Rate limits hold per scope."""
        if self.model.local:
            return digest("embedded", weights.identity(self.model.local))
        return digest(self.model.identity or self.model.base_url, self.model.model)

    @cached_property
    def identity(self) -> str:
        """All that decides this model's replies, apart from the request and the token limit."""
        params = {name: float(v) if type(v) is int else v for name, v in sampling(self.model).items()}
        unusual = {self.model.structured} - {None, usual_structure(self.model)}
        return digest(self.scope, params, *unusual, length=32)

    @cached_property
    def rates(self) -> prices.Rates:
        return prices.rates(self.name, self.model)

    @property
    def concurrency(self) -> int:
        return 1 if self.model.local else self.model.max_concurrency

    @cached_property
    def key(self) -> str:
        """OPENAI_API_KEY goes to no other server unless the config says so."""
        variable = self.model.api_key_env or ("OPENAI_API_KEY" if self.model.host == "api.openai.com" else "")
        key = os.environ.get(variable, "").strip()
        if variable and not (key and key.isascii() and key.isprintable()):
            raise KgqaError(f"The model `{self.name}` needs its API key in the environment variable {variable}.")
        return key

    def without_key(self, text: str) -> str:
        """Servers echo keys in their errors."""
        return text.replace(self.key, "[key]") if self.key else text
