"""Sends an order's requests as fast as the budget, the rate limits and other runs allow.

Each round is one ledger transaction that stores the replies that came in and claims the next requests.
So a request is claimed exactly while it is in flight, and a crash loses only those.
"""

import asyncio
import heapq
import random
import threading
import time
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import orjson
import sqlalchemy as sa

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm import claims, replies
from kgqa_dagster.llm.connection import Connection
from kgqa_dagster.llm.dialect import Dialect, Fault, fault, is_about_setup
from kgqa_dagster.llm.ledger import Ledger, charge
from kgqa_dagster.llm.order import Order
from kgqa_dagster.llm.pacing import Pace, Ticket, retry_after, shared_pace
from kgqa_dagster.llm.replies import Failure

ATTEMPTS = {Fault.PASSING: 4, Fault.THROTTLED: 10}
MAX_WAIT_SECONDS = 300
GATEWAY_TIMEOUTS = (504, 524)  # the model behind the gateway may have finished
NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)
ROUND_SECONDS = 0.008  # replies that come within this time share a transaction

_in_flight: Counter[str] = Counter()  # by endpoint, over all senders of this process
_dialects: dict[tuple[str, str | None], Dialect] = {}
_senders: dict["Sender", None] = {}


@dataclass
class Attempt:
    key: str
    dialect: Dialect
    ticket: Ticket
    status: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)
    raw: bytes = b""
    maybe_billed: bool = False


