"""Checks method calls on `self.x` and on annotated parameters, whose values aren't known."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from willraise.engine import attributes, containers, modules, names, sharing
from willraise.engine.arguments import Arguments
from willraise.engine.frames import Frame
from willraise.engine.origins import Assumption, written
from willraise.engine.raising import Raised
from willraise.engine.run import OutOfSteps, Run
from willraise.engine.syntax import (
    DEFINITIONS,
    bound_names,
    last_name,
    parameters_of,
    statements_in,
)
from willraise.engine.values import Bound, Class, Function, Maybe, Module, Unknown, Value
from willraise.sources.outline import body_of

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
_MAX_FILES_SEARCHED = 200
_Assignment = tuple[ast.stmt, ast.Assign | ast.AnnAssign]


def check_call(run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
    """An observer that tries a call on an unknown receiver as one on its inferred class."""
    callee = callee.function if type(callee) is Bound else callee
    method, checker = node.func, run.checker
    if type(callee) is not Unknown or not isinstance(method, ast.Attribute) or checker is None:
        return
    frame = run.frame.host or run.frame
    if run.strict or frame.function is None or not _has_literals(arguments):
        return
    # An attribute is the same in every method of its class.
    scope: Class | Function | None = (
        frame.cls if isinstance(method.value, ast.Attribute) else frame.function
    )
    key = (
        "receiver",
        scope and scope.node,
        ast.dump(method.value),
        method.attr in _BUILTIN_METHODS,
    )
    if key not in frame.module.cache:
        frame.module.cache[key] = _receiver(run, frame, method)
    found: tuple[Class, bool] | None = frame.module.cache[key]
    if found is None or type(attributes.member(run, found[0], method.attr)) is not Function:
        return
    receiver = Unknown(cls=found[0], why="an inferred receiver")
    receiver.exact = found[1]
    assumption = Assumption(f"{ast.unparse(method.value)} is an instance of {found[0].name}")
    checker.suppose(node, lambda: attributes.get(run, receiver, method.attr), arguments, assumption)


def _has_literals(arguments: Arguments) -> bool:
    """Whether a string or number that the user wrote is passed, or a keyword that may be wrong."""
    values = (value for value in arguments.args if type(value) is not Unknown)
    places = (place for value in values for place in written(containers.deep_deps(value, 2)))
    return bool(arguments.keywords) or any(type(p.value) in (str, int, float) for p in places)


def _receiver(run: Run, frame: Frame, method: ast.Attribute) -> tuple[Class, bool] | None:
    """The receiver's class, and whether it is that very class and no subclass."""
    clues = _clues(frame, method.value)
    if clues is None:
        return None
    classes = {
        _class_named(run, frame, clue.func if isinstance(clue, ast.Call) else clue)
        for clue in clues
    }
    if classes and Ellipsis not in classes:
        cls = classes.pop() if len(classes) == 1 else None
    elif method.attr in _BUILTIN_METHODS or None in classes or not frame.module.users:
        return None
    else:
        cls, clues = _inferred(run, frame.module, method), []
    if type(cls) is not Class or cls.scope is None or cls.scope.module.file.stdlib:
        return None
    is_built = bool(clues) and all(isinstance(clue, ast.Call) for clue in clues)
    return cls, is_built or not _may_have_subclasses(run, frame.module, cls)


def _clues(frame: Frame, receiver: ast.expr) -> list[ast.expr] | None:
    """The annotations, or else the assigned values, of a receiver. None if it is hopeless."""
    assert frame.function is not None
    function = frame.function.node
    match receiver:
        case ast.Name(id=name) if name != "self":
            annotation = _annotation_of(function, name)
            return _named_types(annotation) if annotation else None
        case ast.Attribute(value=ast.Name(id="self"), attr=name) if frame.cls and frame.cls.node:
            declared: list[ast.expr] = []
            assigned: list[ast.expr] = []
            for method, statement in _assignments(frame.module, frame.cls.node)[name]:
                value = statement.value
                if isinstance(statement, ast.AnnAssign):
                    declared.append(statement.annotation)
                elif isinstance(value, ast.Name) and (of := _annotation_of(method, value.id)):
                    declared.append(of)
                elif isinstance(value, ast.Call):
                    assigned.append(value)
                elif not (isinstance(value, ast.Constant) and value.value is None):
                    return None
            types = [_named_types(each) for each in declared]
            return (
                None if None in types else [*(t for each in types for t in each or ()), *assigned]
            )
    return None


