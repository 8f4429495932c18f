"""Checks method calls on `self.x` and on annotated parameters, whose values aren't known."""

from __future__ import annotations

import ast
from functools import partial

from willraise.analysis.python.receiver_clues import clues_to
from willraise.base.facts import Fact
from willraise.engine.checking.checker import Checker
from willraise.engine.checking.declared_results import has_literals
from willraise.engine.loading import modules
from willraise.engine.objects import attributes
from willraise.engine.syntax.nodes import last_name
from willraise.engine.values import module_files
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    Bound,
    Class,
    Function,
    Maybe,
    Module,
    Unknown,
    Value,
    forced,
)
from willraise.engine.values.origins import Assumption
from willraise.engine.values.run import OPERATION_STEPS, Run
from willraise.sources.text_index import BASE, defines

_BUILTIN_METHODS = frozenset(name for cls in (str, bytes, list, dict, set) for name in dir(cls)) | {
    "debug",
    "info",
    "warning",
    "error",
    "exception",
    "write",
    "put",
    "to",
    "view",
    "size",
}
"""Names so common on objects with no Python source that they don't justify starting jedi."""
_RECEIVER: Fact[tuple[Class, bool] | None] = Fact()


def check_call(run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
    """An observer that tries a call on an unknown receiver as one on its inferred class."""
    callee = callee.function if type(callee) is Bound else callee
    method, checker = node.func, run.checker
    if type(callee) is not Unknown or not isinstance(method, ast.Attribute):
        return
    assert isinstance(checker, Checker)
    frame = run.frame.host or run.frame
    match method.value:
        case ast.Name(id=name) if name != "self" and frame.function is not None:
            scope: ast.AST | None = frame.function.node
        case ast.Attribute(value=ast.Name(id="self"), attr=name) if frame.function and frame.cls:
            # An attribute is the same in every method of its class.
            scope = frame.cls.node
        case _:
            return
    if run.strict or not has_literals(arguments):
        return
    about = (scope, name, method.attr in _BUILTIN_METHODS)
    found = frame.module.derived.keep(_RECEIVER, partial(_receiver, run, frame, method), about)
    if found is None or type(attributes.member(run, found[0], method.attr)) is not Function:
        return
    receiver = Unknown(cls=found[0], why="an inferred receiver")
    receiver.exact = found[1]
    assumption = Assumption(f"{ast.unparse(method.value)} is an instance of {found[0].name}")
    bound = partial(attributes.get, run, receiver, method.attr)
    checker.suppose(node, bound, arguments, assumption, OPERATION_STEPS)


def _receiver(run: Run, frame: Frame, method: ast.Attribute) -> tuple[Class, bool] | None:
    """The receiver's class, and whether it is that very class and no subclass."""
    clues = clues_to(run, frame, method.value)
    classes = {clue.cls for clue in clues}
    if None not in classes:
        cls = classes.pop() if len(classes) == 1 else None
    elif len(classes) > 2 or method.attr in _BUILTIN_METHODS or not frame.module.users:
        return None
    else:
        cls = _inferred(run, frame.module, method)
    if cls is None or cls.scope is None or cls.scope.module.file.stdlib:
        return None
    is_built = all(clue.is_built for clue in clues)
    return cls, is_built or not _may_have_subclasses(run, frame.module, cls)


def _inferred(run: Run, module: Module, method: ast.Attribute) -> Class | None:
    from willraise.analysis.python.jedi_types import infer_class

    assert module.parsed is not None
    sources = run.program.sources
    found = infer_class(sources, module.parsed, module.parsed.lines.node_span(method.value))
    if found is None:
        return None
    path, name, line = found
    home = (
        module
        if path == module.parsed.path
        else module_files.module_of(run, sources.identify(path))
    )
    value = modules.attribute(run, home, name)
    cls = forced(run, value) if value and type(value) is not Maybe else None
    return cls if type(cls) is Class and cls.node and cls.node.lineno == line else None


def _may_have_subclasses(run: Run, module: Module, cls: Class) -> bool:
    """Whether the class is an interface, or its package or the checked file derives from it."""
    assert cls.scope is not None and cls.node is not None
    if cls.abstract or any(last_name(base) in ("ABC", "Protocol") for base in cls.node.bases):
        return True
    is_derived_here = module.parsed and defines(module.parsed.text, BASE + cls.name)
    return bool(is_derived_here) or run.program.sources.has_subclass(
        cls.scope.module.file, cls.name
    )