class Sender:
    def __init__(self, order: Order, ledger: Ledger, connection: Connection, stop: threading.Event) -> None:
        self.order, self.ledger, self.connection, self.stop = order, ledger, connection, stop
        self.endpoint = order.endpoint
        self.server = self.endpoint.scope, self.endpoint.model.structured
        _dialects.setdefault(self.server, Dialect.guess(self.endpoint.model, self.endpoint.rates))
        self.ready = deque(order.missing)
        self.later: list[tuple[float, str]] = []
        self.flying: dict[str, asyncio.Task[None]] = {}
        self.landed: list[Attempt] = []
        self.tries: Counter[str] = Counter()
        self.failed_in_a_row = 0
        self.error: KgqaError | None = None
        self.wake = asyncio.Event()
        self.buried_at = 0.0

    async def run(self) -> None:
        _senders[self] = None
        try:
            with claims.new_owner(self.ledger, self.order.account) as owner:
                while self.flying or ((self.ready or self.later) and not self.error):
                    wait = self._round(owner)
                    try:
                        self.order.progress(self.order)
                    except Exception as error:  # the calls in flight are paid for, so let them land
                        self.error = self.error or KgqaError(f"Cannot write the run's log: {error}")
                    if self.flying or self.ready or self.later:
                        alarm = asyncio.get_running_loop().call_later(wait, self.wake.set)
                        await asyncio.sleep(ROUND_SECONDS)
                        await self.wake.wait()
                        alarm.cancel()
        finally:
            del _senders[self]
            for task in self.flying.values():
                task.cancel()
        if self.error:
            raise self.error

    def _round(self, owner: str) -> float:
        """Returns how long to wait for the next round if no reply comes first."""
        self.wake.clear()
        now = time.monotonic()
        while self.later and self.later[0][0] <= now:
            self.ready.appendleft(heapq.heappop(self.later)[1])
        if self.stop.is_set():
            self.error = self.error or KgqaError("Stopped. Every reply so far is kept; run again to go on.")
        landed, self.landed = self.landed, []
        if not landed and not self._room():
            return 0.2
        with self.ledger.exclusive() as db, shared_pace(db, self.endpoint.scope, self.endpoint.model) as pace:
            if now > self.buried_at + 1:
                claims.bury_dead(db, self.ledger)
                self.buried_at = now
            records = [record for attempt in landed if (record := self._judge(db, pace, attempt))]
            claims.store(db, self.order.account, records)
            claims.release(db, [attempt.key for attempt in landed])
            if landed:
                pace.hear(landed[-1].ticket, landed[-1].headers)
            going = self._claim(db, pace, owner)
        for attempt in going:
            _in_flight[self.endpoint.scope] += 1
            self.flying[attempt.key] = asyncio.create_task(self._post(attempt))
        for record in records:
            self.order.accept(record, paid_now=True)
        if self.order.failures > max(50, 0.9 * len(self.order.outcomes)):
            self.error = self.error or self.order.too_many_failures()
        if self._room() == 0 and _in_flight[self.endpoint.scope] < self.endpoint.concurrency:
            for sender in _senders:
                if sender._room():
                    sender.wake.set()
        return min(pace.wait(), 0.5) or 0.1

    def _room(self) -> int:
        return 0 if self.error else min(len(self.ready), self.endpoint.concurrency - _in_flight[self.endpoint.scope])

    def _claim(self, db: sa.Connection, pace: Pace, owner: str) -> list[Attempt]:
        room = self._room() if pace.answered else min(self._room(), not self.flying)
        if pace.wait() > MAX_WAIT_SECONDS:
            self.error = KgqaError(f"`{self.endpoint.name}` asks for a pause of {pace.wait():,.0f} s. Run again then.")
        if room <= 0 or pace.wait():
            return []
        keys = [self.ready.popleft() for _ in range(room)]
        self.order.take_stored(db, keys)
        others = claims.taken(db, keys)
        for key in others:
            heapq.heappush(self.later, (time.monotonic() + 0.25, key))
        free = deque(key for key in keys if key not in others and key not in self.order.outcomes)
        if len(free) < len(keys):
            self.wake.set()
        spent, reserved = claims.committed(db)
        going: list[Attempt] = []
        worst: dict[str, float] = {}
        while free and not pace.wait():
            usd = self.order.worst_usd(free[0])
            if usd and spent + reserved + usd > self.order.budget_usd:
                if spent + usd > self.order.budget_usd or not ((reserved and claims.live(db)) or going):
                    self.error = self.order.over_budget(spent + reserved - sum(worst.values()))
                break
            key = free.popleft()
            worst[key], reserved = usd, reserved + usd
            expected = self.order.expected([key])
            ticket = pace.grant(expected.input + expected.output, expected.input + self.endpoint.model.token_limit)
            going.append(Attempt(key, _dialects[self.server], ticket))
        self.ready.extendleft(reversed(free))
        claims.claim(db, owner, worst)
        return going

    async def _post(self, attempt: Attempt) -> None:
        task = self.order.task
        body = attempt.dialect.body(self.endpoint.model, self.order.texts[attempt.key], task.name, task.schema)
        try:
            response = await self.connection.chat(orjson.dumps(body))
            attempt.status, attempt.headers, attempt.raw = response.status_code, response.headers, response.content
            attempt.maybe_billed = attempt.status in GATEWAY_TIMEOUTS
        except Exception as error:
            attempt.raw = f"{type(error).__name__}: {error}".encode()
            attempt.maybe_billed = not isinstance(error.__cause__, NEVER_SENT)  # httpx2 calls a hang-up a connect error
        finally:
            _in_flight[self.endpoint.scope] -= 1
            self.landed.append(attempt)
            self.wake.set()

    def _judge(self, db: sa.Connection, pace: Pace, attempt: Attempt) -> dict[str, Any] | None:
        """A ledger row if the attempt brought a reply; otherwise retry, drop the row or stop."""
        del self.flying[attempt.key]
        body = None
        with suppress(orjson.JSONDecodeError):
            body = orjson.loads(attempt.raw)
        if attempt.status == 200 and replies.choice(body):
            limit, worst = self.endpoint.model.token_limit, self.order.worst_usd(attempt.key)
            record = claims.record(attempt.key, attempt.raw, body, limit, self.endpoint.rates, worst)
            pace.answered, self.failed_in_a_row = True, 0
            pace.correct(attempt.ticket, record["input_tokens"], record["output_tokens"], limit)
            return record
        if (usage := replies.usage(body)) or attempt.maybe_billed or (attempt.status == 200 and body is None):
            cost = self.endpoint.rates.cost(usage) if usage else self.order.worst_usd(attempt.key)
            charge(db, self.order.account, lost_calls=1, cost_usd=cost)
        self._handle_fault(pace, attempt)
        return None

    def _handle_fault(self, pace: Pace, attempt: Attempt) -> None:
        complaint = self.endpoint.without_key(attempt.raw.decode(errors="replace"))[:2000]
        detail = " ".join(f"{f'HTTP {attempt.status}' if attempt.status else ''} {complaint}".split())[:300]
        kind = fault(attempt.status, complaint)
        if kind is Fault.BAD_REQUEST and (dialect := attempt.dialect.after(complaint)):
            if _dialects[self.server] == attempt.dialect:
                _dialects[self.server] = dialect
            self.ready.appendleft(attempt.key)
        elif kind is Fault.FATAL or (
            kind is Fault.BAD_REQUEST and is_about_setup(complaint) and not self.order.answered
        ):
            self.error = KgqaError(f"The model `{self.endpoint.name}` cannot be used: {detail}")
        elif kind not in ATTEMPTS:
            self.order.settle(attempt.key, Failure(replies.REJECTED, detail))
        else:
            self.tries[attempt.key] += 1
            wait = retry_after(attempt.headers)
            if wait is None:
                wait = min(0.25 * 2 ** self.tries[attempt.key], 30) * random.uniform(0.5, 1)
            if kind is Fault.THROTTLED:
                pace.throttled(min(wait, 3600))
            discouraged = attempt.headers.get("x-should-retry") == "false"
            if self.tries[attempt.key] < ATTEMPTS[kind] and wait <= MAX_WAIT_SECONDS and not discouraged:
                heapq.heappush(self.later, (time.monotonic() + wait, attempt.key))
                return
            self.order.settle(attempt.key, Failure(replies.CALL_FAILED, detail))
            self.failed_in_a_row += 1
            if self.failed_in_a_row >= 20:
                self.error = KgqaError(f"The model `{self.endpoint.name}` keeps failing: {detail}")
