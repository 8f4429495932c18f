"""Assigning and deleting attributes."""

from __future__ import annotations

import ast

from willraise.engine.effects import forgetting, skipping
from willraise.engine.interpreter import calls
from willraise.engine.loading import sharing
from willraise.engine.objects import attributes, builtin_members
from willraise.engine.syntax.nodes import bound_names
from willraise.engine.values import branching
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import (
    CONTENT,
    NONE,
    OPEN,
    TRUE,
    Box,
    Builtin,
    Class,
    Const,
    Function,
    Instance,
    Maybe,
    Module,
    Property,
    Seq,
    Table,
    TypeForm,
    Union,
    Unknown,
    Value,
)
from willraise.engine.values.raising import error
from willraise.engine.values.run import Run


def put(run: Run, target: Value, name: str, value: Value) -> None:
    """`target.name = value`."""
    if type(target) is Union:

        def put_in(option: Value) -> Value:
            put(run, option, name, value)
            return NONE

        branching.each_option(run, target, put_in)
    elif type(target) is Instance:
        hook = attributes.member(run, target.cls, "__setattr__")
        if hook is not None and hook is not builtin_members.member(object, "__setattr__"):
            calls.call(run, hook, Arguments([target, Const(name), value]))
        else:
            put_plainly(run, target, name, value)
    elif type(target) in (Class, Module, Function, Builtin):
        assert isinstance(target, Box)
        if type(target) is Class and type(value) is Const and run.frame.namespace is not None:
            value = value if run.state.owns(target) else sharing.Replaced(value)
        if type(target) is Class and attributes.metaclass_defines(target, "__setattr__"):
            value = forgetting.perhaps(value, why="assigned through a metaclass")
        elif type(target) is Class and name == "__bases__":
            run.state.write(target, OPEN, TRUE)
        elif not (run.state.owns(target) or run.nesting) and skipping.as_callback(run, value):
            # It is installed as a hook, which whoever reads the variable may call.
            forgetting.forget(run, value)
        elif type(target) is Module and not run.nesting and _is_empty_container(value):
            # The module's functions are meant to fill it.
            forgetting.forget(run, value)
        elif type(target) is Module and target.name == "sys" and name != "argv":
            # The interpreter itself uses it, as it writes to `sys.stdout`.
            forgetting.forget(run, value)
        run.state.write(target, name, value)
    elif type(target) is TypeForm and (aliased := _aliased(target)) is not None:
        put(run, aliased, name, value)
    elif type(target) is Const and target.value is None:
        raise attributes.missing(run, target, name)
    elif type(target) is Unknown and target.own is not None and _is_kept(run, target, name, value):
        run.state.write(target.own, name, value)
    else:
        skipping.store_in_unknown(run, target, name, value)


def put_plainly(run: Run, target: Instance, name: str, value: Value) -> None:
    """Sets an instance's attribute as `object.__setattr__` does."""
    found = attributes.member(run, target.cls, name)
    if type(found) is Property and not found.cached:
        if found.setter is None:
            message = f"property {name!r} of {target.cls.name!r} object has no setter"
            raise error(run, AttributeError, message, value.deps)
        calls.call(run, found.setter, Arguments([target, value]))
        return
    if (
        type(found) is Instance
        and (setter := attributes.member(run, found.cls, "__set__")) is not None
    ):
        calls.call(run, setter, Arguments([found, target, value]))
        return
    if name in ("__class__", "__dict__"):
        forgetting.forget(run, target)
        run.state.write(target, attributes.RECLASSED if name == "__class__" else OPEN, TRUE)
        return
    is_rewritten = type(found) is Maybe and attributes.is_rewritten(target.cls, name)
    is_unknown = type(found) is Unknown and found.cls is None
    if (is_unknown or is_rewritten) and _may_be_managed(target.cls, name):
        forgetting.forget(run, target)
    if (is_unknown or is_rewritten) and (name not in target.slots or OPEN in target.slots):
        value = forgetting.perhaps(value, why="assigned through an unknown descriptor")
    run.state.write(target, name, value)


def delete(run: Run, target: Value, name: str) -> None:
    """`del target.name`."""
    if type(target) is Instance and _customises_deletion(run, target.cls, name):
        run.doubts += 1
        forgetting.forget(run, target)
    elif type(target) is Instance and name in target.slots:
        run.state.write(target, name, None)
    elif isinstance(target, Box):
        run.doubts += 1
        run.state.write(target, name, Maybe(Unknown(why="deleted")))
    else:
        skipping.store_in_unknown(run, target, name, Unknown())


def _is_kept(run: Run, receiver: Unknown, name: str, value: Value) -> bool:
    """Whether a dict that is put on an unknown `self` can be read back. If not, none can."""
    assert receiver.own is not None
    run.state.write(receiver.own, name, None)
    if type(value) is not Table or value.kind is not dict or value.published:
        return False
    hooks = (name, "__setattr__", "__getattribute__")
    bases = receiver.cls.mro if receiver.cls is not None else ()
    return not any(base.scope and base.defines(hook) for base in bases for hook in hooks)


def _may_be_managed(cls: Class, name: str) -> bool:
    """Whether a class makes a member as descriptors are made, so that a setter may run."""
    for statement in (each for base in cls.mro for each in getattr(base.node, "body", ())):
        is_made = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call)
        is_decorated = bool(getattr(statement, "decorator_list", None))
        if (is_made or is_decorated) and name in bound_names([statement]):
            return True
    return False


def _is_empty_container(value: Value) -> bool:
    return isinstance(value, Seq | Table) and not value.slots[CONTENT]


def _customises_deletion(run: Run, cls: Class, name: str) -> bool:
    if any(base.host is None and base.defines("__delattr__") for base in cls.mro):
        return True
    found = attributes.member(run, cls, name)
    if type(found) is Instance:
        return attributes.member(run, found.cls, "__delete__") is not None
    return type(found) is Property and not found.cached


def _aliased(form: TypeForm) -> Class | None:
    """The class with source that `Class[...]` or `Annotated[Class, ...]` passes attributes to."""
    inner = form.args[0] if type(form.origin) is not Class and form.args else form.origin
    return inner if type(inner) is Class and inner.scope is not None else None
