"""Follows submitted batches, whichever run submitted them, and moves their results into the ledger."""

import time
from dataclasses import dataclass, field
from typing import Any

import openai
import orjson
import sqlalchemy as sa
from filelock import Timeout
from openai.types import Batch

from kgqa_dagster.files import lock
from kgqa_dagster.llm import claims, replies
from kgqa_dagster.llm.ledger import Ledger, charge, owners
from kgqa_dagster.llm.prices import Rates

ENDED = ("completed", "expired", "cancelled", "failed")
LISTING_DELAY_SECONDS = 10  # how long a batch may take to appear in the provider's list


@dataclass
class Ending:
    """What went wrong in a batch: as a whole, and by request (HTTP status and complaint)."""

    keys: list[str]
    error: str = ""
    faults: dict[str, tuple[int, str]] = field(default_factory=dict)


def open_batches(db: sa.Connection, scope: str) -> list[sa.Row[Any]]:
    return [
        row for row in db.execute(owners.select().where(owners.c.batch.is_not(None))) if row.batch["scope"] == scope
    ]


def note(ledger: Ledger, owner: str, about: dict[str, Any]) -> None:
    with ledger.exclusive() as db:
        db.execute(owners.update().where(owners.c.owner == owner).values(batch=about))


async def collect(ledger: Ledger, client: openai.AsyncOpenAI, owner: str) -> Ending | None:
    """Store a batch's results if it has ended, and nobody else is submitting or collecting it."""
    try:
        held = lock(claims.sign_of_life(ledger, owner)).acquire(timeout=0)
    except Timeout:
        return None
    with held:
        with ledger.engine.connect() as db:
            row = db.execute(owners.select().where(owners.c.owner == owner)).one_or_none()
            worst = claims.held_by(db, owner)
        if row is None:
            return None
        ending, records, lost = Ending(list(worst)), [], []
        listed_by = row.batch.get("sent_at", 0) + LISTING_DELAY_SECONDS
        try:
            batch = await _find(ledger, client, owner, row.batch)
            if batch.status not in ENDED if batch else time.time() < listed_by:
                return None
            if batch and batch.status == "failed":
                ending.error = batch.errors.model_dump_json() if batch.errors else "the batch failed"
            for file in filter(None, (batch.output_file_id, batch.error_file_id) if batch else ()):
                lines = (await client.files.content(file)).content.splitlines()
                records += _read([orjson.loads(line) for line in lines if line.strip()], row.batch, worst, ending)
        except openai.NotFoundError:  # results last 30 days, and only the account that submitted them sees them
            if time.time() < listed_by:
                return None
            lost = list(worst.values())
        with ledger.exclusive() as db:
            claims.store(db, row.account, records)
            if lost:
                charge(db, row.account, lost_calls=len(lost), cost_usd=sum(lost))
            claims.forget(db, owner)
        return ending


async def _find(ledger: Ledger, client: openai.AsyncOpenAI, owner: str, about: dict[str, Any]) -> Batch | None:
    """A run that died while submitting knows no id, so the batch is looked for by its tag."""
    if "id" in about:
        return await client.batches.retrieve(about["id"])
    if "sent_at" in about:
        async for batch in client.batches.list(limit=100):
            if (batch.metadata or {}).get("kgqa") == owner:
                note(ledger, owner, about | {"id": batch.id})
                return batch
    return None


def _read(lines: list[Any], about: dict[str, Any], worst: dict[str, float], ending: Ending) -> list[dict[str, Any]]:
    """Ledger rows for the lines that are replies. Their keys leave `worst`."""
    records = []
    for line in lines:
        key, response = line["custom_id"], line.get("response") or {}
        body = response.get("body")
        if key in worst and replies.choice(body):
            rates = Rates(**about["rates"])
            records.append(claims.record(key, orjson.dumps(body), body, about["token_limit"], rates, worst.pop(key)))
        else:
            ending.faults[key] = response.get("status_code", 0), orjson.dumps(body or line.get("error")).decode()
    return records
