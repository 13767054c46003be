"""What a model's tokens cost: from the config, or else from genai-prices' offline table."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from kgqa_dagster.config.models import Model
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm.replies import Usage


@dataclass(frozen=True)
class Rates:
    """Dollars per token."""

    input: float = 0
    output: float = 0
    cached: float = 0
    written: float = 0

    def cost(self, usage: Usage) -> float:
        plain = max(usage.input - usage.cached - usage.written, 0)
        cache = usage.cached * self.cached + usage.written * self.written
        return plain * self.input + cache + usage.output * self.output

    def worst_case(self, input_bytes: int, token_limit: int) -> float:
        """No tokenizer makes more tokens than bytes."""
        return input_bytes * max(self.input, self.written) + token_limit * self.output


def rates(name: str, model: Model) -> Rates:
    if model.local:
        return Rates()
    listed = _listed(str(model.model), model.base_url)
    if model.price:
        surcharge = listed[3] / listed[0] if listed and listed[0] else 1  # on cache writes
        per_million = model.price.input, model.price.output, model.price.input, model.price.input * surcharge
    elif listed:
        per_million = listed
    else:
        raise KgqaError(
            f"No price is known for {model.model}, so the budget could not hold. In kgqa.yaml, give models.{name} "
            "a `price: {input: 0.10, output: 0.50}` in dollars per million tokens, or `price: 0` if it is free."
        )
    return Rates(*(rate / 1e6 / (2 if model.batch else 1) for rate in per_million))


@cache
def _listed(model: str, base_url: str) -> tuple[float, float, float, float] | None:
    from genai_prices import Usage as Tokens
    from genai_prices import calc_price

    def per_million(url: str | None, **tokens: int) -> float:
        return float(calc_price(Tokens(**tokens), model, provider_api_url=url).total_price) * 1000

    for url in (base_url, None):  # a proxy's address is not listed, but its models are
        with suppress(LookupError):
            return (
                per_million(url, input_tokens=1000),
                per_million(url, output_tokens=1000),
                per_million(url, input_tokens=1000, cache_read_tokens=1000),
                per_million(url, input_tokens=1000, cache_write_tokens=1000),
            )
    return None
