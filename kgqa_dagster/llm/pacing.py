"""Rate limits as token buckets, kept in the ledger so that all runs on an endpoint share them.

A configured limit is a small bucket, which spreads calls evenly. A limit from the provider's headers is a
mirror of the provider's own bucket, corrected by what each reply says is left of it.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

import sqlalchemy as sa

from kgqa_dagster.config.models import Model
from kgqa_dagster.llm.ledger import endpoints

SHARE = 0.985  # of a limit that we use; the rest absorbs jitter
BURST_SECONDS = 0.5  # of a configured limit that may be sent at once
RESERVE_SECONDS = 1  # of a provider's limit that we leave, for calls that are counted here but have yet to arrive
WARY_SECONDS = 600  # after a 429, for which a configured token limit counts each call's whole `max_tokens`
HEADERS = {"requests": "requests", "tokens": "most tokens", "project-tokens": "most tokens"}  # header suffix: unit

_scope = endpoints.c.scope == sa.bindparam("of")
_LOAD, _SAVE = sa.select(endpoints.c.pace).where(_scope), endpoints.update().where(_scope)


@dataclass
class Bucket:
    unit: str
    rate: float
    capacity: float
    level: float
    floor: float = 0  # the level below which nothing more is sent
    heard: float = 0  # the ticket whose reply last corrected the level


@dataclass
class Ticket:
    """When a call went, what it was counted as, and how much had gone by then, itself included."""

    at: float
    cost: dict[str, float]
    granted: dict[str, float]


@dataclass
class Pace:
    at: float
    answered: bool = False  # until the endpoint has answered once, its limits and dialect are unknown
    paused_until: float = 0
    wary_until: float = 0
    granted: dict[str, float] = field(default_factory=dict)
    buckets: dict[str, Bucket] = field(default_factory=dict)

    def wait(self) -> float:
        """Seconds until another call may go."""
        refills = [(bucket.floor - bucket.level) / bucket.rate for bucket in self.buckets.values()]
        return max(0, self.paused_until - self.at, *refills)

    def grant(self, expected_tokens: float, most_tokens: float) -> Ticket:
        """Count a call. Some providers count the tokens that it uses, and others the most that it could."""
        wary = self.at < self.wary_until
        cost = {"requests": 1, "tokens": most_tokens if wary else expected_tokens, "most tokens": most_tokens}
        for bucket in self.buckets.values():
            bucket.level -= cost[bucket.unit]
        self.granted = {unit: self.granted.get(unit, 0) + cost[unit] for unit in cost}
        return Ticket(self.at, cost, self.granted)

    def correct(self, ticket: Ticket, input_tokens: int, output_tokens: int, token_limit: int) -> None:
        """Replace a call's estimated tokens with its reported ones."""
        if input_tokens and (bucket := self.buckets.get("configured tokens")):
            output = token_limit if self.at < self.wary_until else output_tokens
            bucket.level += ticket.cost["tokens"] - input_tokens - output

    def hear(self, ticket: Ticket, headers: Mapping[str, str]) -> None:
        for name, unit in HEADERS.items():
            try:
                limit, left = (float(headers[f"x-ratelimit-{what}-{name}"]) for what in ("limit", "remaining"))
            except (KeyError, ValueError):
                continue
            known, number = self.buckets.get(name), ticket.granted["requests"]
            if limit > 0 and left >= 0 and not (known and known.heard > number):
                rate = limit / 60 * SHARE
                level = left + rate * (self.at - ticket.at) - (self.granted[unit] - ticket.granted[unit])
                capacity = max(left + ticket.cost[unit], known.capacity if known else 0)  # the fullest it was seen
                floor = min(capacity, ticket.cost[unit] + min(rate * RESERVE_SECONDS, capacity / 2))
                self.buckets[name] = Bucket(unit, rate, capacity, min(level, capacity), floor, number)

    def throttled(self, seconds: float) -> None:
        self.wary_until = self.at + WARY_SECONDS
        self.paused_until = max(self.paused_until, self.at + seconds)


@contextmanager
def shared_pace(db: sa.Connection, scope: str, model: Model) -> Iterator[Pace]:
    """The endpoint's pace as of now, saved again on leaving. Use it inside `Ledger.exclusive`."""
    now = time.time()
    stored: dict[str, Any] | None = db.scalar(_LOAD, {"of": scope})
    if stored is None:
        stored = {"at": now, "buckets": {}}
        db.execute(endpoints.insert().values(scope=scope))
    stored["buckets"] = {name: Bucket(**bucket) for name, bucket in stored["buckets"].items()}
    pace = Pace(**stored)
    for unit, limit in (("requests", model.requests_per_minute), ("tokens", model.tokens_per_minute)):
        known = pace.buckets.pop(f"configured {unit}", None)
        if limit:
            rate = limit / 60 * SHARE
            pace.buckets[f"configured {unit}"] = Bucket(unit, rate, rate * BURST_SECONDS, known.level if known else 0)
    for bucket in pace.buckets.values():
        bucket.level = min(bucket.capacity, bucket.level + bucket.rate * max(now - pace.at, 0))
    pace.at = max(now, pace.at)
    yield pace
    buckets = {name: vars(bucket) for name, bucket in pace.buckets.items()}
    db.execute(_SAVE, {"of": scope, "pace": vars(pace) | {"buckets": buckets}})


def retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
