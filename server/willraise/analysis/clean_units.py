"""Remembers the units of a file that had no failure, so that a keystroke runs only one again.

A unit's result depends on its own text, on the text of the file's functions that it used, and on
the file's context: everything outside function bodies, and what any body may change.
"""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from willraise.engine import mutations, units
from willraise.engine.syntax import MUTATORS, source_of
from willraise.engine.values import Entries, Module

MAX_FILES = 8
MAX_UNITS = 4_000

_CHANGES = re.compile(
    r"(?:global|nonlocal|del) [^\n]*|\w*regist\w*|def \w+|setattr\([^\n]*"
    rf"|\.\w+(?= *(?:[-+*/|&]?=[^=]|:[^=\n]+=|,[^=\n(]*=[^=]))|\.(?:{'|'.join(MUTATORS)})\("
    r"|\] *[-+*/|&]?=[^=]| [-+|&^]="
)
"""Matches what one function can do that the engine takes into account when it runs another."""
_LAST_NAME = re.compile(r"(\w+)(?:\[[^\n]*)?$")


@dataclass(frozen=True)
class _Clean:
    used: tuple[tuple[int, str], ...]
    """The place among the file's outermost functions, and the text, of each that was used."""
    environ: Entries


class CleanUnits:
    """What is remembered of the files that were checked last."""

    def __init__(self) -> None:
        self._files: OrderedDict[Path, dict[Hashable, _Clean]] = OrderedDict()

    def of(self, module: Module) -> FileUnits:
        """The memory for one version of a file."""
        assert module.parsed is not None
        path = module.parsed.path
        known = self._files.pop(path, None)
        self._files[path] = known if known is not None and len(known) < MAX_UNITS else {}
        if len(self._files) > MAX_FILES:
            self._files.popitem(last=False)
        return FileUnits(module, self._files[path])

    def forget(self, keep: Path | None = None) -> None:
        """Drops what may depend on a file that has changed. Its own text is compared anyway."""
        self._files = OrderedDict(
            (path, kept) for path, kept in self._files.items() if path == keep
        )


class FileUnits:
    """Tells which units of one text are known to be clean."""

    def __init__(self, module: Module, known: dict[Hashable, _Clean]) -> None:
        assert module.parsed is not None
        self._module = module
        self._known = known
        tree = module.parsed.tree
        self._outermost = [
            body.node
            for body in units.bodies_of(tree.body)
            if all(isinstance(parent, ast.ClassDef) for parent in body.parents)
        ]
        self._texts = [source_of(module, node) for node in self._outermost]
        self._context = _context(module, self._outermost)

    def recall(self, body: units.Body | None, top: units.Outcome | None) -> units.Outcome | None:
        """The outcome of a unit that is known to be clean. It lacks the call sites."""
        clean = self._known.get(self._key(body, top))
        if clean is None or any(self._texts[place] != text for place, text in clean.used):
            return None
        return units.Outcome(environ=clean.environ, complete=False)

    def remember(
        self, body: units.Body | None, top: units.Outcome | None, outcome: units.Outcome
    ) -> None:
        """Keeps an outcome, if it is clean."""
        if outcome.failures or outcome.patches:
            return
        nodes = outcome.used | self._module.consulted
        places = sorted({place for node in nodes if (place := self._place(node)) is not None})
        used = tuple((place, self._texts[place]) for place in places)
        self._known[self._key(body, top)] = _Clean(used, outcome.environ)

    def _key(self, body: units.Body | None, top: units.Outcome | None) -> Hashable:
        if body is None or top is None:
            return (self._context,)
        place = self._place(body.node)
        assert place is not None
        line = body.node.lineno - self._outermost[place].lineno
        environ = tuple(
            (key, getattr(e.value, "value", None), e.certain) for key, e in top.environ.items()
        )
        patches = tuple((box.name, name) for box, name in top.patches)
        return (self._context, place, self._texts[place], line, environ, patches)

    def _place(self, node: ast.AST) -> int | None:
        line = getattr(node, "lineno", 0)
        place = bisect_right(self._outermost, line, key=lambda function: function.lineno) - 1
        return place if place >= 0 and line <= (self._outermost[place].end_lineno or 0) else None


def _context(module: Module, functions: list[units.Definition]) -> int:
    assert module.parsed is not None
    parsed = module.parsed
    text, starts = parsed.text, parsed.lines.starts
    outside, position = [], 0
    for function in functions:
        first, last = function.body[0].lineno, function.end_lineno or 0
        if first > function.lineno:
            outside.append(text[position : starts[first - 1]])
            position = starts[last] if last < len(starts) else len(text)
    outside.append(text[position:])
    changes = set()
    for match in _CHANGES.finditer(text):
        before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
        owner = _LAST_NAME.search(before[-200:])
        changes.add((owner and owner[1], match[0]))
    unsettled = frozenset(mutations.unsettled_globals(module))
    global_names = frozenset(name for name in parsed.broken_names if name in "".join(outside))
    return hash((*outside, frozenset(changes), unsettled, global_names))
