"""Asks jedi for the class of an expression, without letting it run anything."""

from __future__ import annotations

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jedi  # type: ignore[import-untyped]
import parso.cache
from jedi.inference import imports  # type: ignore[import-untyped]

from willraise.base.findings import Span
from willraise.sources import Parsed, Sources

log = logging.getLogger("willraise")


def infer_class(sources: Sources, parsed: Parsed, span: Span) -> tuple[Path, str, int] | None:
    """The file, name and line of an expression's class, if there is just one besides None's."""
    folders = [str(folder) for folder in dict.fromkeys(_search_path(sources, parsed))]
    project = jedi.Project(sources.root, sys_path=folders, smart_sys_path=False)
    try:
        with _reading_only():
            script = jedi.Script(
                parsed.text,
                path=parsed.path,
                project=project,
                environment=jedi.InterpreterEnvironment(),
            )
            names = script.infer(span.end_line, span.end_column - 1)
            found = {(n.type, n.module_path, n.name, n.line) for n in names if n.name != "NoneType"}
            _watch_what_was_read(sources, script)
    except Exception as problem:  # jedi has faults of its own on unusual code.
        log.debug("jedi failed at %s:%s: %r", parsed.path, span.line, problem)
        return None
    if len(found) != 1:
        return None
    kind, path, name, line = found.pop()
    if kind != "instance" or not path or path.suffix != ".py":
        return None
    # jedi also sees an installed release that the script rules out.
    home = sources.identify(path)
    return (path, name, line) if home.first_party or sources.find(home.name) == home else None


def _search_path(sources: Sources, parsed: Parsed) -> Iterator[Path]:
    """The folders in which we find the file and what it imports, and then the environment's."""
    importer = sources.identify(parsed.path)
    imported = re.findall(r"^[ \t]*(?:from|import)[ \t]+(\w+)", parsed.text, re.MULTILINE)
    for name in dict.fromkeys([importer.name.partition(".")[0], *imported]):
        file = sources.find(name, importer)
        if file is not None and not file.stdlib:
            yield from (place.parent for place in file.folders or filter(None, [file.path]))
    yield from sources.environment.search_paths


@contextmanager
def _reading_only() -> Iterator[None]:
    """Keeps jedi from importing compiled modules, and from searching the project for callers."""
    load = imports._load_builtin_module

    def load_if_built_in(state: Any, import_names: tuple[str, ...], sys_path: Any) -> Any:
        is_built_in = ".".join(import_names) in sys.builtin_module_names
        return load(state, import_names, []) if is_built_in else None

    replaced = [
        (jedi.settings, "auto_import_modules", []),
        (jedi.settings, "dynamic_params", False),
        (imports, "_load_builtin_module", load_if_built_in),
        # Its cache on disk would hold the whole text of the user's modules.
        (parso.cache, "_load_from_file_system", _do_nothing),
        (parso.cache, "_save_to_file_system", _do_nothing),
        (parso.cache, "_remove_cache_and_update_lock", _do_nothing),
    ]
    before = [(owner, name, getattr(owner, name)) for owner, name, _ in replaced]
    for change in replaced:
        setattr(*change)
    try:
        yield
    finally:
        for change in before:
            setattr(*change)


def _do_nothing(*arguments: object, **keywords: object) -> None:
    pass


def _watch_what_was_read(sources: Sources, script: Any) -> None:
    """Makes cached results depend on the files that jedi has followed."""
    for values in script._inference_state.module_cache._name_cache.values():
        for module in values:
            path = module.py__file__()
            if path is not None and path != script.path and path.suffix == ".py":
                sources.files.watch(path)
