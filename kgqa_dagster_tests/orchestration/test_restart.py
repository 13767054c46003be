"""A real deployment, killed in the middle of a backfill."""

import pytest

from kgqa_dagster_tests.deployment import Deployment, reader, tables, wait_for
from kgqa_dagster_tests.projects import Folder

pytestmark = pytest.mark.full
RELATIONS = ["drug_protein", "off-label use"]


def test_a_restart_finishes_the_backfill_with_the_tables_of_a_serial_run(tmp_path, server):
    serial, killed = (Folder(tmp_path / name, server.url, 2, RELATIONS) for name in ("serial", "killed"))
    for relation in RELATIONS:
        serial.kgqa("run", "--select", "qa_dataset", "--relation", relation)
    needed = server.counts().total()
    killed.kgqa("run", "--select", "abstracts")
    server.latency = 1
    with reader(killed) as reading, Deployment(killed) as ui:
        before = ui.count("SUCCESS")
        ui.backfill(RELATIONS, job="dataset")
        wait_for(lambda: len(server.calls) > needed / 4)
        ui.restart()
        server.latency = 0
        wait_for(lambda: ui.count("SUCCESS") == before + len(RELATIONS), 300, pause=1)
        assert ui.count("FAILURE")
        assert not ui.count("STARTED")
    assert tables(killed) == tables(serial)
    assert reading["reads"] and not reading["errors"]
    assert len(server.calls) - needed <= killed.sql("SELECT sum(lost_calls) FROM spending")[0][0] <= 4
