"""What every part of kgqa.yaml has in common."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def _from_project(location: str, info: ValidationInfo) -> str:
    return location if is_url(location) or not info.context else str(info.context / Path(location).expanduser())


Location = Annotated[str, AfterValidator(_from_project)]
"""A URL, or a path that is made absolute from the project's folder."""
