"""What a unit's outcome rests on in its own file, and what one version of the file says of that.

The functions that a unit ran are known. The globals that it may have read are worked out from
their names, through every top-level statement that binds or changes one.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

from willraise.analysis.reuse.file_parts import FilePart, FileParts, Identifiers, Lines
from willraise.engine.checking.units import UnitResult
from willraise.engine.syntax import mutations
from willraise.engine.syntax.bindings import Bindings
from willraise.engine.syntax.file_text import FileText
from willraise.engine.syntax.nodes import DEFINITIONS, source_of, statements_in, unmangled
from willraise.engine.syntax.picking import Part
from willraise.engine.values.kinds import Module

_REFLECTION = frozenset({"modules", "import_module", "__import__", "__getattr__"})
"""Words by which code can reach globals that it doesn't name."""
_CLASS_HOOKS = frozenset({"__init_subclass__", "__new__"})


@dataclass(frozen=True)
class Needs:
    """The questions whose answers decide a unit's outcome."""

    texts: tuple[Hashable, ...]
    """The keys of the parts whose whole text counts."""
    names: frozenset[str] | None
    """The globals that it may read; None for all."""
    identifiers: frozenset[str]
    free: frozenset[str]
    variables: frozenset[str] | None
    """Those whose value it reads as they are after the top level has run; None for all."""
    has_classes: bool
    is_imported: bool
    asked: frozenset[str]
    searches: frozenset[mutations.Question]


class Searches:
    """What the searches of a file found. An edit without the word leaves that as it is."""

    def __init__(self) -> None:
        self._parts: set[tuple[Hashable, Lines]] = set()
        self._found: dict[mutations.Question, Hashable] = {}

    def for_version(self, parts: FileParts) -> dict[mutations.Question, Hashable]:
        """The answers that still hold, to which more may be added."""
        old, self._parts = self._parts, {(part.key, part.whole) for part in parts.all}
        changed = "".join(whole.text for _, whole in old ^ self._parts)
        self._found = {
            question: found
            for question, found in self._found.items()
            if unmangled(question[1]) not in changed
        }
        return self._found


