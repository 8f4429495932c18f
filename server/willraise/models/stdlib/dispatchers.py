"""`functools.singledispatch`."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from willraise.models.declaring import unfollowed, wrapper_of
from willraise.models.toolkit import (
    CONTENT,
    DEFINITIONS,
    TRUE,
    Arguments,
    Builtin,
    Class,
    Frame,
    Function,
    Module,
    Run,
    Seq,
    TypeForm,
    Unknown,
    Value,
    calls,
    containers,
    expressions,
    forgetting,
    inheritance,
    is_exact,
    last_name,
    model_table,
    module_files,
    mutations,
    nodes_in,
    plain,
    statements,
)

_COMPLETE = "<complete>"


@model_table.function("functools.singledispatchmethod")
def _singledispatchmethod(run: Run, arguments: Arguments) -> Value:
    return Unknown(why="a method that dispatches on its argument")


@model_table.function("functools.singledispatch")
def _singledispatch(run: Run, arguments: Arguments) -> Value:
    default = arguments.get(0, "func")
    if type(default) is not Function:
        return Unknown(why="dispatches to an unknown function")
    pairs = containers.make_list(run, ())

    def add(run: Run, cls: Value, function: Value) -> Value:
        run.state.write(pairs, CONTENT, (*pairs.items, containers.make_tuple(run, (cls, function))))
        return function

    def register(run: Run, given: Arguments) -> Value:
        first, function = given.get(0, "cls") or Unknown(), given.get(1, "func")
        if function is not None:
            return add(run, first, plain(function))
        if type(first) is Function:
            return add(run, _annotated_class(run, first), first)
        if type(first) is not Class and type(first) is not TypeForm:
            return add(run, Unknown(), Unknown())
        return Builtin("register", lambda run, last: add(run, first, last.get(0) or Unknown()))

    def call(run: Run, given: Arguments) -> Value:
        chosen = None
        if given.args and _load_registrations(run, wrapper, default):
            chosen = _chosen(run, pairs, given.args[0], default)
        if chosen is None:
            forgetting.forget(run, default)
            forgetting.forget(run, containers.make_tuple(run, pairs.items))
            return unfollowed(run, given)
        return calls.call(run, chosen, given)

    wrapper = wrapper_of(run, default, call)
    wrapper.slots["register"] = Builtin("register", register)
    return wrapper


def _chosen(run: Run, pairs: Seq, subject: Value, default: Value) -> Value | None:
    """The function registered for the most specific class of `subject`, if that can be told."""
    if not is_exact(pairs.items):
        return None
    matching: dict[Value, Value] = {}
    for pair in pairs.items:
        if type(pair) is not Seq:
            return None
        for cls in inheritance.alternatives(pair.items[0]):
            matches = inheritance.is_instance(run, subject, cls)
            if matches is None:
                return None
            if matches:
                matching[cls] = pair.items[1]
    for cls, function in matching.items():
        if type(cls) is Class and all(
            inheritance.is_subclass(run, cls, other) for other in matching
        ):
            return function
    return None if matching else default


def _annotated_class(run: Run, function: Function) -> Value:
    args = function.node.args
    annotations = [arg.annotation for arg in (*args.posonlyargs, *args.args) if arg.annotation]
    if not annotations or not isinstance(annotations[0], ast.Name):
        return Unknown(why="an annotation that isn't a plain name")
    return expressions.evaluate(run, annotations[0], function.scope)


def _load_registrations(run: Run, wrapper: Builtin, default: Function) -> bool:
    """Runs the decorated definitions that a lazily read module has left out; False if unsure."""
    if run.state.owns(wrapper) or wrapper.slots.get(_COMPLETE) is TRUE:
        return True
    namespace, module = default.scope.namespace, default.scope.module
    if namespace is None or module.parsed is None or default.scope.cls:
        return False
    name = default.qualname
    found = [
        (position, statement)
        for position, statement in enumerate(namespace.body)
        if isinstance(statement, DEFINITIONS)
        for decorator in statement.decorator_list
        if _registrations([decorator], name)
    ]
    files = (f for f in run.program.sources.mentions(module.file, name) if f != module.file)
    others = [module_files.module_of(run, file) for file in files]
    if (
        run.checker is not None
        and run.checker.module is not module
        and "register" in run.checker.text
    ):
        run.checker.text.note_all()
        others.append(run.checker.module)
    counts = [_count_in(run, each, name) for each in (module, *others)]
    if counts[0] != len(found) or any(counts[1:]):
        return False
    outer, node = run.frame, run.node
    try:
        for position, statement in dict(found).items():
            frame = run.frame = Frame(run.state, module, None, {})
            frame.local, frame.namespace, frame.position = False, namespace, position
            statements.execute(run, statement, frame)
    finally:
        run.frame, run.node = outer, node
    run.state.write(wrapper, _COMPLETE, TRUE)
    return True


def _count_in(run: Run, module: Module, name: str) -> int:
    module_files.bindings_of(run, module)
    parts = mutations.naming(module, "register")
    return len({each for part in parts for each in _registrations([part.node], name)})


def _registrations(roots: Iterable[ast.AST], name: str) -> list[ast.AST]:
    """The places where some code reads `name.register`."""
    nodes = (node for node in nodes_in(roots, ()) if isinstance(node, ast.Attribute))
    return [node for node in nodes if node.attr == "register" and last_name(node.value) == name]
