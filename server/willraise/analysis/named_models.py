"""The hub models that a document hands to a catalogued library."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from willraise.analysis import signs
from willraise.analysis.checkers import Checkers
from willraise.analysis.python.pages import snippets_of
from willraise.base.documents import Document, Language
from willraise.base.findings import Span
from willraise.catalog import Catalog, Library
from willraise.catalog.routes import Route
from willraise.engine.syntax.nodes import bound_names, last_name
from willraise.fixes.references import path_of
from willraise.fixes.source import Source
from willraise.launch.options import group_options
from willraise.sources import Files, Parsed
from willraise.sources.disk import hub_models
from willraise.sources.parsing.walking import lines_naming, nodes_on

if TYPE_CHECKING:
    from willraise.analysis.commands.targets import Target

_FOLDER = re.compile(r"(?:model|checkpoint|ckpt|output|adapter|lora|weight|run|path)s?|data|out")
"""Usual names of folders that another machine has, or that a job makes."""


class NamedModel(NamedTuple):
    name: str
    span: Span
    """Where the name stands in the command or the call."""
    user: Span
    """The program, or the callee."""


def named_models(checkers: Checkers, document: Document) -> list[NamedModel]:
    """Whatever is given as a model, be it an id or a path."""
    catalog, sources = checkers.catalog, checkers.evaluator.sources
    targets = checkers.launches.targets(document) if signs.may_launch(document, catalog) else []
    found = [model for target in targets for model in _of_command(target, catalog)]
    if document.language is Language.PYTHON and any(n in document.text for n in catalog.libraries):
        found += _of_calls(sources.parse_text(document.path, document.text), catalog)
    for snippet in snippets_of(document, catalog.libraries):
        parsed = sources.parse_text(snippet.document.path, snippet.document.text)
        found += (
            NamedModel(each.name, snippet.on_page(each.span), snippet.on_page(each.user))
            for each in _of_calls(parsed, catalog)
        )
    return found


def on_the_hub(models: Iterable[NamedModel], root: Path, files: Files) -> Iterator[NamedModel]:
    """Those of the form `organization/model`, unless the first part is likelier a folder."""
    for model in models:
        owner, slash, _ = model.name.partition("/")
        folders = (model.span.path.parent / owner, root / owner)
        is_id = bool(slash) and hub_models.is_model_id(model.name)
        if is_id and not _FOLDER.fullmatch(owner) and not any(map(files.kind, folders)):
            yield model


def is_at_hand(name: str, files: Files) -> bool:
    snapshot = hub_models.snapshot_of(name, hub_models.hub_cache(), files)
    is_fetched = snapshot is not None and snapshot.is_relative_to(hub_models.store_folder())
    return snapshot is not None and (is_fetched or files.kind(snapshot / "config.json") == "file")


def _of_command(target: Target, catalog: Catalog) -> Iterator[NamedModel]:
    route = target.leads_to
    anywhere = [name for each in catalog.libraries.values() for name in each.model_flags]
    for option in group_options(target.arguments):
        for value in option.values[:1] if option.keyword in anywhere else ():
            yield NamedModel(value.text, value.word.span, target.head[-1].span)
    library = catalog.libraries.get(route.library) if isinstance(route, Route) else None
    if library is None or library.server is None or target.name not in library.server.commands:
        return
    keywords = ("model", library.checkpoint, *library.other_models)
    for position, option in enumerate(group_options(target.arguments)):
        is_first = (
            not position and not option.flag and target.name in library.server.positional_model
        )
        is_list = option.keyword in library.other_models
        for value in option.values if is_list else option.values[:1]:
            if is_first or option.keyword in keywords:
                name = value.text.rpartition("=")[2]
                yield NamedModel(name, value.word.span, target.head[-1].span)


def _of_calls(parsed: Parsed, catalog: Catalog) -> Iterator[NamedModel]:
    """An argument counts if it is a string, or a name that the top level binds once to one."""
    takers = [
        (library, path, taker)
        for library in catalog.libraries.values()
        if library.name in parsed.text
        for path, taker in library.model_arguments.items()
    ]
    lines = lines_naming(parsed, [*{path.rpartition(".")[2] for _, path, _ in takers}])
    body, source = parsed.tree.body, Source(parsed)
    for call in (node for node in nodes_on(body, lines) if isinstance(node, ast.Call)):
        for library, path, (position, keyword) in takers:
            named = [each.value for each in call.keywords if each.arg == keyword]
            given = named or call.args[position : position + 1]
            is_alike = given and last_name(call.func) == path.rpartition(".")[2]
            name = _string(given[0], body) if is_alike else None
            if name is not None and _is_a_call_of(source, call, library, path):
                span_of = parsed.lines.node_span
                yield NamedModel(name, span_of(given[0]), span_of(call.func))
                break


def _is_a_call_of(source: Source, call: ast.Call, library: Library, path: str) -> bool:
    """A server's classes go by their names. Others must be seen to be imported."""
    return library.server is not None or fnmatchcase(path_of(source, call.func) or "", path)


def _string(node: ast.expr, body: list[ast.stmt]) -> str | None:
    if isinstance(node, ast.Name):
        values = [
            each.value
            for each in body
            if isinstance(each, ast.Assign | ast.AnnAssign) and node.id in bound_names([each])
        ]
        node = values[0] or node if len(values) == 1 else node
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
