"""How servers differ: what a request must look like for each, and what its errors mean."""

import re
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import orjson

from kgqa_dagster.config.models import Model
from kgqa_dagster.llm.prices import Rates


@dataclass(frozen=True)
class Dialect:
    structured: str
    limit_field: str
    no_implicit_cache: bool

    @staticmethod
    def guess(model: Model, rates: Rates) -> "Dialect":
        """Ollama ignores `max_completion_tokens` and Anthropic ignores schemas: neither would say so."""
        openai = model.host == "api.openai.com" or model.host.endswith(".azure.com")
        return Dialect(
            model.structured or usual_structure(model),
            "max_completion_tokens" if openai else "max_tokens",
            # Prompts share too short a start to be cached, so a cache write would be paid for and never read.
            rates.written > rates.input and str(model.model).startswith("gpt"),
        )

    def body(self, model: Model, text: str, name: str, schema: dict[str, Any]) -> dict[str, Any]:
        body: dict[str, Any] = {"model": model.model or "embedded", self.limit_field: model.token_limit}
        if self.structured == "json_schema":
            described = {"name": name, "schema": schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        else:
            text += f"\n\nReply with one JSON object that fits this schema:\n{orjson.dumps(schema).decode()}"
            if self.structured == "json_object":
                body["response_format"] = {"type": "json_object"}
        if self.no_implicit_cache:
            body["prompt_cache_options"] = {"mode": "explicit"}
        if model.host == "openrouter.ai":
            body["provider"] = {"require_parameters": True}
        return body | sampling(model) | {"messages": [{"role": "user", "content": text}]}

    def after(self, complaint: str) -> "Dialect | None":
        """The dialect to try when a server rejects this one, or None if the complaint is about something else."""
        if self.no_implicit_cache and "prompt_cache" in complaint:
            return replace(self, no_implicit_cache=False)
        if self.limit_field == "max_tokens" and "max_completion_tokens" in complaint and "support" in complaint:
            return replace(self, limit_field="max_completion_tokens")
        if self.structured != "text" and re.search("response_format|json_schema|json_object", complaint):
            return replace(self, structured="json_object" if self.structured == "json_schema" else "text")
        return None


def usual_structure(model: Model) -> str:
    return {"api.anthropic.com": "text", "api.deepseek.com": "json_object"}.get(model.host, "json_schema")


def sampling(model: Model) -> dict[str, Any]:
    """Only what the user set: newer models reject even default values."""
    params = {"temperature": 0, **model.params} if model.local else model.params
    return {name: value for name, value in params.items() if value is not None}


class Fault(Enum):
    FATAL = "no request can succeed until the user acts"
    THROTTLED = "the server asks us to slow down"
    PASSING = "the same request may succeed later"
    THIS_REQUEST = "this request can never succeed, but others can"
    BAD_REQUEST = "the server does not understand our requests"


_SPENT = re.compile("insufficient_quota|billing_not_active|credit.balance|(spend|usage)_limit_exceeded")
_THIS_REQUEST = re.compile(
    r"content_(filter|policy)|invalid_prompt|context.(length|size|window)|too (long|large)|flagged"
)


def is_about_setup(complaint: str) -> bool:
    """Whether a bad request seems to be about the model or its parameters, which all requests share."""
    return bool(re.search("unsupported|not support|unrecogni|unknown|model", complaint, re.IGNORECASE))


def fault(status: int, complaint: str) -> Fault:
    if _SPENT.search(complaint) or re.search("invalid_api_key|API key not valid|model_not_found", complaint):
        return Fault.FATAL
    if status in (400, 403, 413, 422) and (status == 413 or _THIS_REQUEST.search(complaint)):
        return Fault.THIS_REQUEST
    if status == 429:
        return Fault.THIS_REQUEST if "Request too large" in complaint else Fault.THROTTLED
    if status in (400, 422):
        return Fault.BAD_REQUEST
    return Fault.PASSING if status in (0, 200, 408, 409) or status >= 500 else Fault.FATAL
