"""Edits of a command that Python code starts, and who else uses the values that they change."""

from __future__ import annotations

import ast
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from willraise.base.findings import Edit, Span
from willraise.fixes import elements
from willraise.fixes.importers import Importers
from willraise.fixes.source import Source
from willraise.fixes.uses import Uses
from willraise.launch.commands import Spacing, Word
from willraise.launch.edits import Spelling, spellings
from willraise.launch.mapped import Read, Stretch
from willraise.launch.steps import Insert, Remove, Step

_Holder = ast.List | ast.Tuple | ast.Call


@dataclass(frozen=True)
class PythonWords:
    source: Source
    importers: Importers

    def spellings(self, step: Step) -> Iterator[Spelling]:
        """Elements are added and removed on the syntax tree. A string's inside is just text."""
        match step:
            case Remove(words=words) if any(word.layout is Spacing.PYTHON for word in words):
                yield from self._removal(words)
            case Insert(after=Word(layout=Spacing.PYTHON)):
                yield from self._addition(step)
                yield from spellings(step)
            case _:
                yield from spellings(step)

    def is_private(self, site: Stretch, call: Span) -> bool:
        """Whether the text at a site gets to a call, and nowhere else."""
        node, uses = self._node_around(site.start, site.end), self._uses(call)
        return isinstance(node, ast.expr) and uses.is_private(self.source, node)

    def is_steady(self, read: Read, call: Span) -> bool:
        """Whether an element that isn't a literal has one value on every path."""
        element = self._node_around(read.origin.start, read.origin.end)
        names = {node.id for node in ast.walk(element) if isinstance(node, ast.Name)}
        named = (n for n in self.source.parents if isinstance(n, ast.Name) and n.id in names)
        stores = [node for node in named if isinstance(node.ctx, ast.Store)]
        uses = self._uses(call)
        return read.plain and not any(
            uses.can_be_changed(self.source, n, element) for n in (element, *stores)
        )

    def _uses(self, call: Span) -> Uses:
        # What other passes of a loop get is judged by the commands that they start.
        operation = self._node_around(*self.source.lines.offsets(call))
        return Uses(self.source, operation, self.importers, fails_on_every_pass=True)

    def _removal(self, words: tuple[Word, ...]) -> Iterator[Spelling]:
        places = tuple(word.place for word in words if word.place)
        held: dict[_Holder, list[ast.AST]] = defaultdict(list)
        for word in words:
            found = self._element(word)
            if found is None:
                return
            held[found[0]].append(found[1])
        edits = [self._without(holder, nodes) for holder, nodes in held.items()]
        if all(edits):
            yield Spelling(
                tuple(edit for each in edits for edit in each), places, words, removes=True
            )

    def _without(self, holder: _Holder, nodes: list[ast.AST]) -> list[Edit]:
        match self.source.parents[holder]:
            case ast.Expr(ast.Call(func=ast.Attribute(attr="append"))) as statement:
                return elements.remove_statement(self.source, statement)
        return list(elements.remove(self.source, holder, *nodes))

    def _addition(self, step: Insert) -> Iterator[Spelling]:
        found = self._element(step.after)
        if found is None or step.after.place is None:
            return
        holder, node = found
        if node is (holder.args if isinstance(holder, ast.Call) else holder.elts)[-1]:
            is_single = self.source.quote == "'"
            texts = (
                repr(t) if is_single else json.dumps(t, ensure_ascii=False) for t in step.texts
            )
            if edits := tuple(elements.append(self.source, holder, ", ".join(texts))):
                yield Spelling(edits, (step.after.place,))

    def _element(self, word: Word) -> tuple[_Holder, ast.AST] | None:
        if word.place is None or word.layout is not Spacing.PYTHON:
            return None
        node = self._node_around(word.place.start, word.place.end)
        holder = self.source.parents.get(node)
        return (holder, node) if isinstance(holder, _Holder) else None

    def _node_around(self, start: int, end: int) -> ast.AST:
        """The innermost expression. The parts of an f-string have no places to go by."""
        source = self.source
        line = source.lines.position(start)[0]
        found: ast.AST = source.tree
        waiting = [found]
        while waiting and not isinstance(found, ast.JoinedStr):
            for child in ast.iter_child_nodes(waiting.pop()):
                if not isinstance(child, ast.expr):
                    waiting += [child] if line <= getattr(child, "end_lineno", line) else []
                elif source.start(child) <= start and end <= source.end(child):
                    found, waiting = child, [child]
                    break
        return found
