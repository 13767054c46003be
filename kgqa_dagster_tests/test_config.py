import pytest
from click.testing import CliRunner

from kgqa_dagster.cli import main
from kgqa_dagster.config import load_project
from kgqa_dagster.errors import KgqaError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("graph:\n  path: a\n  relations: [b]\n  typo: 1", "line 4: graph.typo: unknown key"),
        ("budget_usd: 1\nbudget_usd: 2", "line 2: `budget_usd` is given twice"),
        ("budget_usd: .inf", "line 1: budget_usd"),
        ("graph: [\n", "line 2"),
        ("roles: {writer: a, critic: a, judge: a}", "roles.writer names `a`"),
        ("models:\n  a: {model: m, api_key_env: sk-secret}", "not the key itself"),
        ("models:\n  a: {model: m, api_key: sk-secret}", "models.a.api_key: unknown key"),
        ("models:\n  a: {model: m, params: {max_tokens: 9}}", "cannot set max_tokens"),
        ("a: &a [1]\nb: [*a, *a]", "line 1: a: unknown key"),
        ("[" * 5000, "depth"),
    ],
)
def test_a_fault_in_the_config_is_named_with_its_place(tmp_path, text, message):
    (tmp_path / "kgqa.yaml").write_text(text)
    with pytest.raises(KgqaError, match=message) as raised:
        load_project(tmp_path)
    assert "kgqa.yaml" in str(raised.value)
    assert "sk-secret" not in str(raised.value)


def test_nothing_falls_back_to_the_sample(tmp_path):
    run = ["run", "--project", str(tmp_path)]
    assert "kgqa init" in CliRunner().invoke(main, run).output
    (tmp_path / "kgqa.yaml").write_text("budget_usd: 1")
    assert "no `graph` section" in CliRunner().invoke(main, run).output


@pytest.mark.parametrize("flags", [[], ["--sample"]])
def test_init_writes_a_project_that_loads_and_overwrites_nothing(tmp_path, flags):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/classify.md").write_text("Mine.")
    assert CliRunner().invoke(main, ["init", str(tmp_path), *flags]).exit_code == 0
    assert (tmp_path / "prompts/classify.md").read_text() == "Mine."
    assert (tmp_path / "prompts/write_qa.md").exists()
    assert load_project(tmp_path).graph.relations
