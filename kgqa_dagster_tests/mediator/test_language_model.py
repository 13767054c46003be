import orjson
import pytest

from kgqa_dagster.config.augmentation import Encoder, Querying
from kgqa_dagster.mediator.policies import make_policy
from kgqa_dagster.mediator.simulation import Simulation
from kgqa_dagster_tests.mediator.tables import LOCAL, drug, read, write, write_tables

pytestmark = pytest.mark.full


@pytest.fixture
def simulation(tmp_path):
    pytest.importorskip("transformers")
    pytest.importorskip("torch").set_num_threads(1)
    return Simulation.from_files(*write_tables(tmp_path, rows=20))


def policy_with(simulation, **switches):
    return make_policy(Querying(policy="lm", terms=8, encoder=Encoder(batch=2, **switches)), simulation.table)


@pytest.mark.parametrize(("prefix", "attributes"), [(True, True), (True, False), (False, True)])
def test_prefix_and_attribute_vectors_train_while_the_encoder_stays_frozen(simulation, prefix, attributes):
    policy = policy_with(simulation, prefix_tuning=prefix, attribute_encoding=attributes)
    encoder, trained = ({k: v.clone() for k, v in m.state_dict().items()} for m in (policy.encoder, policy.trained))
    for row in simulation.table.rows[:3]:
        policy.learn(row, simulation.search(policy, row, explore=True))

    assert all(values.equal(encoder[name]) for name, values in policy.encoder.state_dict().items())
    assert all(weights.grad is None for weights in policy.encoder.parameters())
    assert (policy.prefix != trained["prefix"]).any(dim=1).tolist() == [True] * 5 * prefix
    assert (policy.attributes != trained["attributes"]).any(dim=1).tolist() == [attributes] * 3
    assert not policy.head[0].weight.equal(trained["head.0.weight"])


def test_it_learns_which_term_finds_the_record_and_can_be_restored(simulation):
    policy, restored = policy_with(simulation), policy_with(simulation)
    for row in simulation.table.rows[:15] * 4:
        policy.learn(row, simulation.search(policy, row, explore=True))
    restored.restore(orjson.loads(orjson.dumps(policy.state(), default=lambda array: array.tolist())))
    for row in simulation.table.rows[15:]:
        assert policy.choose(row, explore=False)[0] == row.cells[-1]
        assert restored.choose(row, explore=False) == policy.choose(row, explore=False)


def test_a_tuned_policy_is_saved_and_reads_rows_of_any_length(simulation, folder):
    write_tables(folder.root, rows=6)
    rows = [*map(drug, range(4)), ["L4", "", "long " * 2000, drug(4)[-1]], ["L5", "", "", ""]]
    write(folder.root / "local.csv", LOCAL, rows)
    encoder = {"prefix_tuning": True, "attribute_encoding": True, "max_tokens": 16, "batch": 2}
    files = {"table": "local.csv", "records": "external.csv", "matches": "matches.csv"}
    folder.configure(augmentation={"sources": {"drugs": files | {"policy": "lm", "terms": 8, "encoder": encoder}}})
    for _ in range(2):
        folder.kgqa("augment", "run")
        found = read(folder.root / "data/augmented/drugs.csv")
        assert [row["match_id"] for row in found] == ["E0", "E1", "E2", "E3", "E4", ""]
    (saved,) = (folder.root / "state/mediator/drugs").glob("lm-*.json")
    assert len(orjson.loads(saved.read_bytes())["state"]["weights"]["prefix"]) == 5
