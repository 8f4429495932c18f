"""What a metaclass's hooks, which aren't run, may have done to a class. Their text tells."""

from __future__ import annotations

import re
from collections.abc import Iterable

from willraise.engine.effects import skipping
from willraise.engine.loading import modules
from willraise.engine.objects import attributes, classes, construction
from willraise.engine.syntax.nodes import source_of
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import has_unknown_bases
from willraise.engine.values.kinds import OPEN, TRUE, Class, Function, Seq, Table, Value, forced
from willraise.engine.values.run import Run

_REWRITES = re.compile(r"""["'.]__(?:init|new)__["']?\]?\s*=|["']__(?:init|new)__["']""")
_STORES_BY_NAME = re.compile(r"(?s)\.items\(\).*(?:\w\[\w+\] *=[^=]|setattr\(\w+, *\w)")
"""Matches a hook that goes through a class's members, and may replace any."""
_TELLS_MEMBERS = re.compile(
    r"(?s)for (\w+), (\w+) in [\w.()]+\.items\(\).*\b\2\.\w+(?: *= *|\([^\n]*)\1\b"
)
"""Matches one that tells each member its name."""
_NAMED = re.compile(r"""["'](?!__)(\w+)["']|\.(?!__)(\w+) *=[^=]""")
_CALLS = re.compile(r"\b(cls|mcls|mcs|self|[A-Z]\w*(?=\.__(?:new|init)__))\.(\w+)\(")


def allow_for(run: Run, cls: Class, metaclass: Class) -> None:
    """Makes unknown what the hooks may have changed."""
    names = ("__new__", "__init__", "__prepare__")
    functions = _functions(attributes.member(run, metaclass, name) for name in names)
    sources = [source_of(function.scope.module, function.node) for function in functions]
    unknown = has_unknown_bases(metaclass)
    if sources or unknown:
        cls.slots[OPEN] = TRUE
        rewritten, tells_members = _read_hooks(run, metaclass)
        if tells_members or any(map(_STORES_BY_NAME.search, sources)):
            rewritten |= {name for name in classes.member_names(cls) if name[:2] != "__"}
        cls.notes["rewritten"] = rewritten
    for function in functions if run.state.owns(metaclass) else ():
        # It may enter the class in a registry, of the module's or of its own.
        tables = [value for value in metaclass.slots.values() if type(value) in (Seq, Table)]
        skipping.skip(run, function, Arguments([*tables]), "a metaclass's hook")
    if unknown or any(_REWRITES.search(source) for source in sources):
        cls.construct = construction.opaque_constructor


def named_in(hooks: Iterable[Value | None]) -> frozenset[str]:
    """The attributes that some functions assign, or spell out in a string."""
    return frozenset(quoted or stored for quoted, stored in _NAMED.findall(_source_of_all(hooks)))


def _read_hooks(run: Run, metaclass: Class) -> tuple[frozenset[str], bool]:
    """What the hooks and the methods that they call name, and whether they change every member."""
    if "hooks" not in metaclass.notes:
        hooks = _members(run, metaclass, ("__new__", "__init__"))
        for hook in hooks[:]:
            for owner, name in sorted(set(_CALLS.findall(_source_of_all([hook])))):
                found = modules.global_of(run, hook.scope.module, owner) or metaclass
                if type(holder := forced(run, found)) is Class:
                    hooks += _members(run, holder, [name])
        tells_members = any(_TELLS_MEMBERS.search(_source_of_all([hook])) for hook in hooks)
        metaclass.notes["hooks"] = named_in(hooks), tells_members
    read: tuple[frozenset[str], bool] = metaclass.notes["hooks"]
    return read


def _members(run: Run, cls: Class, names: Iterable[str]) -> list[Function]:
    owners = [base for base in cls.mro if base.scope is not None]
    return _functions(base.own_member(run, name) for name in names for base in owners)


def _functions(members: Iterable[Value | None]) -> list[Function]:
    unwrapped = (getattr(member, "function", member) for member in members)
    return [function for function in unwrapped if type(function) is Function]


def _source_of_all(hooks: Iterable[Value | None]) -> str:
    return "".join(source_of(each.scope.module, each.node) for each in _functions(hooks))
