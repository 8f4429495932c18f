"""Helm charts: what a template may give, and what a file of values makes of a chart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from willraise.base.text import Text
from willraise.launch.commands import Command, Word, any_words_at
from willraise.launch.formats.yaml_nodes import Node, YamlFile
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.options import group_options
from willraise.launch.shell.collector import Shell
from willraise.launch.shell.words import Unreadable
from willraise.launch.templates.rendering import TooLong, renderings
from willraise.launch.templates.syntax import Piece, parse
from willraise.launch.templates.values import ANY, Scalar, Value
from willraise.sources import Files
from willraise.sources.project_files import files_under

MAX_DEPTH = 30
MAX_TEMPLATE_LENGTH = 200_000

_OF_OTHER_FORMATS = frozenset({"apiVersion", "kind", "services", "jobs"})


def renderings_of_template(text: Text, shell: Shell) -> Iterator[Mapped]:
    """With no value known."""
    folder = next((each for each in text.path.parents if each.name == "templates"), None)
    helpers = _helpers(folder, shell.files) if folder else []
    return _rendered(text.path, text.text, helpers, ANY, shell)


def renderings_with_values(
    roots: Sequence[Node], shell: Shell
) -> Iterator[tuple[str, list[Mapped]]]:
    """For the project's chart that a document has the values of: its name, and its templates."""
    keys = set(roots[0].fields) if len(roots) == 1 else set()
    if not keys or not keys.isdisjoint(_OF_OTHER_FORMATS):
        return
    for chart in _charts_for(keys, shell):
        templates = files_under(chart / "templates", shell.files) or []
        texts = {path: shell.files.read_text(path) or "" for path in sorted(templates)}
        starting = [p for p, t in texts.items() if p.name[0] != "_" and _may_start_commands(t)]
        defaults = _defaults(chart / "values.yaml", shell.files)
        try:
            given = _merged(_value_of(defaults), _value_of(roots[0])) if starting else None
        except Unreadable:
            continue
        data: Value = {"Values": given, UNKNOWN: ANY}
        helpers = _helpers(chart / "templates", shell.files)
        made = (_rendered(path, texts[path], helpers, data, shell) for path in starting)
        yield chart.name, [text for each in made for text in each]


def with_own_options(shell: Shell, command: Command) -> Command:
    """Leaves out the flags that are the template's alone, which are checked there."""
    words: list[Word] = []
    for option in group_options(command.words):
        origins = (origin for word in option.words for origin in word.content.origins)
        is_own = option.flag is None or any(each.file.path == shell.path for each in origins)
        words += option.words if is_own else [any_words_at(option.words[0])]
    return replace(command, words=tuple(words))


def _charts_for(keys: set[str], shell: Shell) -> list[Path]:
    """The one that the file lies in, or else the only one that has a default for all its keys."""
    found = []
    for path in files_under(shell.root, shell.files, "Chart.yaml") or ():
        defaults = _defaults(path.with_name("values.yaml"), shell.files)
        if defaults and shell.path.is_relative_to(path.parent) and keys & set(defaults.fields):
            return [path.parent]
        found += [path.parent] if defaults and keys <= set(defaults.fields) else []
    return found if len(found) == 1 else []


def _may_start_commands(template: str) -> bool:
    return "command:" in template or "args:" in template


def _rendered(
    path: Path, text: str, helpers: Sequence[Piece], data: Value, shell: Shell
) -> Iterator[Mapped]:
    try:
        if len(text) > MAX_TEMPLATE_LENGTH:
            raise TooLong
        yield from renderings(_parsed(path, text), helpers, data)
    except TooLong:
        shell.skipped.append(f"the template {path.name} is too long to be rendered")


def _helpers(folder: Path, files: Files) -> list[Piece]:
    paths = (folder / name for name in sorted(files.list(folder) or ()) if name.startswith("_"))
    texts = ((path, files.read_text(path) or "") for path in paths)
    return [p for each in texts if len(each[1]) <= MAX_TEMPLATE_LENGTH for p in _parsed(*each)]


@lru_cache(maxsize=16)
def _parsed(path: Path, text: str) -> list[Piece]:
    return parse(Mapped.of_file(Text(path, text)))


def _defaults(path: Path, files: Files) -> Node | None:
    root = _root_of(path, files.read_text(path) or "")
    return root and replace(root, file=YamlFile(root.file.text))


@lru_cache(maxsize=32)
def _root_of(path: Path, text: str) -> Node | None:
    return next(YamlFile(Text(path, text)).documents(), None)


def _value_of(node: Node | None, depth: int = 0) -> Value:
    if node is None or node.is_null:
        return None
    if depth > MAX_DEPTH:
        raise Unreadable
    if node.text is not None:
        return Scalar(node.word().content, is_string=node.raw.tag.endswith(":str"))
    node.file.charge(node.key_origin)
    if node.is_list:
        return [_value_of(item, depth + 1) for item in node.items]
    return {name: _value_of(entry, depth + 1) for name, entry in node.fields.items()}


def _merged(default: Value, given: Value) -> Value:
    if not isinstance(default, dict) or not isinstance(given, dict):
        return given
    merged = {**default, **{name: _merged(default.get(name), v) for name, v in given.items()}}
    return {name: value for name, value in merged.items() if value is not None}