def _assignments(module: Module, cls: ast.ClassDef) -> dict[str, list[_Assignment]]:
    """For each attribute, the statements that set it, each with its method."""
    key = ("assignments", cls)
    if key not in module.cache:
        module.cache[key] = found = defaultdict(list)
        for member in cls.body:
            is_method = isinstance(member, DEFINITIONS)
            for node in (
                statements_in(body_of(member)) if isinstance(member, DEFINITIONS) else [member]
            ):
                for name in _attributes_set(node, is_method):
                    found[name].append((member, node))
    assignments: dict[str, list[_Assignment]] = module.cache[key]
    return assignments


def _attributes_set(statement: ast.stmt, is_in_method: bool) -> Iterator[str]:
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return
    for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
        match target:
            case ast.Attribute(value=ast.Name(id="self"), attr=name) if is_in_method:
                yield name
            case ast.Name(id=name) if not is_in_method:
                yield name


def _annotation_of(function: ast.AST, name: str) -> ast.expr | None:
    """The annotation of a parameter that the function does not rebind."""
    if not isinstance(function, DEFINITIONS):
        return None
    annotation = next((arg.annotation for arg in parameters_of(function) if arg.arg == name), None)
    is_packed = any(arg and arg.arg == name for arg in (function.args.vararg, function.args.kwarg))
    if annotation is None or is_packed or name in bound_names(body_of(function)):
        return None
    return annotation


def _named_types(annotation: ast.expr) -> list[ast.expr] | None:
    """The classes in an annotation, without None. None if it is more than a union of names."""
    match annotation:
        case ast.Name() | ast.Attribute():
            return [annotation]
        case ast.Constant(value=None):
            return []
        case ast.Constant(value=str(text)) if re.fullmatch(r"[\w.|\[\] ]{1,200}", text):
            try:
                return _named_types(ast.parse(text.strip(), mode="eval").body)
            except SyntaxError:
                return None
        case ast.Subscript(value=outer, slice=inner) if last_name(outer) == "Optional":
            return _named_types(inner)
        case ast.BinOp(op=ast.BitOr()):
            left, right = _named_types(annotation.left), _named_types(annotation.right)
            return None if left is None or right is None else left + right
    return None


def _class_named(run: Run, frame: Frame, node: ast.expr) -> object:
    """The class that a dotted name is; Ellipsis if jedi might tell; None if nothing can."""
    try:
        value = _value_named(run, frame, node)
    except (Raised, OutOfSteps):
        return None
    if type(value) is Class:
        return value
    is_missing = type(value) is Unknown and value.name and value.why != "not defined"
    return None if is_missing else Ellipsis


def _value_named(run: Run, frame: Frame, node: ast.expr) -> Value:
    if isinstance(node, ast.Attribute):
        return attributes.get(run, _value_named(run, frame, node.value), node.attr)
    return names.read(run, frame, node.id) if isinstance(node, ast.Name) else Unknown()


def _inferred(run: Run, module: Module, method: ast.Attribute) -> Class | None:
    from willraise.analysis.jedi_types import infer_class

    assert module.parsed is not None
    sources = run.program.sources
    found = infer_class(sources, module.parsed, module.parsed.lines.node_span(method.value))
    if found is None:
        return None
    path, name, line = found
    home = module if path == module.parsed.path else modules.module_of(run, sources.identify(path))
    value = modules.attribute(run, home, name)
    cls = sharing.forced(run, value) if value and type(value) is not Maybe else None
    return cls if type(cls) is Class and cls.node and cls.node.lineno == line else None


def _may_have_subclasses(run: Run, module: Module, cls: Class) -> bool:
    """Whether the class is an interface, or its package or the checked file derives from it."""
    assert cls.scope is not None and cls.node is not None
    if cls.abstract or any(last_name(base) in ("ABC", "Protocol") for base in cls.node.bases):
        return True
    sources, home = run.program.sources, cls.scope.module
    files = sources.mentions(home.file, cls.name)
    if len(files) > _MAX_FILES_SEARCHED:
        return True
    texts = [each.parsed.text for each in (module, home) if each.parsed]
    texts += (sources.files.read_text(file.path) or "" for file in files if file.path)
    derives = re.compile(rf"^\s*class \w+\([^)]*\b{cls.name}\b", re.MULTILINE)
    return any(map(derives.search, texts))
