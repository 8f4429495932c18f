"""Finds the declaration of the field whose value pydantic refused."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from willraise.analysis.explain.envelopes import Refusal
from willraise.analysis.explain.files import files_with
from willraise.analysis.explain.search import Match
from willraise.analysis.explain.sites import Function, Role, Site
from willraise.sources import Sources

_HOPS = 6


class Model(NamedTuple):
    """A class, with the file that defines it."""

    path: Path
    node: ast.ClassDef


def models_named(sources: Sources, packages: Sequence[str], name: str) -> list[Model]:
    """The classes with a name."""
    return [
        Model(path, node)
        for path in files_with(sources, packages, f"class {name}(", f"class {name}:")
        for node in _statements(sources, path)
        if isinstance(node, ast.ClassDef) and node.name == name
    ]


def request_models(sources: Sources, packages: Sequence[str]) -> dict[str, list[Model]]:
    """The classes that the handlers of POST requests take, by the path of the endpoint."""
    models: dict[str, list[Model]] = {}
    for path in files_with(sources, packages, ".post("):
        for handler in _statements(sources, path):
            for endpoint in _endpoints_of(handler) if isinstance(handler, Function) else ():
                for argument in ast.walk(handler):
                    if isinstance(argument, ast.arg) and argument.annotation:
                        found = _models_in(sources, path, argument.annotation)
                        models.setdefault(endpoint, []).extend(found)
    return models


def fields_of(sources: Sources, model: Model, hops: int = _HOPS) -> dict[str, Site]:
    """The declarations of a class's fields, with those that it inherits."""
    fields: dict[str, Site] = {}
    for base in reversed(model.node.bases) if hops else ():
        for parent in _models_in(sources, model.path, base):
            fields |= fields_of(sources, parent, hops - 1)
    for node in model.node.body:
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            fields[node.target.id] = Site(model.path, node, (model.node,), node, Role.DECLARED)
    return fields


def find_fields(sources: Sources, models: Sequence[Model], refusal: Refusal) -> list[Match]:
    """The declarations that a refusal's location leads to in any of some classes."""
    location = refusal.location[refusal.model is None and refusal.location[:1] == ("body",) :]
    found = [m for model in models if (m := _follow(sources, model, location, refusal))]
    fewest = min((len(match.doubts) for match in found), default=0)
    return list({m.site.node: m for m in found if len(m.doubts) == fewest}.values())


def _follow(
    sources: Sources, model: Model, location: tuple[str, ...], refusal: Refusal
) -> Match | None:
    if not location:
        return None
    name, fields = location[0], fields_of(sources, model)
    site = fields.get(name)
    if site is None:
        nearest = get_close_matches(name, fields, 1, 0.8) if refusal.is_unknown_name else []
        doubt = f"{model.node.name} has no field {name}. This is the nearest."
        return Match(fields[nearest[0]], (doubt,)) if nearest else None
    assert isinstance(site.node, ast.AnnAssign)
    for inner in _models_in(sources, site.path, site.node.annotation) if location[1:] else ():
        rest = location[1 + (location[1] == inner.node.name) :]
        if deeper := _follow(sources, inner, rest, refusal):
            return deeper
    if refusal.is_unknown_name and not location[1:]:
        return Match(site, (f"This release has the field {name}. The log is from another.",))
    return Match(site)


def _endpoints_of(handler: Function) -> Iterator[str]:
    for decorator in handler.decorator_list:
        match decorator:
            case ast.Call(ast.Attribute(_, "post"), [ast.Constant(str(endpoint)), *_]):
                yield endpoint


def _models_in(sources: Sources, path: Path, node: ast.expr, hops: int = _HOPS) -> Iterator[Model]:
    """The classes that an annotation names, through unions, aliases and imports."""
    for name in ast.walk(node):
        if isinstance(name, ast.Name):
            yield from _resolve(sources, path, name.id, hops)


def _resolve(sources: Sources, path: Path, name: str, hops: int) -> Iterator[Model]:
    for node in _statements(sources, path) if hops else ():
        match node:
            case ast.ClassDef() if node.name == name:
                yield Model(path, node)
            case ast.Assign([ast.Name(bound)], value) | ast.AnnAssign(
                ast.Name(bound), _, ast.expr() as value
            ) if bound == name:
                yield from _models_in(sources, path, value, hops - 1)
            case ast.ImportFrom(names=aliases):
                for alias in (each for each in aliases if (each.asname or each.name) == name):
                    if source := _imported_file(sources, path, node):
                        yield from _resolve(sources, source, alias.name, hops - 1)


def _imported_file(sources: Sources, path: Path, node: ast.ImportFrom) -> Path | None:
    """Only the library's own files: the classes of others have no fields of its requests."""
    own = sources.identify(path).name.split(".")
    package = own if path.stem == "__init__" else own[:-1]
    parts = package[: len(package) - node.level + 1] if node.level else []
    parts += node.module.split(".") if node.module else []
    module = sources.find(".".join(parts)) if parts[:1] == own[:1] else None
    return module.path if module else None


def _statements(sources: Sources, path: Path) -> list[ast.stmt]:
    parsed = sources.parse(path)
    return parsed.tree.body if parsed else []
