"""Finds the code in a module that changes a variable, a container or an attribute of some name.

Objects are told apart by the names that lead to them. A namesake only makes a value unknown.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from willraise.base.facts import Fact, fact
from willraise.engine.syntax import picking
from willraise.engine.syntax.module_source import ModuleSource
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    MUTATORS,
    FunctionNode,
    bound_names,
    default_nodes,
    last_name,
    nodes_in,
    parameters_of,
    statements_in,
    unmangled,
)
from willraise.engine.syntax.operations import (
    ANY_NAME,
    ITEM,
    Bind,
    Call,
    Hold,
    Store,
    Term,
    Terms,
    Text,
    Use,
)
from willraise.engine.syntax.picking import Part
from willraise.engine.syntax.summaries import Summary

CONSTRUCTORS = frozenset({"__init__", "__post_init__", "__new__", "__set_name__"})
"""The methods that Python and dataclasses call to set an object up."""

_ACCESSORS = frozenset({"get", "setdefault", "values", "items", "__getitem__"})
"""The methods by which builtin containers hand out what they go on holding."""
_REMOVERS = frozenset({"clear", "pop", "popitem", "remove", "discard", "__delitem__"})
_SETTERS = frozenset({"setattr", "delattr", "__setattr__", "__delattr__"})
_SELF: Terms = (Term("self"),)
_READ_ON = (".", "(", "[", "}", "==", "!=", "is ", "and ", "or ", "if ", "else ", "not ")
"""What can follow an attribute only where it is read."""

Question = tuple[str, str]
_ANSWERS: Fact[dict[Question, list[Part]]] = Fact()


@dataclass
class Changes:
    """What one part of a module writes."""

    filled: set[str] = field(default_factory=set)
    """The outer variables and the attributes whose containers it may add to."""
    emptied: set[str] = field(default_factory=set)
    """Those from whose containers it removes."""
    stored: dict[str, list[Terms]] = field(default_factory=dict)
    """The objects that it gives each attribute. A name may be a pattern."""


def changing(module: ModuleSource, name: str) -> list[Part]:
    """The functions that change a container which a variable or an attribute `name` holds."""
    return search(module, ("changes", name))


def filling(module: ModuleSource, name: str) -> list[Part]:
    """Those that do more than remove from it."""
    parts = changing(module, name)
    return [part for part in parts if unmangled(name) in changes_of(module, part).filled]


def storing(module: ModuleSource, name: str) -> list[Part]:
    """The functions that assign an attribute `name`, other than constructors on `self`."""
    return search(module, ("stores", unmangled(name)))


def is_stored(module: ModuleSource, name: str) -> bool:
    """Whether any function, be it a constructor, assigns an attribute `name`."""
    return bool(search(module, ("stores at all", unmangled(name))))


def storing_outside(module: ModuleSource, name: str) -> list[Part]:
    """The functions and top-level statements that assign it to something other than `self`."""
    return search(module, ("stores outside", unmangled(name)))


def storing_on_class(module: ModuleSource, name: str) -> list[Part]:
    """The functions that assign it to something that may be a class."""
    return search(module, ("stores on a class", unmangled(name)))


def rebinding(module: ModuleSource, name: str) -> list[Part]:
    """The functions that assign an outer variable."""
    return search(module, ("rebinds", name))


def naming(module: ModuleSource, word: str) -> list[Part]:
    """The outermost functions and the top-level statements that have a word."""
    return search(module, ("names", word))


def names_given_to(module: ModuleSource, cls: ast.ClassDef) -> list[str]:
    """Patterns for the members that functions give a class under names which they compute."""
    return [
        pattern
        for part in search(module, ("sets by name", ""))
        if part.is_function and part.name != "__init_subclass__"
        for pattern, targets in changes_of(module, part).stored.items()
        if ANY_NAME in pattern
        and any(_is_class(module, part, term, cls) for term in sum(targets, ()))
    ]


def search(module: ModuleSource, question: Question) -> list[Part]:
    """The answer to one of the questions above. `searches_made` lists those that were asked."""
    answers = module.facts.keep(_ANSWERS, dict)
    if question not in answers:
        kind, name = question
        answers[question] = list(_SEARCHES[kind](module, name)) if module.parsed else []
    return answers[question]


def searches_made(module: ModuleSource) -> frozenset[Question]:
    """The questions that have been asked of a module so far."""
    return frozenset(module.facts.get(_ANSWERS) or ())


@fact
def changes_of(module: ModuleSource, part: Part) -> Changes:
    """What a part writes."""
    return _read(part.summary(module), _kept_parameters(part))


def _changers(module: ModuleSource, name: str) -> Iterator[Part]:
    functions = (part for part in picking.parts_naming(module, unmangled(name)) if part.is_function)
    for part in picking.with_inner(module, functions):
        changes = changes_of(module, part)
        is_named = unmangled(name) in changes.filled or unmangled(name) in changes.emptied
        is_new = _is_constructor(part) and _SELF in changes.stored.get(unmangled(name), ())
        if (is_named and not is_new) or not part.summary(module).is_whole:
            yield part


def _storers(
    module: ModuleSource, name: str, outside: bool = False, own: bool = False
) -> Iterator[Part]:
    assert module.parsed is not None
    text = module.parsed.text
    offsets = (
        offset
        for offset in picking.offsets_of(text, name)
        if _may_be_stored(text, offset, offset + len(name), outside)
    )
    parts = (part for part in picking.parts_at(module, offsets) if outside or part.is_function)
    for part in picking.with_inner(module, parts):
        targets = changes_of(module, part).stored.get(name, ())
        own_counts = own or not (outside or _is_constructor(part))
        if (
            any(own_counts or each != _SELF for each in targets)
            or not part.summary(module).is_whole
        ):
            yield part


def _class_storers(module: ModuleSource, name: str) -> Iterator[Part]:
    for part in storing_outside(module, name):
        if part.function is not None:
            flows = Flows(part.summary(module), set())
            targets = (
                term for terms in changes_of(module, part).stored.get(name, ()) for term in terms
            )
            if any(_may_be_class(part.function, flows, each) for each in flows.origins(targets)):
                yield part


def _may_be_class(function: FunctionNode, flows: Flows, term: Term) -> bool:
    if _is_type_of(term):
        return True
    parameter = next((arg for arg in parameters_of(function) if arg.arg == term.root), None)
    if parameter is None:
        return type(term.root) is str and term.root not in flows.local
    hint = parameter.annotation
    head = last_name(hint.value if isinstance(hint, ast.Subscript) else hint) if hint else "type"
    return not term.steps and parameter.arg != "self" and head in ("type", "Type")


def _is_type_of(term: Term) -> bool:
    """Whether a term is `type(thing)` or `thing.__class__`."""
    is_call = isinstance(term.root, ast.Call) and last_name(term.root) == "type" and not term.steps
    return is_call or term.steps[-1:] == ("__class__",)


def _may_be_stored(text: str, start: int, end: int, outside: bool) -> bool:
    """False for the mentions that are plainly no attribute or no store. It only saves parsing."""
    before = text[max(start - 40, 0) : start].rstrip()
    if not before.endswith((".", '"', "'", "\\")) and before:
        return False
    if outside and before.endswith((" self.", "(self.")):
        return False
    return not text[end : end + 20].lstrip(" ").startswith(_READ_ON)


def _rebinders(module: ModuleSource, name: str) -> Iterator[Part]:
    declaring = set(search(module, ("declares", "")))
    naming = picking.parts_naming(module, name) if declaring else ()
    for part in picking.with_inner(module, (each for each in naming if each in declaring)):
        if name in part.summary(module).rebound:
            yield part


def _declarers(module: ModuleSource, _: str) -> Iterable[Part]:
    return (part for part in picking.parts_naming(module, "global", "nonlocal") if part.is_function)


def _setters(module: ModuleSource, _: str) -> Iterable[Part]:
    return picking.with_inner(module, picking.parts_naming(module, "setattr"))


def _binders(module: ModuleSource, name: str) -> Iterator[Part]:
    """A part for each function of this name, and for each member of a class that has it."""
    for part in picking.parts_naming(module, name):
        yield from [part] * _members_in(module, part)[name]


@fact
def _members_in(module: ModuleSource, part: Part) -> Counter[str]:
    nodes = nodes_in([part.node], () if part.is_function else DEFINITIONS)
    names = [node.name for node in nodes if part.is_function and isinstance(node, DEFINITIONS)]
    for cls in (node for node in nodes if isinstance(node, ast.ClassDef)):
        names += bound_names(each for each in statements_in(cls.body) if type(each) is ast.Assign)
    return Counter(names)


def _is_constructor(part: Part) -> bool:
    return part.name in CONSTRUCTORS


def _is_class(module: ModuleSource, part: Part, term: Term, cls: ast.ClassDef) -> bool:
    """Whether a term is a class by its name, or as its own methods get at it."""
    if term == Term(cls.name):
        return True
    method = picking.outermost(module, part).function
    if part.owner is not cls or method is None:
        return False
    first = next((arg.arg for arg in parameters_of(method)), "self")
    return _is_type_of(term) or (term == Term(first) and first != "self")


def _kept_parameters(part: Part) -> set[str]:
    """The parameters whose objects outlive a call: the receiver, and those with a default."""
    return {"self", *(default_nodes(part.function) if part.function else ())}


def _read(summary: Summary, kept: set[str]) -> Changes:
    changes, flows = Changes(), Flows(summary, kept)
    for operation in summary.operations:
        if type(operation) is Store and operation.step != ITEM:
            changes.stored.setdefault(operation.step, []).append(operation.target)
        elif type(operation) is Store:
            changes.filled.update(flows.holders(operation.target))
            _read_attributes(changes, flows, operation.target, operation.key)
        elif type(operation) is Use:
            changes.filled.update(flows.holders(operation.in_place))
        elif type(operation) is Call:
            _read_call(changes, flows, operation)
    return changes


def _read_call(changes: Changes, flows: Flows, call: Call) -> None:
    for term in call.callee:
        name = term.steps[-1] if term.steps else term.root
        receiver = (Term(term.root, term.steps[:-1]),)
        if term.steps and name in MUTATORS:
            names = changes.emptied if name in _REMOVERS else changes.filled
            names.update(flows.holders(_SELF if _is_super(receiver) else receiver))
            keys = [Term(Text(keyword)) for keyword, _ in call.keywords]
            _read_attributes(
                changes, flows, receiver, (*keys, *call.spread, *sum(call.args[:1], ()))
            )
        elif name in _SETTERS:
            count = 2 if "del" in str(name) else 3
            *_, target, key = [receiver, receiver, *call.args[: len(call.args) - count + 2]]
            for pattern in flows.patterns(key):
                changes.stored.setdefault(pattern, []).append(
                    _SELF if _is_super(target) else target
                )


def _is_super(terms: Terms) -> bool:
    return any(last_name(root) == "super" for root, steps in terms if isinstance(root, ast.Call))


def _read_attributes(changes: Changes, flows: Flows, target: Terms, key: Terms) -> None:
    """Notes a write to an object's `__dict__` as one to its attributes."""
    owners = tuple(Term(t.root, t.steps[:-1]) for t in target if t.steps[-1:] == ("__dict__",))
    for pattern in flows.patterns(key) if owners else ():
        changes.stored.setdefault(pattern, []).append(owners)


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Whether a name is one that some patterns stand for."""
    return any(name == each or (ANY_NAME in each and fnmatchcase(name, each)) for each in patterns)


class Flows:
    """Where the values of a summary's variables come from."""

    def __init__(self, summary: Summary, kept: set[str]) -> None:
        self.local = summary.local - kept
        self._imports = summary.imports
        self._sources: dict[object, list[Term]] = {}
        self._held: dict[object, Terms] = {}
        for operation in summary.operations:
            if type(operation) is Bind:
                self._sources.setdefault(operation.name, []).extend(operation.value)
            elif type(operation) is Hold:
                self._held[operation.node] = operation.items
            elif type(operation) is Call:
                self._sources[operation.node] = [
                    Term(term.root, (*term.steps[:-1], ITEM))
                    for term in operation.callee
                    if term.steps and term.steps[-1] in _ACCESSORS
                ]

    def holders(self, terms: Terms) -> Iterator[str]:
        """The outer variables and the attributes that hold some objects, or containers of them."""
        waiting = [(term, False) for term in terms]
        seen = set()
        while waiting:
            entry = waiting.pop()
            if entry in seen:
                continue
            seen.add(entry)
            (root, steps), is_inside = entry
            attributes = [step for step in steps if step != ITEM]
            is_inside = is_inside or bool(steps)
            if attributes:
                yield attributes[-1]
                continue
            if type(root) is str and root in self._imports:
                yield self._imports[root].alias.name
            elif type(root) is str and root not in self.local:
                yield root
            waiting += [(term, is_inside) for term in self._sources.get(root, ())]
            waiting += [(term, False) for term in self._held.get(root, ()) if is_inside]

    def origins(self, terms: Iterable[Term]) -> list[Term]:
        """Some terms, and those that their variables are given."""
        found = list(dict.fromkeys(terms))
        for root, steps in found:
            given = self._sources.get(root, ()) if type(root) is str and not steps else ()
            found += [term for term in dict.fromkeys(given) if term not in found]
        return found

    def patterns(self, terms: Terms, depth: int = 3) -> set[str]:
        """What some strings may be."""
        found = set()
        for root, steps in terms:
            inner = self._held.get(root) if steps == (ITEM,) else None
            sources = inner or (None if steps else self._sources.get(root))
            if type(root) is Text and not steps:
                found.add(root.pattern)
            elif sources and depth:
                found |= self.patterns(tuple(sources), depth - 1)
            else:
                found.add(ANY_NAME)
        return found


_SEARCHES: dict[str, Callable[[ModuleSource, str], Iterable[Part]]] = {
    "changes": _changers,
    "stores": _storers,
    "stores at all": lambda module, name: _storers(module, name, own=True),
    "stores outside": lambda module, name: _storers(module, name, outside=True),
    "stores on a class": _class_storers,
    "rebinds": _rebinders,
    "declares": _declarers,
    "names": picking.parts_naming,
    "binds": _binders,
    "sets by name": _setters,
}
