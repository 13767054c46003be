"""The Dagster home of a project, which `kgqa run` and `kgqa ui` share."""

from pathlib import Path

from kgqa_dagster.config import STARTER, Project
from kgqa_dagster.files import write_text


def dagster_home(project: Project) -> Path:
    """A folder under `state/` for Dagster's history, set up with the project's dagster.yaml."""
    home, settings = project.state / "dagster", project.root / "dagster.yaml"
    text = (settings if settings.exists() else STARTER / "dagster.yaml").read_text(encoding="utf-8")
    write_text(home / "dagster.yaml", text)
    return home
