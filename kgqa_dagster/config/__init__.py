"""A project: its folder and the settings in its kgqa.yaml."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import yaml
from pydantic import Field, ValidationError, model_validator

from kgqa_dagster.config.ablation import Ablation
from kgqa_dagster.config.augmentation import Augmentation
from kgqa_dagster.config.dataset import Benchmark, Dataset
from kgqa_dagster.config.gene_sets import GeneSets
from kgqa_dagster.config.models import Model, Roles, VariableName
from kgqa_dagster.config.section import Section
from kgqa_dagster.config.sources import Graph, Literature
from kgqa_dagster.errors import KgqaError

T = TypeVar("T")
MAX_BYTES = 100_000
PACKAGE = Path(__file__).parent.parent
STARTER = PACKAGE / "starter" if (PACKAGE / "starter").is_dir() else PACKAGE.parent
"""Where the prompts and the files of a new project are: in the wheel, or at the top of a checkout."""


class Project(Section):
    root: Path
    graph: Graph | None = None
    literature: Literature | None = None
    models: dict[str, Model] = Field(default_factory=dict)
    roles: Roles | None = None
    dataset: Dataset = Dataset()
    benchmark: Benchmark | None = None
    ablation: Ablation = Ablation()
    gene_sets: GeneSets | None = None
    augmentation: Augmentation | None = None
    budget_usd: float = Field(default=5, ge=0)
    ledger_url_env: VariableName | None = None

    @model_validator(mode="after")
    def _models_exist(self) -> Self:
        uses = [(f"roles.{role}", name) for role, name in self.roles or ()]
        uses += [("benchmark.models", name) for name in (self.benchmark.models if self.benchmark else ())]
        for place, name in uses:
            if name not in self.models:
                raise ValueError(f"{place} names `{name}`, which is not under `models`")
        return self

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def writer_is_embedded(self) -> bool:
        return bool(self.roles and self.models[self.roles.writer].local)

    def with_relations(self, relations: Sequence[str]) -> Self:
        graph = need(self.graph, "graph").model_copy(update={"relations": list(relations)})
        return self.model_copy(update={"graph": graph})

    def models_in(self, role: str) -> list[str]:
        """The names of the models that play a role: writer, critic, judge or contestant."""
        if role == "contestant":
            return sorted(set(need(self.benchmark, "benchmark").models))
        return [getattr(need(self.roles, "roles"), role)]


def need(section: T | None, name: str) -> T:
    if section is None:
        raise KgqaError(f"kgqa.yaml has no `{name}` section, which this command needs. See docs/config.md.")
    return section


def load_project(root: Path) -> Project:
    root = root.resolve()
    path = root / "kgqa.yaml"
    if not path.is_file():
        raise KgqaError(f"{path}: no such file. Pass --project DIR, or make a project with `kgqa init DIR`.")
    if path.stat().st_size > MAX_BYTES:
        raise KgqaError(f"{path} is larger than {MAX_BYTES:,} bytes.")
    try:
        loader = _Loader(path.read_bytes())
        tree = loader.get_single_node()
        settings = loader.construct_document(tree) if tree else {}
        if not isinstance(settings, dict) or "root" in settings:
            raise KgqaError(f"{path}: expected sections such as `graph:` and `models:`. See docs/config.md.")
        return Project.model_validate({**settings, "root": root}, context=root)
    except yaml.MarkedYAMLError as error:  # its own text would quote the line, which may hold a key
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise KgqaError(f"{path}, line {line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise KgqaError(f"{path} is not UTF-8 YAML of a sensible depth: {error}") from None
    except ValidationError as error:
        raise KgqaError("\n".join(_describe(path, tree, fault) for fault in error.errors())) from None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:  # YAML would silently keep the last one
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _describe(path: Path, node: yaml.Node | None, fault: Any) -> str:
    line = ""
    for name in fault["loc"]:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value == name:
                line, node = f", line {key.start_mark.line + 1}", value
    problem = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
    return ": ".join(filter(None, [f"{path}{line}", ".".join(map(str, fault["loc"])), problem]))
