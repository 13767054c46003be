"""Tables and their catalog under readers, writers, moves, a full disk and cleaning."""

import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import polars as pl
import pytest

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.store import DROPPED, Parts, Store, catalog
from kgqa_dagster.store.clean import clean
from kgqa_dagster.store.locks import in_use

ANALYST = """
import sys, duckdb
with duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "reads") as db:
    print(flush=True)
    print(db.sql(sys.stdin.read()) and db.sql("FROM numbers").fetchall())
"""


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "it's [a] project*" / "data")


def put(store, numbers, partition="a", dropped=()):
    drops = pl.DataFrame([(name, "odd", "") for name in dropped], schema=DROPPED, orient="row")
    table = store.write("numbers", partition, pl.DataFrame({"n": numbers}, schema={"n": pl.Int64}), drops)
    store.point_at(table)
    publish(store)
    return table


def publish(store):
    catalog.publish(store, lambda: store.stored("numbers"), keep=store.root.parent / "state")


def query(store, sql="FROM numbers ORDER BY ALL"):
    with duckdb.connect(store.root / "kgqa.duckdb", read_only=True) as db:
        return db.sql(sql).fetchall()


def analyst(store, mode):
    (store.root / "kgqa.duckdb").chmod(0o644)
    command = [sys.executable, "-c", ANALYST, str(store.root / "kgqa.duckdb"), mode]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    process.stdout.readline()
    return process


def set_aside(store):
    [path] = store.root.parent.glob("state/kgqa-edited-*.duckdb")
    with duckdb.connect(path, read_only=True) as db:
        return db.sql("FROM mine").fetchall()


def test_partitions_with_the_same_content_are_each_shown(store):
    for partition in ("off-label use", "it's", "../x"):
        put(store, [1], partition, dropped=["7"])
    put(store, [], "empty")
    assert query(store) == [(1,)] * 3
    assert query(store, "SELECT relation, id FROM dropped ORDER BY 1") == [
        ("../x", "7"),
        ("it's", "7"),
        ("off-label use", "7"),
    ]


def test_parts_are_shown_less_the_rows_left_out(store):
    files = [put(store, numbers).paths[0] for numbers in ([1, 2], [3])]
    store.point_at(store.write("numbers", "a", Parts(files, pl.DataFrame({"n": [2]})), pl.DataFrame(schema=DROPPED)))
    publish(store)
    assert query(store) == [(1,), (3,)]


def test_a_moved_folder_can_be_queried_at_once_and_attached_after_the_next_command(store, tmp_path):
    put(store, [1], dropped=["7"])
    moved = Store(store.root.parent.rename(tmp_path / "moved [1]") / "data")
    assert query(moved) == [(1,)]
    assert query(moved, "SELECT id FROM dropped") == [("7",)]
    publish(moved)
    with duckdb.connect() as db:
        db.execute(f"ATTACH '{moved.root}/kgqa.duckdb' AS kgqa (READ_ONLY)")
        assert db.sql("FROM kgqa.numbers").fetchall() == [(1,)]


def test_an_open_reader_blocks_nothing_and_keeps_its_version_through_cleaning(store):
    put(store, [1])
    process = analyst(store, "reads")
    put(store, [2])
    clean(store, lambda _: True, 3600)
    assert query(store) == [(2,)]
    assert process.communicate("SELECT 1")[0].strip() == "[(1,)]"


def test_what_a_user_created_in_the_catalog_is_kept(store):
    put(store, [1])
    analyst(store, "writes").communicate("CREATE TABLE mine AS SELECT 42")
    put(store, [2])
    assert (query(store), set_aside(store)) == ([(2,)], [(42,)])


def test_what_a_user_creates_after_the_catalog_was_replaced_under_them_is_kept(store):
    put(store, [1])
    process = analyst(store, "writes")
    put(store, [2])
    assert query(store) == [(2,)]
    process.communicate("CREATE TABLE mine AS SELECT 42")
    assert (query(store), set_aside(store)) == ([(2,)], [(42,)])


def test_writers_and_cleaning_side_by_side_lose_nothing(store):
    def write(partition):
        for n in range(4):
            with in_use(store.use_mark("numbers")):
                put(store, [partition * 10 + n], str(partition))
            clean(store, lambda _: True, 0)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, range(3)))
    assert query(store) == [(3,), (13,), (23,)]


@pytest.mark.parametrize("rows", [100_000, 1], ids=["for the table", "for the catalog"])
def test_no_room_leaves_the_last_good_table(store, rows):
    put(store, [-1])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(KgqaError, match=r"last good table|earlier tables"):
            put(store, range(rows))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert query(store) == [(-1,)]
    assert not list(store.root.rglob("draft-*"))


def test_cleaning_frees_only_what_is_old_unnamed_and_not_in_use(store):
    old, gone, new = put(store, [1]), put(store, [5], "gone"), put(store, [2])
    assert not clean(store, lambda _: True, 3600).freed
    with in_use(store.use_mark("numbers")):
        assert clean(store, lambda _: True, 0).busy == ["numbers"]
    assert old.read().height == 1

    clean(store, lambda table: table.partition != "gone", 0)
    assert [table.paths[0].exists() for table in (old, gone, new)] == [False, True, True]  # the catalog names `gone`
    publish(store)
    clean(store, lambda _: True, 0)
    assert not gone.paths[0].exists()
    assert query(store) == [(2,)]
