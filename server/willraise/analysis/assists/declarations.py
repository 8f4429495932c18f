"""The values that a parameter or a field is declared to take, where no check is seen to test it.

They are only offered. A declaration proves nothing: `Literal["a"] | str` takes any string.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from willraise.engine.syntax.nodes import last_name, statements_in
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.hooks import CallHook
from willraise.engine.values.kinds import Class, Instance, Module, Unknown, Value, string_of
from willraise.engine.values.module_files import absolute_name
from willraise.engine.values.run import Run, Stop
from willraise.sources import ModuleFile, Sources


def declared_values(
    sources: Sources, file: ModuleFile, field: ast.arg | ast.AnnAssign
) -> list[str]:
    """The strings in an annotation's `Literal`, or in the `choices` that go with it."""
    reader = _Reader(sources)
    values = [*reader.of_type(file, field.annotation)]
    if isinstance(field, ast.AnnAssign):
        values += reader.of_choices(file, field.value)
    return list(dict.fromkeys(values))


class DeclarationFinder:
    """An observer that follows a string to the first declaration that lists values for it."""

    def __init__(self, text: str) -> None:
        self.values: list[str] = []
        self._text = text
        self._read: set[ast.AST] = set()

    def __call__(self, run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
        if type(run.hook) is not _Following and not run.nesting:
            run.hook = _Following(run.hook, self._entered)
        if type(callee) is Class:
            self._given(run, callee, arguments.keywords)

    def _entered(self, run: Run, frame: Frame) -> None:
        assert frame.function is not None
        signature = frame.function.node.args
        parameters = (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)
        for parameter in parameters:
            value = frame.slots.get(parameter.arg)
            if self._is_wanted(value):
                self._note(run, frame.module, parameter)
            elif type(value) is Instance:
                # A generated `__init__` has no frame, so its fields are met where they are used.
                self._given(run, value.cls, value.slots)
        if self.values:
            raise Stop("the declaration is found")

    def _given(self, run: Run, cls: Class, values: dict[str, Value]) -> None:
        names = {name for name, value in values.items() if self._is_wanted(value)}
        for owner in cls.mro if names else ():
            for field in owner.node.body if owner.node and owner.scope else ():
                if isinstance(field, ast.AnnAssign) and last_name(field.target) in names:
                    assert owner.scope is not None
                    self._note(run, owner.scope.module, field)

    def _is_wanted(self, value: Value | None) -> bool:
        return value is not None and string_of(value) == self._text

    def _note(self, run: Run, module: Module, field: ast.arg | ast.AnnAssign) -> None:
        if not self.values and field not in self._read:
            self._read.add(field)
            self.values = declared_values(run.program.sources, module.file, field)


class _Following:
    """A hook that tells of each function entered. It equals no other, so no call is reused."""

    def __init__(self, inner: CallHook, entered: Callable[[Run, Frame], None]) -> None:
        self.only_confirms = inner.only_confirms
        self._inner = inner
        self._entered = entered

    def for_shared_code(self) -> CallHook:
        return self._inner.for_shared_code()

    def call(self, run: Run, callee: Value, arguments: Arguments) -> Value:
        return self._inner.call(run, callee, arguments)

    def answer(
        self, run: Run, method: Unknown, receiver: Value | None, arguments: Arguments
    ) -> Value | None:
        return self._inner.answer(run, method, receiver, arguments)

    def pass_over(self, run: Run, frame: Frame, arguments: Arguments) -> Value | None:
        self._entered(run, frame)
        return self._inner.pass_over(run, frame, arguments)

    def enter_shared(self, run: Run, frame: Frame, enter: Callable[[Run, Frame], Value]) -> Value:
        return self._inner.enter_shared(run, frame, enter)


class _Reader:
    """Reads as a type checker does, so an alias that only type checkers import counts too."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._followed: set[tuple[ModuleFile, str]] = set()

    def of_type(self, file: ModuleFile, node: ast.expr | None) -> Iterator[str]:
        match node:
            case ast.Subscript(value=form, slice=inner) if last_name(form) == "Literal":
                yield from self._strings(file, inner)
            case ast.Subscript(slice=ast.Tuple(elts=parts)):
                # `Annotated` goes by other names too, and only its extras are calls.
                is_union = last_name(node.value) == "Union"
                extras = [part for part in parts if isinstance(part, ast.Call)]
                is_annotated = extras or last_name(node.value) == "Annotated"
                for part in parts if is_union else parts[:1] if is_annotated else ():
                    yield from self.of_type(file, part)
                for extra in extras:
                    yield from self.of_choices(file, extra)
            case ast.Subscript(slice=inner):
                yield from self.of_type(file, inner)
            case ast.BinOp(left, ast.BitOr(), right):
                yield from self.of_type(file, left)
                yield from self.of_type(file, right)
            case ast.Constant(str(text)):
                yield from self.of_type(file, _quoted(text))
            case ast.Name(name):
                for home, value in self._definitions(file, name):
                    yield from self.of_type(home, value)

    def of_choices(self, file: ModuleFile, node: ast.expr | None) -> Iterator[str]:
        """`choices` as argparse is given it: a keyword, or a key of a field's metadata."""
        for part in ast.walk(node) if isinstance(node, ast.Call) else ():
            if isinstance(part, ast.keyword) and part.arg == "choices":
                yield from self._strings(file, part.value)
            elif isinstance(part, ast.Dict):
                for key, value in zip(part.keys, part.values, strict=True):
                    if isinstance(key, ast.Constant) and key.value == "choices":
                        yield from self._strings(file, value)

    def _strings(self, file: ModuleFile, node: ast.expr) -> Iterator[str]:
        parts: list[tuple[ModuleFile, ast.expr]] = []
        match node:
            case ast.Constant(str(text)):
                yield text
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                parts = [(file, item) for item in items]
            case ast.BinOp(left, ast.Add(), right):
                parts = [(file, left), (file, right)]
            case ast.Starred(value):
                parts = [(file, value)]
            case ast.Subscript(value=form) if last_name(form) == "Literal":
                parts = [(file, node.slice)]
            case ast.Name(name):
                parts = list(self._definitions(file, name))
        for home, part in parts:
            yield from self._strings(home, part)

    def _definitions(self, file: ModuleFile, name: str) -> Iterator[tuple[ModuleFile, ast.expr]]:
        """What a module assigns to a name, or the module that it imports the name from."""
        if file.path is None or file.stdlib or (file, name) in self._followed:
            return
        self._followed.add((file, name))
        parsed = self._sources.parse_outline(file.path)
        for statement in statements_in(parsed.tree.body) if parsed else ():
            match statement:
                case ast.Assign([ast.Name(bound)], value) | ast.AnnAssign(
                    ast.Name(bound), _, ast.expr() as value
                ) if bound == name:
                    yield file, value
                case ast.ImportFrom(names=aliases):
                    for alias in (each for each in aliases if (each.asname or each.name) == name):
                        origin = absolute_name(Module(file), statement)
                        if origin and (source := self._sources.find(origin, file)):
                            yield from self._definitions(source, alias.name)


def _quoted(annotation: str) -> ast.expr | None:
    try:
        return ast.parse(annotation, mode="eval").body
    except (SyntaxError, ValueError):
        return None
