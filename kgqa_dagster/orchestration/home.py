"""The Dagster home of a project, which `kgqa run`, `kgqa ui` and `kgqa worker` share."""

import shutil
from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from kgqa_dagster.config import STARTER, Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import lock, write_text


def dagster_home(project: Project) -> Path:
    return project.state / "dagster"


def environment(project: Project) -> dict[str, str]:
    """The variables by which Dagster's processes find the project and its history."""
    return {"DAGSTER_HOME": str(dagster_home(project)), "KGQA_PROJECT": str(project.root)}


def open_instance(project: Project) -> dg.DagsterInstance:
    """Set the home up with the project's dagster.yaml, on top of the one that a new project gets."""
    home, own = dagster_home(project), project.root / "dagster.yaml"
    settings = _read(STARTER / "dagster.yaml") | (_read(own) if own.exists() else {})
    if not settings.keys() & {"storage", "event_log_storage"}:
        pooled = {"module": "kgqa_dagster.orchestration.event_log", "class": "PooledEventLog"}
        settings["event_log_storage"] = pooled | {"config": {"base_dir": str(home / "history")}}
    with lock(project.state / "locks" / "dagster.lock"):
        unfinished = home / "being-made"
        if unfinished.exists():  # Dagster cannot open databases whose making was cut short
            shutil.rmtree(home)
        if not home.exists():
            write_text(unfinished, "")
        write_text(home / "dagster.yaml", yaml.safe_dump(settings))
        try:
            instance = dg.DagsterInstance.from_config(str(home))
        except dg.DagsterError as error:
            raise KgqaError(f"{own}: {error}") from None
        unfinished.unlink(missing_ok=True)
    return instance


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes()) or {})
    except (yaml.YAMLError, TypeError, ValueError) as error:  # the full text would quote a line, perhaps a password
        raise KgqaError(f"{path} is not a YAML mapping: {getattr(error, 'problem', error)}") from None
