"""Ids and choices that depend on content alone, never on a row's position."""

import hashlib
from collections.abc import Iterable
from typing import Any, TypeVar

import orjson

T = TypeVar("T")


def digest(*parts: Any, length: int = 16) -> str:
    """Hex digits that identify JSON-like values. Stored ids and ledger keys rest on this: never change it."""
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)).hexdigest()[:length]


def shuffled(items: Iterable[T], seed: str) -> list[T]:
    """The items in an order that looks random, and that adding an item does not disturb."""
    return sorted(items, key=lambda item: digest(seed, item))
