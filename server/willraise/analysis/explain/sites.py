"""Finds the `raise` or `assert` that wrote an error message."""

from __future__ import annotations

import ast
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from willraise.analysis.explain.logs import LoggedError, LoggedFrame
from willraise.base.text import common_length
from willraise.sources import Sources

_FILES_PARSED = 12
_PHRASES = 40
_LEAST_FIT = 12
_FILE_LIMIT = 4 << 20
_PLACEHOLDER = re.compile(r"%[-#0-9.]*[srdfgi]|\{[^{}]*\}")
_WRAPPER = re.compile(r".*\b(?:Value error|Assertion failed), |\[type=.*")
"""What pydantic puts around a validator's message."""
_HOLE = "\0"
_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class RaiseSite:
    """A `raise` or `assert` statement, and what surrounds it."""

    path: Path
    node: ast.Raise | ast.Assert
    scopes: tuple[ast.ClassDef | _Function, ...]
    guard: ast.stmt
    """The `if` or `try` that leads straight to it, else the statement itself."""

    @property
    def function(self) -> str:
        return ".".join(scope.name for scope in self.scopes)

    @property
    def condition(self) -> ast.expr | None:
        return self.guard.test if isinstance(self.guard, ast.If | ast.Assert) else None

    @property
    def template(self) -> str:
        """The message, with `{}` for what is only known at run time."""
        return re.sub(f"{_HOLE}+", "{}", self._pattern())

    def fit(self, message: str) -> float:
        """How much of a message, perhaps cut short, the fixed text explains."""
        position = matched = missing = 0
        for part in self._pattern().split(_HOLE):
            piece = " ".join(part.split())
            found = message.find(piece, position)
            if found >= 0:
                position, matched = found + len(piece), matched + len(piece)
            elif shared := _shared_start(piece, message, position):
                position, matched = shared[0], matched + shared[1]
                if position >= len(message) - 3:
                    break
                missing += len(piece) - shared[1]
            else:
                missing += len(piece)
        # Text after the last match may just not have been pasted, or be another release's.
        return matched * matched / (matched + missing / 2) if matched else 0

    def _pattern(self) -> str:
        message = self.node.msg if isinstance(self.node, ast.Assert) else self.node.exc
        return _text_of(message, self) if message else _HOLE


def find_sites(sources: Sources, packages: Sequence[str], error: LoggedError) -> list[RaiseSite]:
    """The statements that fit the error best, best first. Several fit equally if it is repeated."""
    message = " ".join(error.message.split())
    last = error.frames[-1] if error.frames else None
    last_file = _local_file(sources, last) if last else None
    scored = [(_score(site, error, message, last), site) for site in sites_in(sources, last_file)]
    if not any(score >= _LEAST_FIT for score, _ in scored):
        folders = [f for name in packages if (found := sources.find(name)) for f in found.folders]
        sites = (s for path in _likely_files(folders, message) for s in sites_in(sources, path))
        scored = [(_score(site, error, message, None), site) for site in sites]
    best = max((score for score, _ in scored), default=0)
    scored.sort(key=lambda pair: -pair[0])
    return [site for score, site in scored if score >= max(_LEAST_FIT, best * 0.95)]


def package_of(frame: LoggedFrame) -> str | None:
    """The installed package that a frame is in."""
    match = re.search(r"(?:site|dist)-packages/(\w+)", frame.file)
    return match[1] if match else None


def sites_in(sources: Sources, path: Path | None) -> Iterator[RaiseSite]:
    """Every `raise` and `assert` of a file."""
    parsed = sources.parse(path) if path else None
    if parsed is None:
        return
    pending: list[tuple[ast.AST, tuple[ast.ClassDef | _Function, ...], ast.stmt | None]]
    pending = [(parsed.tree, (), None)]
    while pending:
        node, scopes, guard = pending.pop()
        if isinstance(node, ast.Raise):
            yield RaiseSite(parsed.path, node, scopes, guard or node)
        elif isinstance(node, ast.Assert):
            yield RaiseSite(parsed.path, node, scopes, node)
        elif isinstance(node, ast.ClassDef | _Function):
            scopes, guard = (*scopes, node), None
        elif isinstance(node, ast.If | ast.Try):
            guard = node
        inner = ast.stmt | ast.ExceptHandler | ast.match_case
        children = [child for child in ast.iter_child_nodes(node) if isinstance(child, inner)]
        pending += [(child, scopes, guard) for child in reversed(children)]


