"""What every part of kgqa.yaml has in common."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def _from_project(location: str, info: ValidationInfo) -> str:
    return location if is_url(location) or not info.context else str(info.context / Path(location).expanduser())


def _not_url(location: str) -> str:
    if is_url(location):
        raise ValueError("download this file, and give its path")
    return location


def _plain_url(url: str) -> str:
    if not is_url(url) or urlsplit(url).username or urlsplit(url).query:
        raise ValueError("give an http(s) address without a key in it, such as http://127.0.0.1:8000/v1")
    return url.rstrip("/")


Location = Annotated[str, AfterValidator(_from_project)]
"""A URL, or a path that is made absolute from the project's folder."""
LocalFile = Annotated[Location, AfterValidator(_not_url)]
BaseUrl = Annotated[str, AfterValidator(_plain_url)]
