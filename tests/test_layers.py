"""Imports point one way, and each outside package is used by the layer that it is for."""

import ast
from pathlib import Path

import pytest

import willraise

ROOT = Path(willraise.__file__).parent
LAYERS = [
    {"sources"},
    {"engine"},
    {"catalog", "fixes", "launch", "models"},
    {"analysis"},
    {"cli", "lsp"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}
ONLY_IN = {"pygls": "lsp", "lsprotocol": "lsp", "libcst": "fixes", "rich": "cli"}


def nodes_of(layer):
    for path in sorted((ROOT / layer).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            yield path.relative_to(ROOT), node


def imports_of(layer):
    for path, node in nodes_of(layer):
        if isinstance(node, ast.Import):
            yield from ((path, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ((path, [*node.module.split("."), alias.name]) for alias in node.names)


@pytest.mark.parametrize("layer", sorted(RANK))
def test_no_layer_imports_a_higher_one(layer):
    upward = [
        (path, ".".join(parts))
        for path, parts in imports_of(layer)
        if parts[0] == "willraise" and len(parts) > 1 and RANK.get(parts[1], -1) > RANK[layer]
    ]
    assert upward == []


@pytest.mark.parametrize("layer", sorted(RANK))
def test_outside_packages_stay_in_their_layer(layer):
    strays = [
        (p, parts[0]) for p, parts in imports_of(layer) if ONLY_IN.get(parts[0], layer) != layer
    ]
    assert strays == []


@pytest.mark.parametrize("layer", sorted(set(RANK) - {"cli"}))
def test_only_the_command_line_prints(layer):
    calls = (item for item in nodes_of(layer) if isinstance(item[1], ast.Call))
    assert [path for path, call in calls if getattr(call.func, "id", "") == "print"] == []


def test_the_engine_names_no_library():
    names = ("vllm", "sglang", "pandas", "scipy", "sklearn", "networkx", "numpy", "torch")
    texts = {path.name: path.read_text().lower() for path in (ROOT / "engine").glob("*.py")}
    assert [(file, name) for file, text in texts.items() for name in names if name in text] == []
