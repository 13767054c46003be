"""Sends an order through the Batch API.

A batch is written to the ledger, with its requests claimed and their worst case reserved, before it is
submitted. So any later run can re-attach to it, and none submits those requests again.
"""

import asyncio
import threading
import time
import uuid
from collections import Counter
from contextlib import nullcontext

import openai
import orjson

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import is_held, lock
from kgqa_dagster.llm import claims, replies
from kgqa_dagster.llm.batch_results import Ending, collect, note, open_batches
from kgqa_dagster.llm.dialect import Dialect, Fault, fault
from kgqa_dagster.llm.ledger import Ledger, owners
from kgqa_dagster.llm.order import Order
from kgqa_dagster.llm.replies import Failure

MAX_REQUESTS, MAX_BYTES = 50_000, 200_000_000
SUBMISSIONS = 3  # of one request, in one run


class Batcher:
    def __init__(self, order: Order, ledger: Ledger, client: openai.AsyncOpenAI, stop: threading.Event) -> None:
        self.order, self.ledger, self.stop = order, ledger, stop
        self.endpoint = order.endpoint
        self.client = client.with_options(max_retries=4)
        self.dialect = Dialect.guess(self.endpoint.model, self.endpoint.rates)
        self.tries: Counter[str] = Counter()
        self.max_requests = MAX_REQUESTS
        self.queue_is_tight = False
        self.name = uuid.uuid4().hex

    async def run(self) -> None:
        """Without `batch: true`, this only waits for batches of earlier runs that hold some of the requests."""
        alive = claims.sign_of_life(self.ledger, self.name)
        try:
            with lock(alive) if self.endpoint.model.batch else nullcontext():  # only a submitter is looked for
                pause = 0.2
                while await self._round():
                    self.order.progress(self.order)
                    await self._sleep(pause)
                    pause = min(pause * 1.5, 60)
        except openai.OpenAIError as error:
            raise self._error(f"{error}. Submitted batches go on; run again to collect them.") from None
        finally:
            alive.unlink(missing_ok=True)

    async def _sleep(self, seconds: float) -> None:
        wake_at = time.monotonic() + seconds
        while time.monotonic() < wake_at:
            if self.stop.is_set():
                raise KgqaError("Stopped. Submitted batches go on; run again to collect them.")
            await asyncio.sleep(0.1)

    def _left_to_its_submitter(self, name: str) -> bool:
        """Only the collector hears why a batch failed, so that is its submitter for as long as it lives."""
        alive = claims.sign_of_life(self.ledger, name)
        return name != self.name and alive.exists() and is_held(alive)

    async def _round(self) -> bool:
        """Whether there is something to wait for."""
        with self.ledger.engine.connect() as db:
            batches = open_batches(db, self.endpoint.scope)
        if not batches and not self.endpoint.model.batch:
            return False
        for batch in batches:
            if self._left_to_its_submitter(batch.batch["submitter"]):
                continue
            if ending := await collect(self.ledger, self.client, batch.owner):
                self._learn(ending)
        if self.endpoint.model.batch:
            while await self._submit():
                pass
            return bool(self.order.missing)
        with self.ledger.engine.connect() as db:
            held = (claims.held_by(db, batch.owner) for batch in open_batches(db, self.endpoint.scope))
            return any(keys.keys() & self.order.texts.keys() for keys in held)

    def _learn(self, ending: Ending) -> None:
        ours = [key for key in ending.keys if key in self.order.texts]
        if ours and "token_limit_exceeded" in ending.error and len(ending.keys) > 1:
            self.max_requests, self.queue_is_tight = min(self.max_requests, len(ending.keys) // 2), True
            self.tries.subtract(ours)
        elif ours and ending.error:
            raise self._error(ending.error)
        for key in ending.faults.keys() & ours:
            status, complaint = ending.faults[key]
            kind = fault(status, complaint)
            if kind is Fault.FATAL:
                raise self._error(complaint)
            if kind in (Fault.THIS_REQUEST, Fault.BAD_REQUEST):
                self.order.settle(key, Failure(replies.REJECTED, self.endpoint.without_key(complaint)[:300]))

    async def _submit(self) -> bool:
        owner = uuid.uuid4().hex
        about = {
            "scope": self.endpoint.scope,
            "submitter": self.name,
            "token_limit": self.endpoint.model.token_limit,
            "rates": vars(self.endpoint.rates),
        }
        if not self.order.missing:
            return False
        with lock(claims.sign_of_life(self.ledger, owner)):
            if lines := self._claim(owner, about):
                file = await self.client.files.create(file=("requests.jsonl", b"".join(lines)), purpose="batch")
                about["sent_at"] = time.time()
                note(self.ledger, owner, about)
                try:
                    batch = await self.client.with_options(max_retries=0).batches.create(
                        input_file_id=file.id,
                        endpoint="/v1/chat/completions",
                        completion_window="24h",
                        metadata={"kgqa": owner},
                    )
                    note(self.ledger, owner, about | {"id": batch.id})
                except (openai.APIConnectionError, openai.InternalServerError):
                    # It may have been created all the same, even just now, and `collect` finds out.
                    note(self.ledger, owner, about | {"sent_at": time.time()})
        claims.sign_of_life(self.ledger, owner).unlink(missing_ok=True)
        return bool(lines)

    def _claim(self, owner: str, about: dict[str, object]) -> list[bytes]:
        """Claim as many requests as a batch and the budget hold, and return their lines."""
        order, worst, size = self.order, {}, 0
        lines: list[bytes] = []
        with self.ledger.exclusive() as db:
            claims.bury_dead(db, self.ledger)
            missing = order.missing
            order.take_stored(db, missing, paid_now=self.tries)
            others, waiting = claims.taken(db, missing), open_batches(db, self.endpoint.scope)
            spent, reserved = claims.committed(db)
            for key in () if self.queue_is_tight and waiting else order.missing:
                if key in others:
                    continue
                if self.tries[key] >= SUBMISSIONS:
                    order.settle(key, Failure(replies.CALL_FAILED, "its batches ended without a reply"))
                    continue
                body = self.dialect.body(self.endpoint.model, order.texts[key], order.task.name, order.task.schema)
                request = {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": body}
                line, usd = orjson.dumps(request) + b"\n", order.worst_usd(key)
                if usd and spent + reserved + usd > order.budget_usd:
                    if not (lines or waiting or claims.live(db)):
                        raise order.over_budget(spent + reserved)
                    break
                if len(lines) >= self.max_requests or size + len(line) > MAX_BYTES:
                    break
                lines.append(line)
                worst[key], reserved, size = usd, reserved + usd, size + len(line)
            if lines:
                db.execute(owners.insert().values(owner=owner, account=order.account, batch=about))
                claims.claim(db, owner, worst)
        self.tries.update(worst.keys())
        return lines

    def _error(self, complaint: str) -> KgqaError:
        return KgqaError(f"A batch for `{self.endpoint.name}` failed: {self.endpoint.without_key(complaint)[:500]}")
