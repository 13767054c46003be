"""Who is sending which request, and what that may cost. This is what keeps runs from paying twice or too much.

Functions that write run inside `Ledger.exclusive`.
"""

import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from kgqa_dagster.files import is_held, lock
from kgqa_dagster.llm.ledger import Ledger, charge, claims, owners, replies, spending
from kgqa_dagster.llm.prices import Rates
from kgqa_dagster.llm.replies import usage

_keys = claims.c.key.in_(sa.bindparam("keys", expanding=True))
_TAKEN = sa.select(claims.c.key).where(_keys)
_RELEASE = claims.delete().where(_keys)
_COMMITTED = sa.select(
    sa.select(sa.func.coalesce(sa.func.sum(spending.c.cost_usd), 0.0)).scalar_subquery(),
    sa.select(sa.func.coalesce(sa.func.sum(claims.c.worst_usd), 0.0)).scalar_subquery(),
)
_OWNED = sa.select(claims.c.key).join(owners, owners.c.owner == claims.c.owner)
_CLAIM, _STORE = claims.insert(), replies.insert()


def sign_of_life(ledger: Ledger, owner: str) -> Path:
    return ledger.folder / "locks" / f"{owner}.owner"


@contextmanager
def new_owner(ledger: Ledger, account: dict[str, str]) -> Iterator[str]:
    """A name to claim requests under. It counts as alive while this process holds its lock file."""
    owner = uuid.uuid4().hex
    try:
        with lock(sign_of_life(ledger, owner)):
            with ledger.exclusive() as db:
                db.execute(owners.insert().values(owner=owner, account=account))
            yield owner
    finally:
        with ledger.exclusive() as db:
            bury_dead(db, ledger)


def bury_dead(db: sa.Connection, ledger: Ledger) -> None:
    """Free the claims of senders that are gone. The provider may have billed those calls, so they are charged."""
    for owner, account in db.execute(sa.select(owners.c.owner, owners.c.account).where(owners.c.batch.is_(None))).all():
        if not is_held(sign_of_life(ledger, owner)):
            if lost := held_by(db, owner).values():
                charge(db, account, lost_calls=len(lost), cost_usd=sum(lost))
            forget(db, owner)
            sign_of_life(ledger, owner).unlink(missing_ok=True)


def held_by(db: sa.Connection, owner: str) -> dict[str, float]:
    """The worst-case cost of each of an owner's requests."""
    return {row.key: row.worst_usd for row in db.execute(claims.select().where(claims.c.owner == owner))}


def forget(db: sa.Connection, owner: str) -> None:
    db.execute(claims.delete().where(claims.c.owner == owner))
    db.execute(owners.delete().where(owners.c.owner == owner))


def taken(db: sa.Connection, keys: Sequence[str]) -> set[str]:
    return {
        key for start in range(0, len(keys), 5000) for key in db.scalars(_TAKEN, {"keys": keys[start : start + 5000]})
    }


def committed(db: sa.Connection) -> tuple[float, float]:
    """Dollars spent, and dollars that calls and batches in flight may still cost."""
    spent, reserved = db.execute(_COMMITTED).one()
    return spent, reserved


def claim(db: sa.Connection, owner: str, worst_usd: dict[str, float]) -> None:
    if worst_usd:
        db.execute(_CLAIM, [{"key": key, "owner": owner, "worst_usd": usd} for key, usd in worst_usd.items()])


def release(db: sa.Connection, keys: Sequence[str]) -> None:
    if keys:
        db.execute(_RELEASE, {"keys": keys})


def record(key: str, raw: bytes, body: Any, token_limit: int, rates: Rates, worst_usd: float) -> dict[str, Any]:
    """A reply as a row of the `replies` table. One without usage figures is charged at its worst case."""
    used = usage(body)
    return {
        "key": key,
        "token_limit": token_limit,
        "truncated": body["choices"][0].get("finish_reason") == "length",
        "body": raw,
        "input_tokens": used.input if used else 0,
        "output_tokens": used.output if used else 0,
        "cost_usd": rates.cost(used) if used else worst_usd,
    }


def store(db: sa.Connection, account: dict[str, str], answered: list[dict[str, Any]]) -> None:
    """Keep records and charge for them."""
    if answered:
        now = time.time()
        db.execute(_STORE, [row | {"created_at": now} for row in answered])
        totals = {name: sum(row[name] for row in answered) for name in ("input_tokens", "output_tokens", "cost_usd")}
        charge(db, account, calls=len(answered), **totals)


def batched(db: sa.Connection) -> Iterable[str]:
    """The requests that submitted batches hold."""
    return db.scalars(_OWNED.where(owners.c.batch.is_not(None)))


def live(db: sa.Connection) -> bool:
    """Whether a reservation will be freed by a process that is running now."""
    return db.scalar(_OWNED.where(owners.c.batch.is_(None)).limit(1)) is not None
