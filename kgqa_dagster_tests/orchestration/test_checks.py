"""Asset checks."""

from dataclasses import replace

import dagster as dg
import polars as pl
import pytest

from kgqa_dagster.benchmark.guessing import GUESSES
from kgqa_dagster.orchestration import checks
from kgqa_dagster.orchestration.home import open_instance
from kgqa_dagster.orchestration.metadata import describe
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.steps import STEPS
from kgqa_dagster.store import DROPPED, Store

SOURCES = [{"pmid": "1", "title": "α-synuclein", "abstract": "It rose. It fell."}]
SENTENCE = {"pmid": "1", "start": 12, "end": 20, "text": "It rose."}
PAIR = {"qa_id": "q", "summary_id": "s", "sources": SOURCES, "evidence": [SENTENCE]}


def table(tmp_path, name, rows, dropped=(), **types):
    frame = pl.from_dicts(rows, schema=STEPS[name].schema | types)
    drops = pl.DataFrame([(one, "a reason", "") for one in dropped], schema=DROPPED, orient="row")
    return Store(tmp_path).write(name, "r", frame, drops)


def failed(name, output, inputs):
    return [one.check_name for one in checks.run_checks(STEPS[name], output, inputs, reused=False) if not one.passed]


@pytest.mark.parametrize(
    ("rows", "more", "broken"),
    [
        ([PAIR], {}, []),
        ([], {"dropped": ["s"]}, []),
        ([], {"dropped": ["other"]}, ["rows_accounted_for"]),
        ([PAIR, PAIR], {}, ["unique_ids"]),
        ([PAIR], {"question": pl.Int32}, ["schema"]),
        ([PAIR | {"evidence": []}], {}, ["verbatim_evidence"]),
        *(
            ([PAIR | {"evidence": [SENTENCE, SENTENCE | change]}], {}, ["verbatim_evidence"])
            for change in ({"text": "It fell."}, {"start": 13, "end": 21}, {"pmid": "2"}, {"end": 12, "text": ""})
        ),
    ],
)
def test_each_invariant_catches_its_fault(tmp_path, rows, more, broken):
    inputs = {"summary_grades": [table(tmp_path, "summary_grades", [{"summary_id": "s"}])]}
    assert failed("qa_pairs", table(tmp_path, "qa_pairs", rows, **more), inputs) == broken


def test_the_datasets_evidence_is_checked_against_its_input(tmp_path):
    inputs = {"grades": [table(tmp_path, "grades", [PAIR])]}
    altered = PAIR | {"evidence": [SENTENCE | {"text": "It fell."}]}
    assert failed("qa_dataset", table(tmp_path, "qa_dataset", [PAIR]), inputs) == []
    assert failed("qa_dataset", table(tmp_path, "qa_dataset", [altered]), inputs) == ["verbatim_evidence"]


def test_guessable_items_and_many_failures_warn_without_blocking(tmp_path):
    def warnings(hit_rate, failures):
        rows = [{"qa_id": str(i), GUESSES[0]: hit_rate} for i in range(100)]
        items = replace(table(tmp_path, "mcq_items", rows), stats={"requests": 100, "failures": failures})
        results = list(checks.run_checks(STEPS["mcq_items"], items, {}, reused=True))
        assert not checks.broken(STEPS["mcq_items"], items, results)
        return [one.check_name for one in results if not one.passed]

    assert warnings(0.3, 5) == []
    assert warnings(0.6, 6) == ["failure_rate", "guessing_baselines"]


def test_a_broken_invariant_stops_a_command_line_run_and_is_not_stored(folder, server, monkeypatch):
    call = Pipeline.call

    def lose_a_row(self, step, work, inputs):
        rows = call(self, step, work, inputs)
        return rows[1:] if step.name == "abstracts" else rows

    monkeypatch.setattr(Pipeline, "call", lose_a_row)
    output = folder.kgqa("run", "--select", "entities", exit_code=1).output
    assert "abstracts drug_protein failed its checks" in output
    assert "1 input ids vanished" in output
    assert not server.calls
    assert ("abstracts",) not in folder.sql("SHOW TABLES")
    kind = dg.DagsterEventType.ASSET_CHECK_EVALUATION
    with open_instance(folder.project) as instance:
        events = [
            entry.dagster_event for entry in instance.all_logs(instance.get_runs(limit=1)[0].run_id, of_type=kind)
        ]
    results = [event.event_specific_data for event in events]
    assert [(one.check_name, one.partition) for one in results if not one.passed] == [
        ("rows_accounted_for", "drug_protein")
    ]


def test_text_in_a_preview_or_prompt_cannot_leave_its_code_block(tmp_path):
    text = "a\n```\n![x](x.png)\r<b>"
    shown = describe(replace(table(tmp_path, "qa_pairs", [{"question": text}]), prompts={"write_qa": text}), [])
    for name in ("preview", "prompt write_qa"):
        assert "![x]" in shown[name].value
        assert all(line.startswith("    ") for line in shown[name].value.splitlines())
