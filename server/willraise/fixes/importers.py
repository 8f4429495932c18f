"""The project's other files, as readers of a module's variable."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from willraise.base.documents import Language, is_notebook, language_of
from willraise.fixes.source import Source
from willraise.project.discovery import Project
from willraise.sources import Parsed, Sources
from willraise.sources.parsing.outline import fill_in
from willraise.sources.project_files import files_under

_RUNNING_COMMANDS = frozenset({"makefile", "justfile", ".mk", ".toml", ".ini", ".cfg"})


class Importers:
    """Excluded and ignored files count too: they aren't checked, but they still run."""

    def __init__(self, project: Project, sources: Sources) -> None:
        self.project = project
        self._sources = sources
        self._known: dict[Path, Source] = {}

    @property
    def known(self) -> list[Source]:
        """The files that have been parsed so far."""
        return list(self._known.values())

    def source_of(self, parsed: Parsed) -> Source:
        """A file that the engine has read, with every function's body."""
        known = self._known.get(parsed.path)
        if known is None or known.tree is not parsed.tree:
            fill_in(parsed)
            known = self._known[parsed.path] = Source(parsed)
        return known

    def reads(self, home: Source, name: str) -> list[tuple[Source, ast.AST]] | None:
        """The imported names and the attributes that may be a module's variable.

        None if there may be others, as when the module itself is passed around.
        """
        if self._texts is None or self._is_in_a_shell_line(home, name):
            return None
        is_package = home.path.stem == "__init__"
        stem = home.path.parent.name if is_package else home.path.stem
        found: list[tuple[Source, ast.AST]] = []
        attributes: list[tuple[Source, ast.AST]] = []
        is_module_held = False
        for path, text in self._texts.items():
            is_inside = is_package and path.is_relative_to(home.path.parent)
            if path == home.path or not (stem in text or name in text or is_inside):
                continue
            if language_of(path, text) is not Language.PYTHON:
                is_named = f"{stem}.{name}" in text or f"{stem}:{name}" in text
                if is_named or (
                    stem in text and name in text and ("import" in text or "%run" in text)
                ):
                    return None
                continue
            source = self._known.get(path) or self.source_of(self._sources.parse_text(path, text))
            held = set(_names_for_module(source, stem))
            if source.broken_names & {stem, name} or _uses_whole_module(source, stem, held):
                return None
            is_module_held |= bool(held)
            found += ((source, each) for each in _imports_of(source, stem, name, is_inside))
            attributes += ((source, n) for n in source.parents if getattr(n, "attr", "") == name)
        return found + attributes if is_module_held else found

    def takes_parameters(self, source: Source) -> bool:
        """Whether it is a notebook whose variables papermill or a form can set."""
        text = self._sources.files.read_text(source.path) if is_notebook(source.path) else None
        return text is not None and ('"parameters"' in text or "@param" in text)

    def _is_in_a_shell_line(self, home: Source, name: str) -> bool:
        """Whether it is a notebook's variable that a line such as `!run {name}` reads."""
        if not is_notebook(home.path):
            return False
        text = self._sources.files.read_text(home.path)
        return text is None or f"{{{name}" in text or f"${name}" in text

    @cached_property
    def _texts(self) -> dict[Path, str] | None:
        files, texts = self._sources.files, {}
        paths = files_under(self.project.root, files)
        for path in paths or ():
            language = language_of(path)
            is_code = language is Language.PYTHON or is_notebook(path)
            runs_commands = not _RUNNING_COMMANDS.isdisjoint((path.suffix, path.name.lower()))
            if is_code or runs_commands or language not in (None, Language.MARKDOWN):
                text = files.read_text(path)
                if text is None and is_code and files.kind(path):
                    return None
                texts[path] = text or ""
        return None if paths is None else texts


def _imports_of(source: Source, stem: str, name: str, is_inside: bool) -> Iterator[ast.alias]:
    for node in source.parents:
        if isinstance(node, ast.ImportFrom):
            is_home = node.module.rpartition(".")[2] == stem if node.module else is_inside
            yield from (alias for alias in node.names if is_home and alias.name in (name, "*"))


def _names_for_module(source: Source, stem: str) -> Iterator[str]:
    for node in source.parents:
        if isinstance(node, ast.alias) and stem in node.name.split("."):
            yield node.asname or stem


def _uses_whole_module(source: Source, stem: str, held: set[str]) -> bool:
    """Whether a module is used other than to get one attribute, or is named in a string."""
    for node in source.parents:
        parent = source.parents[node]
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in held:
                if not isinstance(parent, ast.Attribute) or parent.attr == "__dict__":
                    return True
            case ast.Constant(value=str(text)) if stem in text.replace(":", ".").split("."):
                # A path is more often run than loaded, and a bare word is more often a key.
                if isinstance(parent, ast.Call) or (text != stem and not text.endswith(".py")):
                    return True
    return False
