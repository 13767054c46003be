"""Prompt templates, and the tasks that pair each with its reply type."""

import re
import traceback
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from pydantic import BaseModel, ConfigDict

from kgqa_dagster.config import STARTER, Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest

MAX_BYTES = 100_000
_JINJA = SandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_JINJA.globals.clear()


class Reply(BaseModel):
    """Base of reply types. Give fields no defaults: strict schemas require them all."""

    model_config = ConfigDict(str_strip_whitespace=True)


R = TypeVar("R", bound=Reply)


@dataclass(frozen=True, eq=False)
class Task(Generic[R]):
    """One kind of call. `example` holds every variable that the template is given, for checking it."""

    name: str
    reply: type[R]
    role: str
    example: dict[str, Any]

    @cached_property
    def schema(self) -> dict[str, Any]:
        return _strict(self.reply.model_json_schema())


def _strict(node: Any) -> Any:
    """Close every object, and leave out titles and docstrings, which cost tokens and would change ledger keys."""
    if isinstance(node, list):
        return [_strict(item) for item in node]
    if not isinstance(node, dict):
        return node
    kept = {k: _strict(v) for k, v in node.items() if not (k in ("title", "description") and isinstance(v, str))}
    return kept | {"additionalProperties": False} if node.get("type") == "object" else kept


@dataclass(frozen=True)
class Prompt:
    path: Path
    text: str

    @property
    def version(self) -> str:
        return digest(self.text, length=8)

    @cached_property
    def _template(self) -> jinja2.Template:
        return _JINJA.from_string(self.text)

    def render(self, variables: dict[str, Any]) -> str:
        try:
            return self._template.render(variables).strip()
        except Exception as error:
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == "<template>"]
            line = getattr(error, "lineno", None) or (lines[-1] if lines else 1)
            raise self._fault(line, str(error), variables) from None

    def check(self, example: dict[str, Any]) -> None:
        """Fail on a fault in any branch of the template, not only those that the example takes."""
        if not self.render(example):
            raise self._fault(1, "the prompt is empty", example)
        names = list(_JINJA.parse(self.text).find_all(jinja2.nodes.Name))
        known = {"loop", *example, *(name.name for name in names if name.ctx != "load")}
        for name in names:
            if name.name not in known:
                raise self._fault(name.lineno, f"'{name.name}' is undefined", example)

    def _fault(self, line: int | None, problem: str, variables: dict[str, Any]) -> KgqaError:
        return KgqaError(f"{self.path}, line {line}: {problem}. This prompt can use: {', '.join(variables)}.")


def load_prompt(project: Project, task: Task[Any]) -> Prompt:
    """The project's prompt for a task, or else the package's. Line ends and trailing blanks do not count."""
    path = project.root / "prompts" / f"{task.name}.md"
    if not path.is_file():
        path = STARTER / "prompts" / path.name
    if path.stat().st_size > MAX_BYTES:
        raise KgqaError(f"{path} is larger than {MAX_BYTES:,} bytes.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise KgqaError(f"{path} is not UTF-8 text. Save it as UTF-8 and run again.") from None
    prompt = Prompt(path, re.sub(r"(?<![ \t])[ \t]+$", "", text, flags=re.MULTILINE).rstrip())
    prompt.check(task.example)
    return prompt
