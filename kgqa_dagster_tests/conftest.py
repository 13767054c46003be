import pytest
from hypothesis import settings

from kgqa_dagster_tests.model_server import ModelServer
from kgqa_dagster_tests.projects import Folder

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def folder(tmp_path, server):
    """A project with four edges in one relation, on the fake model server."""
    return Folder(tmp_path / "project", server.url)