def _score(site: RaiseSite, error: LoggedError, message: str, frame: LoggedFrame | None) -> float:
    score = site.fit(message)
    is_assert = isinstance(site.node, ast.Assert)
    raised = "AssertionError" if is_assert else ast.unparse(site.node).partition("(")[0]
    is_same_class = bool(error.exception and raised.endswith(error.exception))
    score *= 1.1 if is_same_class else 1
    if site.scopes and f"error for {site.scopes[0].name} " in f"{message} ":
        score *= 1.5
    if frame is None or site.function.rpartition(".")[2] != frame.function:
        return score
    # Line numbers count only with other evidence, since the log may be from another release.
    is_on_line = site.node.lineno <= frame.line <= (site.node.end_lineno or 0)
    return score * 1.5 + (_LEAST_FIT * 2 if is_on_line and (is_same_class or score) else 0)


def _local_file(sources: Sources, frame: LoggedFrame) -> Path | None:
    """This environment's copy of a frame's file."""
    parts = frame.file.removesuffix(".py").removesuffix("/__init__").split("/")[-20:]
    for start in range(len(parts)):
        if all(map(str.isidentifier, parts[start:])) and start < len(parts) - 1:
            module = sources.find(".".join(parts[start:]))
            if module and module.path:
                return module.path
    path = sources.root / frame.file
    return path if frame.file.endswith(".py") and os.path.isfile(path) else None


def _likely_files(folders: Sequence[Path], message: str) -> list[Path]:
    """The files that hold the most of the message's rarer phrases."""
    words = _WRAPPER.sub("", message).split()
    pairs = (f"{first} {second}" for first, second in pairwise(words))
    names = (word for word in words if "_" in word and word.isidentifier())
    phrases = [text.encode(errors="replace") for text in dict.fromkeys([*names, *pairs])]
    phrases = phrases[:_PHRASES]
    found: dict[Path, list[bytes]] = {}
    for path in sorted(path for folder in folders for path in _python_files(folder)):
        try:
            data = path.read_bytes() if path.stat().st_size < _FILE_LIMIT else b""
        except OSError:
            continue
        if b"raise" in data or b"assert" in data:
            found[path] = [phrase for phrase in phrases if phrase in data]
    counts = {phrase: sum(phrase in each for each in found.values()) for phrase in phrases}
    weights = {
        path: sum(math.log(1 + len(found) / counts[phrase]) for phrase in each)
        for path, each in found.items()
        if each
    }
    return sorted(weights, key=lambda path: -weights[path])[:_FILES_PARSED]


def _python_files(folder: Path) -> Iterator[Path]:
    for parent, children, names in os.walk(folder):
        children[:] = [name for name in children if name not in ("test", "tests", "__pycache__")]
        paths = (Path(parent, name) for name in names if name.endswith(".py"))
        yield from filter(Path.is_file, paths)


def _shared_start(piece: str, message: str, position: int) -> tuple[int, int] | None:
    """Where the longest start of a piece ends in the message, and its length."""
    start = message.find(piece[:_LEAST_FIT], position)
    if start < 0:
        return None
    length = common_length(piece, message[start:])
    return start + length, length


def _text_of(node: ast.expr, site: RaiseSite, depth: int = 0) -> str:
    if depth > 20:
        return _HOLE
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts) | ast.Tuple(parts):
            return "".join(_text_of(part, site, depth + 1) for part in parts)
        case ast.FormattedValue(ast.Name() as name):
            return _HOLE + _text_of(name, site, depth + 1) + _HOLE
        case ast.BinOp(left, ast.Add(), right):
            return _text_of(left, site, depth + 1) + _text_of(right, site, depth + 1)
        case ast.BinOp(text, ast.Mod()) | ast.Call(ast.Attribute(text, "format")):
            return _PLACEHOLDER.sub(_HOLE, _text_of(text, site, depth + 1))
        case ast.Call(_, [first, *_]) if depth == 0:
            return _text_of(first, site, depth + 1)
        case ast.Name(name) if site.scopes:
            return _assigned_text(name, site, depth)
    return _HOLE


def _assigned_text(name: str, site: RaiseSite, depth: int) -> str:
    """The text last given to a local variable before the statement, as in `message = ...`."""
    assignments = [
        node
        for node in ast.walk(site.scopes[-1])
        if isinstance(node, ast.Assign)
        and node.lineno < site.node.lineno
        and any(isinstance(target, ast.Name) and target.id == name for target in node.targets)
    ]
    if not assignments:
        return _HOLE
    text = _text_of(max(assignments, key=lambda node: node.lineno).value, site, depth + 7)
    # A short text is one of several values that the variable can have, and not a message.
    return text if len(text) >= 2 * _LEAST_FIT else _HOLE
