"""Reads a raw chat completion, as the ledger stores it, into a reply type or a failure."""

import json
from dataclasses import dataclass
from typing import Any

import orjson
from pydantic import ValidationError

from kgqa_dagster.llm.prompts import R


@dataclass(frozen=True)
class Failure:
    """Why a row has no reply. It is never a verdict on the row."""

    reason: str
    detail: str = ""


REFUSED, TRUNCATED, INVALID = "refused", "truncated", "invalid reply"
CALL_FAILED = "call failed"  # passing: the next run tries again
REJECTED = "request rejected"  # the server will not take this request: too long, or filtered
NOT_ASKED = "not asked yet"  # only while planning


@dataclass(frozen=True)
class Usage:
    input: int = 0
    output: int = 0
    cached: int = 0
    written: int = 0


def usage(body: Any) -> Usage | None:
    """The tokens that the server says it billed."""
    try:
        counts = body["usage"]
        cache = counts.get("prompt_tokens_details") or {}
        cached, written = int(cache.get("cached_tokens") or 0), int(cache.get("cache_write_tokens") or 0)
        return Usage(int(counts["prompt_tokens"]), int(counts["completion_tokens"]), cached, written)
    except (KeyError, TypeError, ValueError, AttributeError):
        return None


def choice(body: Any) -> dict[str, Any] | None:
    """The completion's first choice, or None if the body is an error, whatever its HTTP status was."""
    try:
        first = body["choices"][0]
        failed = body.get("error") or first.get("error") or first.get("finish_reason") == "error"
        has_message = isinstance(first.get("message"), dict) or first.get("finish_reason") == "content_filter"
        return first if has_message and not failed else None
    except (LookupError, TypeError, AttributeError):
        return None


def parse(raw: bytes, reply: type[R]) -> R | Failure:
    first = orjson.loads(raw)["choices"][0]
    message = first.get("message") or {}
    if message.get("refusal") or first.get("finish_reason") == "content_filter":
        return Failure(REFUSED, str(message.get("refusal") or "content filter")[:200])
    if first.get("finish_reason") == "length":
        return Failure(TRUNCATED, "raise the model's max_tokens to redo this row")
    text = str(message.get("content") or message.get("reasoning") or message.get("reasoning_content") or "")
    try:
        return reply.model_validate_json(text)
    except ValidationError:
        return _parse_within(text.rpartition("</think>")[2], reply)


def _parse_within(text: str, reply: type[R]) -> R | Failure:
    """Servers that do not enforce the schema let models put fences and prose around the object."""
    try:
        return reply.model_validate(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    except ValidationError as error:
        fault = error.errors()[0]
        return Failure(INVALID, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}")
    except (ValueError, RecursionError):
        return Failure(INVALID, "no JSON object")
