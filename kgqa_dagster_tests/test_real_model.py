"""A real, small model on the embedded server. Its weights are downloaded on first use."""

import shutil
import time

from kgqa_dagster.files import cache_folder, is_held
from kgqa_dagster.llm import weights
from kgqa_dagster_tests.projects import Folder


def test_the_embedded_model_classifies_stops_by_itself_and_is_not_loaded_for_stored_replies(tmp_path, monkeypatch):
    model = weights.gguf_file("HuggingFaceTB/SmolLM2-135M-Instruct")
    for name in ("HOME", "XDG_CACHE_HOME"):  # a server that no other run shares
        monkeypatch.setenv(name, str(tmp_path))
    servers = cache_folder("servers")
    folder = Folder(tmp_path / "project", url=None, edges=2)
    folder.settings["models"] = {}
    folder.configure(models={"main": {"local": str(model)}})

    assert folder.start("run", "--select", "classified_abstracts").wait(timeout=280) == 0
    assert folder.sql("SELECT count(biomarker_class) FROM classified_abstracts") == [(2,)]
    [running] = servers.glob("*/running.lock")
    deadline = time.monotonic() + 20
    while is_held(running):
        assert time.monotonic() < deadline, "the server is still running"
        time.sleep(0.1)

    shutil.rmtree(servers)
    shutil.rmtree(folder.root / "data")
    folder.kgqa("run", "--select", "classified_abstracts")
    assert folder.sql("SELECT count(biomarker_class) FROM classified_abstracts") == [(2,)]
    assert not list(servers.glob("*"))
