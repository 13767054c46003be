import json
import shutil

import pytest

from kgqa_dagster_tests.model_server import ModelServer
from kgqa_dagster_tests.projects import Folder

RELATIONS = ("drug_protein", "indication")
OPENING = "𝛼 🧬 <script>document.title='hacked'</script><img src=x onerror=alert(1)> was measured.\n"


def respond(call):
    """The critic refuses one pair in each relation, and the writer starts one question like a formula."""
    if call.name == "grade_qa" and ("KGQ0X" in call.text or "KGQ100000X" in call.text):
        return call.completion(grade="poor")
    if call.name == "write_qa" and "KGQ1X" in call.text:
        return call.completion(question="=SUM(<b>A</b>) " + call.reply()["question"])
    if call.name == "summarize_many":
        return call.completion(summary="They <i>disagree</i>.", conflict=True)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A project after `kgqa run`: ten edges, markup in every abstract, a conflict, and two contestants."""
    with ModelServer() as server:
        server.respond = respond
        folder = Folder(tmp_path_factory.mktemp("finished"), server.url, edges=5, relations=RELATIONS)
        path = folder.root / "abstracts.jsonl"
        articles = [json.loads(line) for line in path.read_text().splitlines()]
        articles.append(articles[0] | {"pmid": "77", "abstract": articles[0]["abstract"].replace("High", "Low")})
        path.write_text("".join(json.dumps(one | {"abstract": OPENING + one["abstract"]}) + "\n" for one in articles))
        folder.configure(
            models={"rival": {"model": "rival<b>", "base_url": server.url, "price": 0}},
            benchmark={"models": ["main", "rival"]},
        )
        folder.kgqa("run")
        yield folder


@pytest.fixture
def done(finished, tmp_path):
    """A copy of it to change."""
    folder = Folder(tmp_path / "project", "http://127.0.0.1")
    folder.settings = finished.settings
    shutil.copytree(finished.root, folder.root, dirs_exist_ok=True)
    return folder
