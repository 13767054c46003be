"""Every raw reply and every dollar, in SQL: SQLite in `state/`, or PostgreSQL for several machines."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import lock, write_text

FORMAT = 1
FILE = "ledger.sqlite"
MOVED = "ledger-moved.txt"
# The timeout frees the lock of a machine that vanished without closing its connection.
_LOCK = "SET LOCAL idle_in_transaction_session_timeout = '5min'; LOCK TABLE kgqa_format IN EXCLUSIVE MODE"
_tables = sa.MetaData()


def _table(name: str, primary: Sequence[str], **columns: Any) -> sa.Table:
    return sa.Table(name, _tables, *(sa.Column(n, kind, primary_key=n in primary) for n, kind in columns.items()))


ACCOUNT = ("asset", "relation", "prompt", "prompt_version", "model")
_account = dict.fromkeys(ACCOUNT, sa.Text)
_billed = {"input_tokens": sa.BigInteger, "output_tokens": sa.BigInteger, "cost_usd": sa.Double}

stamp = _table("kgqa_format", ["version"], version=sa.Integer)
replies = _table(
    "replies",
    ["key", "token_limit"],
    key=sa.Text,
    token_limit=sa.Integer,
    truncated=sa.Boolean,
    **_billed,
    created_at=sa.Double,
    body=sa.LargeBinary,
)
# `lost_calls` were sent but never answered (a crash, a timeout), and are charged at their worst case.
spending = _table("spending", ACCOUNT, **_account, calls=sa.BigInteger, lost_calls=sa.BigInteger, **_billed)
# A claim is a request in flight. Its owner is a live sender, or a batch.
claims = _table("claims", ["key"], key=sa.Text, owner=sa.Text, worst_usd=sa.Double)
owners = _table("owners", ["owner"], owner=sa.Text, account=sa.JSON, batch=sa.JSON(none_as_null=True))
endpoints = _table("endpoints", ["scope"], scope=sa.Text, pace=sa.JSON)

_wanted = replies.c.key.in_(sa.bindparam("keys", expanding=True))
_usable = ~replies.c.truncated | (replies.c.token_limit >= sa.bindparam("limit"))
_LOOKUP = (
    sa.select(replies.c.key, replies.c.body, replies.c.input_tokens, replies.c.output_tokens, replies.c.cost_usd)
    .where(_wanted, _usable)
    .order_by(replies.c.truncated.desc(), replies.c.created_at.desc())
)
_CHARGE = (
    spending.update()
    .where(*(spending.c[name] == sa.bindparam(f"of_{name}") for name in ACCOUNT))
    .values({c.name: c + sa.bindparam(f"more_{c.name}") for c in spending.c if c.name not in ACCOUNT})
)


class Ledger:
    def __init__(self, url: str | sa.URL, folder: Path) -> None:
        self.folder = folder
        self._turn = threading.Lock()
        self._sqlite = sa.make_url(url).get_backend_name() == "sqlite"
        options: dict[str, Any] = {"connect_args": {"timeout": 600}} if self._sqlite else {"pool_pre_ping": True}
        self.engine = sa.create_engine(url, max_overflow=-1, **options)
        if self._sqlite:
            sa.event.listen(self.engine, "connect", lambda raw, _: raw.execute("PRAGMA synchronous=NORMAL"))
        with lock(folder / "locks" / "ledger.lock"), self.engine.begin() as db:
            if self._sqlite:
                db.exec_driver_sql("PRAGMA journal_mode=WAL")
            stamp.create(db, checkfirst=True)
            version = db.scalar(sa.select(stamp.c.version))
            if version is None:
                _tables.create_all(db)
                db.execute(stamp.insert().values(version=FORMAT))
                if not self._sqlite and (folder / FILE).exists():
                    _copy(sa.create_engine(_local_url(folder)), db)
            elif version > FORMAT:
                raise KgqaError(f"The ledger has format {version}, from a later release. Upgrade kgqa-dagster.")
        if not self._sqlite and not (folder / MOVED).exists():
            write_text(folder / MOVED, "This project's replies and spending are in a PostgreSQL ledger.\n")

    @contextmanager
    def exclusive(self) -> Iterator[sa.Connection]:
        """A transaction that no other writer overlaps, in any process or on any machine."""
        with self._turn, self.engine.begin() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE" if self._sqlite else _LOCK)
            yield db

    def spending(self) -> list[dict[str, Any]]:
        with self.engine.connect() as db:
            return [dict(row) for row in db.execute(spending.select()).mappings()]


def _local_url(folder: Path) -> sa.URL:
    return sa.URL.create("sqlite", database=str(folder / FILE))


def _copy(source: sa.Engine, db: sa.Connection) -> None:
    """A project that moves to several machines keeps its replies, its spending and its open batches."""
    with source.connect() as old:
        for table in (replies, spending, claims, owners):
            for rows in old.execute(table.select()).mappings().partitions(2000):
                db.execute(table.insert(), [dict(row) for row in rows])
    source.dispose()


def lookup(db: sa.Connection, keys: Sequence[str], token_limit: int) -> dict[str, sa.Row[Any]]:
    """Stored replies by key. A truncated one counts only while the limit is no higher than it was."""
    chunks = (keys[start : start + 5000] for start in range(0, len(keys), 5000))
    return {row.key: row for chunk in chunks for row in db.execute(_LOOKUP, {"keys": chunk, "limit": token_limit})}


def charge(db: sa.Connection, account: dict[str, str], **amounts: float) -> None:
    """Add to an account's calls, tokens and dollars."""
    amounts = {column.name: 0 for column in spending.c if column.name not in ACCOUNT} | amounts
    values = {f"of_{k}": v for k, v in account.items()} | {f"more_{k}": v for k, v in amounts.items()}
    if not db.execute(_CHARGE, values).rowcount:
        db.execute(spending.insert(), account | amounts)


def _address(project: Project) -> str | sa.URL:
    if not (variable := project.ledger_url_env):
        if (project.state / MOVED).exists():
            raise KgqaError(
                "This project's ledger is in PostgreSQL. Put `ledger_url_env` back in kgqa.yaml, or delete "
                f"{project.state / MOVED} to go on without it and pay for its replies again."
            )
        return _local_url(project.state)
    if not (url := os.environ.get(variable, "")):
        raise KgqaError(f"Put the ledger's database URL in the environment variable {variable}.")
    if url.count("@") > 1:  # the driver would take the password's end for the host, and print it
        raise KgqaError(f"In {variable}, write an @ of the user name or password as %40.")
    return url


def open_ledger(project: Project) -> Ledger:
    url = _address(project)
    try:
        return _open(url, project.state)
    except ImportError as error:
        raise KgqaError(
            f"The ledger's URL needs the driver {error.name}. Install the `cluster` extra, and begin the URL with "
            "postgresql+psycopg2://"
        ) from None
    except (sa.exc.DBAPIError, sa.exc.ArgumentError, ValueError) as error:
        cause = getattr(error, "orig", "its URL is not valid")
        raise KgqaError(f"Cannot open the ledger ({project.ledger_url_env or url}): {cause}") from None


_open = cache(Ledger)
