import json
import sys
from collections import Counter
from xml.etree import ElementTree

import orjson
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from kgqa_dagster.cli import main
from kgqa_dagster.config.augmentation import Querying
from kgqa_dagster.mediator.policies import make_policy
from kgqa_dagster.mediator.policies.base import Outcome
from kgqa_dagster.mediator.simulation import Run, Simulation, summary
from kgqa_dagster.mediator.sources import TableSource
from kgqa_dagster.mediator.terms import Record, Records
from kgqa_dagster_tests.mediator.tables import EXTERNAL, LOCAL, drug, write, write_tables
from kgqa_dagster_tests.projects import word

POLICIES = ["lookahead", "idf", "linucb", "hybrid"]


@pytest.fixture
def simulation(tmp_path):
    return Simulation.from_files(*write_tables(tmp_path))


def evaluate(*words, exit_code=0):
    result = CliRunner().invoke(main, ["augment", "evaluate", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def test_learning_policies_find_the_column_that_static_idf_misses(tmp_path):
    options = (*write_tables(tmp_path), "--json", "--interactions", 150, "--seeds", 1, "--terms", 2)
    found = {policy: json.loads(evaluate(*options, "--policy", policy)) for policy in POLICIES}
    assert found.pop("idf")["mrr_held_out"] < 0.2
    assert all(one["mrr"] > 0.7 and one["mrr_held_out"] > 0.7 for one in found.values()), found
    assert json.loads(evaluate(*options))["mrr_held_out"] == found["lookahead"]["mrr_held_out"] == 1


def test_the_plot_has_a_point_for_each_window(tmp_path):
    evaluate(*write_tables(tmp_path), "--interactions", 50, "--draws", "zipf", "--plot", tmp_path / "curve.svg")
    line = ElementTree.parse(tmp_path / "curve.svg").find("{*}polyline")
    assert len(line.get("points").split()) == 46


def test_held_out_rows_are_never_learned_from(simulation, monkeypatch):
    taught = set()
    monkeypatch.setattr("kgqa_dagster.mediator.policies.LinUcb.learn", lambda _, row, __: taught.add(row.id))
    run = simulation.run(Querying(policy="linucb"), seed=1, interactions=400)
    training, held_out = simulation.split(1)
    assert len(held_out) == len(run.held_out) == 12
    assert taught == {row.id for row in training} == set(simulation.matches) - {row.id for row in held_out}


@pytest.mark.parametrize(("zipf", "share"), [(False, 1 / 48), (True, 1 / sum(1 / n for n in range(1, 49)))])
def test_zipf_draws_favour_the_first_rows(simulation, monkeypatch, zipf, share):
    drawn = Counter()
    monkeypatch.setattr("kgqa_dagster.mediator.policies.StaticIdf.learn", lambda _, row, __: drawn.update([row.id]))
    simulation.run(Querying(policy="idf"), seed=0, interactions=1000, zipf=zipf)
    assert drawn[simulation.split(0)[0][0].id] / 1000 == pytest.approx(share, abs=0.03)


def test_the_language_model_policy_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "kgqa_dagster.mediator.policies.language_model", raising=False)
    assert "pip install '.[encoder]'" in evaluate(*write_tables(tmp_path), "--policy", "lm", exit_code=1)


def test_the_summary_reads_the_last_500_interactions():
    found = summary([Run([0] * 150 + [0.5] * 100 + [0] * 1250 + [1, 0.5] * 250, [1, 0], seconds=4)])
    assert (found["mrr"], found["mrr_held_out"], found["mrr_at_250"]) == (0.75, 0.5, 0.5)


def test_ids_are_neither_indexed_nor_sent(simulation):
    assert simulation.source.search(["E3"]) == []
    assert [hit.id for hit in simulation.source.search([drug(3)[-1].upper()])] == ["E3"]
    assert "L3" not in make_policy(Querying(policy="idf", terms=32), simulation.table).choose(simulation.table.rows[3])


def test_a_term_is_rewarded_only_if_the_match_has_it():
    hits = [Record("a", ("red fox",)), Record("b", ("grey wolves",))]
    assert Outcome(["Fox", "grey"], hits, {"b"}).rewards() == {"fox": 0, "grey": 0.5}
    assert Outcome(["Fox", "grey"], hits, set()).rewards() == {"fox": 0, "grey": 0}


def test_hybrid_gives_a_failing_row_its_own_model_once_progress_stalls(simulation):
    policy = make_policy(Querying(policy="hybrid"), simulation.table)
    row = simulation.table.rows[0]
    for _ in range(100):
        assert not policy.apart
        policy.learn(row, Outcome(policy.choose(row), [], set()))
    assert policy.apart == {row.key}
    assert policy.shared == pytest.approx(0)


@pytest.mark.parametrize("name", POLICIES)
def test_a_restored_policy_goes_on_as_the_original_does(simulation, name):
    first, second = (make_policy(Querying(policy=name), simulation.table) for _ in range(2))
    for row in simulation.table.rows[:30] * 4:
        first.learn(row, simulation.search(first, row, explore=True))
    second.restore(orjson.loads(orjson.dumps(first.state(), default=lambda array: array.tolist())))
    for row in simulation.table.rows:
        outcome = simulation.search(first, row, explore=True)
        assert second.choose(row) == outcome.words
        first.learn(row, outcome)
        second.learn(row, outcome)


def test_the_default_repeats_a_query_that_worked_and_changes_one_that_did_not(simulation):
    policy, row = make_policy(Querying(terms=2), simulation.table), simulation.table.rows[0]
    failed = policy.choose(row)
    policy.learn(row, Outcome(failed, [], set()))
    assert set(policy.choose(row)) != set(failed)
    worked = [drug(0)[-1]]
    policy.learn(row, Outcome(worked, simulation.source.search(worked), {"E0"}))
    assert policy.choose(row) == worked


def test_one_wordy_match_does_not_turn_the_default_away_from_names():
    notes = [" ".join(word(5000 + (7 * i + n) % 300) for n in range(60)) for i in range(40)]
    table = Records(("name", "notes"), [Record(str(i), (f"{word(i)}mab", notes[i])) for i in range(40)])
    policy, name = make_policy(Querying(), table), table.rows[0].cells[0]
    match = Record("match", (name, " ".join(notes[0].split()[45:])))
    policy.learn(table.rows[0], Outcome([name], [match], {"match"}))
    assert all(row.cells[0] in policy.choose(row, explore=False) for row in table.rows[3:])  # 1 and 2 resemble 0


cells = st.lists(st.sampled_from(["", "the", "fox", "Foxes", "Ünï", "7", "a-1", '"OR(', "漢字", "|", "x" * 200]))
tables = st.lists(st.tuples(cells.map(" ".join), st.text(max_size=8)), min_size=1, max_size=5)


@settings(max_examples=30)
@given(tables, tables, st.sampled_from(POLICIES), st.integers(1, 5))
def test_any_text_gives_a_query_of_the_rows_own_words(rows, records, name, length):
    table, external = (
        Records(("a", "b"), [Record(str(i), row) for i, row in enumerate(one)]) for one in (rows, records + rows[:1])
    )
    policy, source = make_policy(Querying(policy=name, terms=length), table), TableSource(external)
    for row in table.rows * 3:
        words = policy.choose(row)
        assert len(set(words)) == len(words) <= length
        assert bool(words) == bool(row.occurrences())
        assert all(word in row.text for word in words)
        policy.learn(row, Outcome(words, source.search(words), {row.id}))


@pytest.mark.parametrize(
    ("name", "header", "rows", "message"),
    [
        ("local", ["key", *LOCAL[1:]], [drug(0)], "has no column `id`. It has: key, brand"),
        ("local", LOCAL, [drug(0), ["L0", *drug(1)[1:]]], "different rows have the id `L0`"),
        ("local", LOCAL, [drug(0), ["", *drug(1)[1:]]], "row 2 under the header has no `id`"),
        ("external", EXTERNAL, [], "has no text to search with"),
        ("matches", ["local_id", "external_id"], [["E1", "L1"]], "no line has a `local_id` from the table"),
        ("matches", ["local_id", "external_id"], [["L1", "E1"]], "needs at least 5"),
    ],
)
def test_unusable_tables_are_refused_with_the_cause(tmp_path, name, header, rows, message):
    paths = write_tables(tmp_path)
    write(tmp_path / f"{name}.csv", header, rows)
    assert message in evaluate(*paths, exit_code=1)
