"""Imports point down the list in docs/architecture.md."""

import ast

from kgqa_dagster.config import PACKAGE

LAYERS = [
    {"cli"},
    {"definitions"},
    {"orchestration"},
    {"publish"},
    {"benchmark", "gene_sets", "mediator"},
    {"stages"},
    {"literature"},
    {"graph"},
    {"step"},
    {"llm"},
    {"store"},
    {"download", "tables"},
    {"config"},
    {"files"},
    {"errors", "ids"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imports():
    """(file, its part of the package, the dotted name that it imports) for every import, also those in functions."""
    for path in PACKAGE.glob("**/*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                parent = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path, part, (parent + alias.name).split(".")) for alias in node.names)


def test_imports_point_down():
    ours = [(path, part, name[1]) for path, part, name in imports() if name[0] == PACKAGE.name]
    assert ours
    assert [(path, used) for path, part, used in ours if used != part and DEPTH[used] <= DEPTH[part]] == []


def test_only_the_top_layers_import_dagster():
    users = {part for _, part, name in imports() if name[0].startswith("dagster")}
    assert {"orchestration"} <= users <= {"cli", "definitions", "orchestration"}
