"""Checks methods of an unknown result, as in `read_csv(path).merge(how="outter")`.

The function that made the result says what class it has. An annotation can be wrong, so the call is
only supposed: it changes nothing, and a failure is a warning.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from willraise.base.findings import Kind
from willraise.engine.checking import declared_types, overrides
from willraise.engine.objects import attributes, classes
from willraise.engine.syntax.nodes import last_name
from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import class_of
from willraise.engine.values.joins import is_vague
from willraise.engine.values.kinds import (
    Bound,
    Class,
    Const,
    Function,
    Seq,
    Unknown,
    Value,
    is_exact,
)
from willraise.engine.values.origins import Assumption, Written
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import OutOfSteps, Run

if TYPE_CHECKING:
    from willraise.engine.checking.checker import Checker

SUPPOSED_STEPS = 3_000
"""The budget of such a call. With nothing known of the receiver, only its first checks can fail."""
_MAX_CHAIN = 30
_MAX_ELEMENTS = 8


@dataclass(frozen=True, slots=True)
class _Call:
    callee: Value
    arguments: Arguments
    position: int | None = None
    """Which element of the result is meant, once it is unpacked."""


class DeclaredResults:
    """The calls that gave the checked code its unknown values."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._calls: dict[Value, _Call] = {}
        self._classes: dict[Value, Class | None] = {}

    def note(self, result: Value, callee: Value, arguments: Arguments) -> Value:
        """Remembers where a result came from, and returns it."""
        function = callee.function if type(callee) is Bound else callee
        if type(function) is not Function and getattr(callee, "holder", None) not in self._calls:
            return result
        if result in self._calls and not getattr(getattr(function, "node", 0), "returns", None):
            return result
        if is_vague(result):
            self._calls[result] = _Call(callee, arguments)
        elif type(result) is Seq and result.kind is tuple and is_exact(result.items):
            for position, item in enumerate(result.items[:_MAX_ELEMENTS]):
                if is_vague(item):
                    self._calls[item] = _Call(callee, arguments, position)
        return result

    def note_element(self, whole: Value, position: int, element: Value) -> None:
        """Remembers that a value was unpacked from a result."""
        call = self._calls.get(whole)
        if call is not None and call.position is None and is_vague(element):
            self._calls[element] = replace(call, position=position)

    def check(self, node: ast.Call, callee: Unknown, arguments: Arguments) -> None:
        """Tries the call of an unknown method as one on the class that is declared for it."""
        checker, holder, name = self._checker, callee.holder, callee.label or ""
        run = checker.run
        if holder not in self._calls or holder is None or run.strict or not has_literals(arguments):
            return
        cls = self._class_of(holder, _MAX_CHAIN)
        if cls is None or type(attributes.member(run, cls, name)) is not Function:
            return
        if cls.name in checker.text and overrides.has_subclass(checker, cls):
            return
        count = len(checker.failures)
        self._suppose(node, cls, name, arguments)
        # Subclasses are looked for only now, since that reads the whole package.
        names = overrides.overridden(run, cls) if checker.failures[count:] else frozenset()
        if names == frozenset():
            return
        del checker.failures[count:]
        given = self._calls[holder].arguments
        if names is None or _may_choose_class(given):
            return
        member = classes.create(run, cls.qualname, cls.module, [cls])
        member.slots.update((each, Unknown(why="a subclass overrides it")) for each in names)
        self._suppose(node, member, name, arguments)
        if not given.values():
            # It may hand out an object that other code made, of a class with other parameters.
            of_form = (Kind.UNKNOWN_ARGUMENT, Kind.MISSING_ARGUMENT)
            failures = checker.failures[count:]
            checker.failures[count:] = [f for f in failures if f.blame.kind not in of_form]

    def _suppose(self, node: ast.Call, cls: Class, name: str, arguments: Arguments) -> None:
        checker = self._checker
        holder = node.func.value if isinstance(node.func, ast.Attribute) else None
        spelt = holder.id if isinstance(holder, ast.Name) else "the receiver"
        assumption = Assumption(f"{spelt} is an instance of {cls.name}, as declared")
        callee = partial(attributes.get, checker.run, Unknown(cls=cls, why="declared"), name)
        checker.suppose(node, callee, arguments, assumption, SUPPOSED_STEPS)

    def _class_of(self, value: Value, depth: int) -> Class | None:
        """The class of an installed library that a result is declared to have."""
        if value not in self._classes and value in self._calls and depth:
            try:
                cls = self._declared(self._calls[value], depth)
            except (Raised, OutOfSteps):
                cls = None
            home = cls.scope.module if cls is not None and cls.scope is not None else None
            is_foreign = home and not (home.users or home.package == self._checker.module.package)
            self._classes[value] = cls if is_foreign and home and not home.file.stdlib else None
        return self._classes.get(value)

    def _declared(self, call: _Call, depth: int) -> Class | None:
        run, callee, arguments = self._checker.run, call.callee, call.arguments
        if type(callee) is Unknown and callee.holder is not None:
            holder = self._class_of(callee.holder, depth - 1)
            method = holder and attributes.member(run, holder, callee.label or "")
            callee = Bound(method or callee, Unknown(cls=holder))
        owner = None
        if type(callee) is Bound:
            receiver, callee = callee.receiver, callee.function
            owner = receiver if type(receiver) is Class else class_of(receiver)
            arguments = arguments.after(receiver)
        for _ in range(_MAX_CHAIN):
            callee = getattr(callee, "slots", {}).get("__wrapped__", callee)
        if type(callee) is not Function:
            return None
        if owner is not None and owner.module.partition(".")[0] != callee.scope.module.package:
            return None  # A subclass from elsewhere has its own classes for results.
        found = {
            _class_named(run, callee, option, owner, call.position)
            for annotation in declared_types.of_result(run, callee, arguments)
            for option in declared_types.options_in(annotation or ast.Constant(...))
            if not declared_types.is_none(option)
        }
        return found.pop() if len(found) == 1 else None


def has_literals(arguments: Arguments) -> bool:
    """Whether a string or number that the user wrote is passed, or a keyword that may be wrong."""
    values = (value for value in arguments.args if type(value) is not Unknown)
    places = (place for value in values for place in containers.deep_deps(value, 2))
    return bool(arguments.keywords) or any(
        type(place) is Written and type(place.value) in (str, int, float) for place in places
    )


def _class_named(
    run: Run, function: Function, option: ast.expr, owner: Class | None, position: int | None
) -> Class | None:
    if position is not None:
        is_tuple = isinstance(option, ast.Subscript) and last_name(option.value).lower() == "tuple"
        parts = getattr(getattr(option, "slice", None), "elts", []) if is_tuple else []
        if position >= len(parts) or any(isinstance(part, ast.Constant) for part in parts):
            return None
        option = parts[position]
    if last_name(option) == "Self":
        return owner
    named = declared_types.global_named(run, function.scope.module, option)
    if type(named) is not Class or named.abstract:
        return None
    # A method that is declared to give its own class's base most likely gives its own class.
    return None if owner is not None and named in owner.mro[1:] else named


def _may_choose_class(arguments: Arguments) -> bool:
    """Whether a call passes something other than numbers and a leading string, such as a path."""

    def is_plain(value: Value) -> bool:
        if type(value) is Seq:
            return all(map(is_plain, value.items))
        return type(value) is Const and type(value.value) is not str

    first = arguments.get(0)
    rest = arguments.values()[type(first) is Const or type(first) is Unknown :]
    return not arguments.exact or not all(map(is_plain, rest))
