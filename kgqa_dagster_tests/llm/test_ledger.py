import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.llm.caller import Ask, Caller
from kgqa_dagster.llm.ledger import MOVED, Ledger
from kgqa_dagster_tests.llm.calling import ECHO, ask, set_model


def test_the_key_of_a_request_never_changes(folder):
    """Users have paid for the replies under these keys."""
    assert digest("a", {"b": 1.0, "a": [None]}) == "a7fab61f081a98ea"
    set_model(folder, identity="lab", params={"temperature": 1})
    ask(folder, 1)
    with sqlite3.connect(folder.root / "state/ledger.sqlite") as db:
        assert db.execute("SELECT key FROM replies").fetchall() == [("6ef3a17abe13589cb4f0afe2c41f7593",)]


def test_overlapping_callers_share_requests(folder, server):
    server.latency = 0.05
    ask(folder, 1)
    rows = [{"text": f"row {i}"} for i in range(200)]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda name: Caller(folder.project, name).ask(ECHO, rows), "abc"))
    assert results[0] == results[1] == results[2]
    assert Counter(call.text for call in server.calls) == Counter(row["text"] for row in rows)


def test_another_draw_asks_again(folder, server):
    ask(folder, ["same", "same"])
    Caller(folder.project, "test").ask_all([Ask(ECHO, [{"text": "same"}], draw=draw) for draw in (0, 1)])
    assert len(server.calls) == 2


def test_a_ledger_from_a_later_release_is_refused(tmp_path):
    url = f"sqlite:///{tmp_path}/ledger.sqlite"
    with Ledger(url, tmp_path).exclusive() as db:
        db.exec_driver_sql("UPDATE kgqa_format SET version = 99")
    with pytest.raises(KgqaError, match="later release"):
        Ledger(url, tmp_path)


@pytest.mark.parametrize("url", ["postgresql://me:my@secret@127.0.0.1/db", "postgresql://me:my/@127.0.0.1:secret/db"])
def test_no_part_of_a_password_is_shown(folder, monkeypatch, url):
    monkeypatch.setenv("LEDGER", url)
    folder.configure(ledger_url_env="LEDGER")
    with pytest.raises(KgqaError, match="LEDGER") as raised:
        ask(folder, 1)
    assert "secret" not in str(raised.value)


def test_a_project_does_not_fall_back_to_the_ledger_that_it_left(folder, server):
    ask(folder, 1)
    (folder.project.state / MOVED).touch()
    with pytest.raises(KgqaError, match="ledger_url_env"):
        ask(folder, 2)
    assert len(server.calls) == 1
