"""Where a dataset came from, in terms that are safe to publish: no folders, addresses or keys."""

from collections import ChainMap
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.section import is_url
from kgqa_dagster.step import Row
from kgqa_dagster.store import Table

ROLES = {"writer": "wrote the questions", "critic": "graded the questions", "judge": "judged the open answers"}


def model_name(project: Project, name: str) -> str:
    """The model behind a name in kgqa.yaml."""
    model = project.models[name]
    return Path(model.local).name if model.local and model.local.endswith(".gguf") else str(model.local or model.model)


def provenance(project: Project, tables: Iterable[Table]) -> Row:
    literature = need(project.literature, "literature")
    parts = ChainMap(*(table.fingerprint for table in tables))  # the first table that used a prompt decides
    return {
        "graph": _file_name(need(project.graph, "graph").path),
        "literature": [*map(_file_name, literature.paths)] if literature.source == "files" else ["PubMed E-utilities"],
        "models": {role: model_name(project, project.models_in(role)[0]) for role in ROLES},
        "prompts": {name.removeprefix("prompt "): parts[name] for name in sorted(parts) if name.startswith("prompt ")},
    }


def double_roles(project: Project) -> dict[str, list[str]]:
    """What else each contestant did, under any name, for those that did anything else."""
    players = {role: model_name(project, project.models_in(role)[0]) for role in ROLES}
    deeds = {
        name: [deed for role, deed in ROLES.items() if players[role] == model_name(project, name)]
        for name in project.models_in("contestant")
    }
    return {name: done for name, done in deeds.items() if done}


def _file_name(location: str) -> str:
    return Path(urlsplit(location).path if is_url(location) else location).name