class Version:
    """One version of a user's file."""

    def __init__(self, module: Module, bindings: Bindings, searches: Searches) -> None:
        assert module.parsed is not None
        self.parts = FileParts(module.parsed)
        self._module = module
        self._parsed = module.parsed
        self._bindings = bindings
        self._text = FileText(module)
        self._mentioned: dict[frozenset[str], frozenset[str]] = {}
        self._found = searches.for_version(self.parts)
        self._all_found: dict[frozenset[mutations.Question], Hashable] = {}

    def needs(self, own: FilePart | None, outcome: UnitResult) -> Needs:
        """The needs of the unit in a part, or of the top level, that has just run."""
        texts = self._holding(outcome.used) | ({own} if own else set())
        consulted = self._holding(self._module.consulted)
        is_wide = own is None or self._module.imported
        words = Identifiers()
        positions: set[int] = set()
        while True:
            for part in texts:
                words.add(part.body_words)
            is_wide = is_wide or not _REFLECTION.isdisjoint(words.names | words.others)
            reached = self._positions(None if is_wide else frozenset(words.names), texts)
            heads = [part for each in reached - positions for part in self.parts.of_statement[each]]
            for part in heads:
                words.add(part.head_words)
            positions |= reached
            called = set(self._defining(words.names | words.others))
            more = {part for part in consulted if part.position in positions or part in called}
            more.update(part for part in self._defining(_CLASS_HOOKS) if part.position in positions)
            if not heads and more <= texts:
                break
            texts |= more
        names = None if is_wide else frozenset(words.names)
        return Needs(
            texts=tuple(part.key for part in self.parts.all if part in texts),
            names=names,
            identifiers=frozenset(words.names | words.others),
            free=frozenset(words.free.difference(vars(builtins))),
            variables=names if own or self._module.imported else frozenset(),
            has_classes=words.has_class,
            is_imported=self._module.imported,
            asked=outcome.asked,
            searches=mutations.searches_made(self._module),
        )

    def answers(self, needs: Needs) -> Hashable:
        """What this version says to a unit's questions. None if a part that it needs is gone."""
        if not all(key in self.parts.by_key for key in needs.texts):
            return None
        texts = [self.parts.by_key[key] for key in needs.texts]
        is_broken = bool(self._parsed.broken) and any(map(self._is_broken, texts))
        lost = self._parsed.broken_names
        if not (is_broken or needs.is_imported or self._is_top_broken(needs)):
            lost = lost & needs.free
            if not self._has_lost_statement:
                # Only a broken statement of the top level can have bound a global again.
                lost = lost.difference(self._bindings.binders)
        return (
            tuple(part.whole for part in texts),
            tuple((part.key, part.head) for part in self.heads(needs)),
            tuple(part.key for part in self._defining(needs.identifiers)),
            self._unsettled_among(needs.variables),
            lost,
            self._words_among(needs.asked),
            self._changers(needs.searches),
            self._postpones_annotations,
            self._class_facts if needs.has_classes else None,
        )

    def heads(self, needs: Needs) -> list[FilePart]:
        """The parts of the top-level statements that a unit may depend on."""
        texts = (self.parts.by_key[key] for key in needs.texts)
        positions = sorted(self._positions(needs.names, texts))
        return [part for position in positions for part in self.parts.of_statement[position]]

    def _positions(self, names: frozenset[str] | None, texts: Iterable[FilePart]) -> set[int]:
        if names is None:
            return set(range(len(self.parts.of_statement)))
        positions = {part.position for part in texts} | self._stars
        for index in (self._bindings.binders, self._bindings.changers):
            positions.update(position for name in names for position in index.get(name, ()))
        return positions

    def _holding(self, nodes: Iterable[ast.AST]) -> set[FilePart]:
        """The parts on the lines of some functions. One from another file only adds a need."""
        return {part for node in nodes if (part := self.parts.at(getattr(node, "lineno", 0)))}

    def _defining(self, names: Iterable[str]) -> list[FilePart]:
        defining = self.parts.defining
        return [part for name in sorted(defining.keys() & names) for part in defining[name]]

    def _is_broken(self, part: FilePart) -> bool:
        first, last = part.node.lineno, part.node.end_lineno or 0
        return any(first <= line <= last for line, _ in self._parsed.broken)

    def _is_top_broken(self, needs: Needs) -> bool:
        heads = self.heads(needs) if self._parsed.broken else ()
        named = (*DEFINITIONS, ast.ClassDef)
        return any(self._is_broken(part) for part in heads if not isinstance(part.node, named))

    def _unsettled_among(self, names: frozenset[str] | None) -> frozenset[str]:
        reassigned = self._bindings.reassigned
        return reassigned if names is None else reassigned & names

    def _words_among(self, asked: frozenset[str]) -> frozenset[str]:
        if asked not in self._mentioned:
            self._mentioned[asked] = frozenset(word for word in asked if word in self._text)
        return self._mentioned[asked]

    def _changers(self, searches: frozenset[mutations.Question]) -> Hashable:
        if searches not in self._all_found:
            for search in searches - self._found.keys():
                parts = mutations.search(self._module, search)
                self._found[search] = tuple(map(self._text_of, parts))
            found = ((search, self._found[search]) for search in searches)
            self._all_found[searches] = frozenset(each for each in found if each[1])
        return self._all_found[searches]

    def _text_of(self, found: Part) -> Hashable:
        """A class counts without the bodies of its methods, which are parts of their own."""
        part = self.parts.at(found.node.lineno)
        if part is not None and part.node is found.node and type(part.node) is ast.ClassDef:
            return tuple(each.head for each in self.parts.of_statement[part.position])
        return source_of(self._module, found.node)

    @cached_property
    def _has_lost_statement(self) -> bool:
        starts = {first for first, _ in self._parsed.broken}
        body = statements_in(self._bindings.body) if starts else ()
        return any(type(each) is ast.Pass and each.lineno in starts for each in body)

    @cached_property
    def _stars(self) -> set[int]:
        return {part.position for part in self._holding(self._bindings.stars)}

    @cached_property
    def _postpones_annotations(self) -> bool:
        return "annotations" in self._bindings.binders

    @cached_property
    def _class_facts(self) -> Hashable:
        """The file's classes, any of which may derive from one that a unit uses."""
        return tuple(part.head for part in self.parts.all if isinstance(part.node, ast.ClassDef))
