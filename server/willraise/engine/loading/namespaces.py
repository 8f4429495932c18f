"""A module's or a class's body, evaluated one name at a time."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from willraise.engine.effects import module_writes
from willraise.engine.interpreter import expressions, statements
from willraise.engine.loading import sharing
from willraise.engine.objects import construction
from willraise.engine.syntax import mutations
from willraise.engine.syntax.bindings import Bindings
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    bound_names,
    changed_names,
)
from willraise.engine.values.frames import Frame, Namespace
from willraise.engine.values.joins import join
from willraise.engine.values.kinds import (
    NONE,
    Class,
    Const,
    Maybe,
    Unknown,
    Value,
    is_none,
    with_deps,
)
from willraise.engine.values.origins import Assumption, Shared
from willraise.engine.values.run import Run

END = 1 << 30
"""The position after every statement."""


class LazyNamespace(Namespace):
    """Runs the statements that bind or change a name when the name is first read."""

    def __init__(
        self,
        bindings: Bindings,
        scope: Frame,
        on_value: Callable[[Run, str, Value], None] | None = None,
    ) -> None:
        super().__init__(bindings, scope)
        self.on_value = on_value
        self._frames: dict[int, Frame] = {}
        self._assumed: dict[int, frozenset[Assumption]] = {}
        self._busy: set[int] = set()
        scope.namespace, scope.position, scope.local = self, END, False

    @property
    def is_running(self) -> bool:
        return bool(self._busy)

    def get(self, run: Run, name: str) -> Value | None:
        if name in self.values:
            return self.values[name]
        if name not in self.binders:
            return None
        value = self._value(run, name, END)
        if self._busy.intersection(self._positions(name)):
            return value
        if value is not None:
            if self.on_value is not None:
                self.on_value(run, name, value)
            value = self._published(run, name, value)
        self.values[name] = value
        return value

    def get_before(self, run: Run, name: str, position: int) -> Value | None:
        if name not in self.binders:
            return None
        if self._positions(name)[-1] < position:
            value = self.get(run, name)
            return value.initial if type(value) is sharing.Rebound else value
        return self._value(run, name, position)

    def _positions(self, name: str) -> list[int]:
        changers = self.bindings.changers.get(name)
        return sorted({*self.binders[name], *changers}) if changers else self.binders[name]

    def _value(self, run: Run, name: str, before: int) -> Value | None:
        value: Value | None = None
        assumed: frozenset[Assumption] = frozenset()
        for position in self._needed(name, before):
            slots = self._execute(run, position).slots
            assumed |= self._assumed.get(position, frozenset())
            new = slots.get(name)
            if type(new) is Maybe:
                value = new.value if value is None else join(value, new.value)
            elif new is not None:
                value = new
        return value if value is None else sharing.resting_on(value, assumed)

    def _needed(self, name: str, before: int) -> list[int]:
        """The statements to run: those from the last plain binding on."""
        positions = [p for p in self._positions(name) if p < before]
        for index in range(len(positions) - 1, 0, -1):
            position = positions[index]
            plain = isinstance(self.body[position], (*DEFINITIONS, ast.ClassDef, ast.ImportFrom))
            if plain and position in self.binders[name] and position not in self._busy:
                return positions[index:]
        return positions

    def _execute(self, run: Run, position: int) -> Frame:
        frame = self._frames.get(position)
        if frame is not None:
            return frame
        statement, scope = self.body[position], self.scope
        if isinstance(statement, ast.Delete):
            return Frame(None, scope.module, None, {})

        def execute(inner: Run) -> Value:
            frame = Frame(inner.state, scope.module, scope.parent, {})
            frame.local, frame.namespace, frame.position = False, self, position
            frame.cls, frame.prefix = scope.cls, scope.prefix
            inner.frame = self._frames[position] = frame
            statements.execute(inner, statement, frame)
            if changes and inner.state.originals:
                self.applied.add(statement)
            return NONE

        changes = not isinstance(statement, (*DEFINITIONS, ast.ClassDef)) and any(
            changed_names(statement)
        )
        self._busy.add(position)
        try:
            result, assumed = sharing.evaluate(run, scope, execute, keep_writes=changes)
        except BaseException:
            self._frames.pop(position, None)
            raise
        finally:
            self._busy.discard(position)
        if assumed:
            self._assumed[position] = assumed
        if result is not NONE:
            names = [*bound_names([statement]), *self._changed_data(statement)]
            slots = {name: Unknown(why="its definition could not be evaluated") for name in names}
            slots |= self._instances(run, position)
            self._frames[position] = Frame(None, scope.module, None, slots)
        return self._frames[position]

    def _instances(self, run: Run, position: int) -> dict[str, Unknown]:
        """The variable of `name = Class(...)`, whose class is known however the call goes."""
        match self.body[position]:
            case ast.Assign([ast.Name(name)], ast.Call(callee)):
                pass
            case ast.AnnAssign(ast.Name(name), _, ast.Call(callee)):
                pass
            case _:
                return {}
        scope = Frame(None, self.scope.module, self.scope.parent, {})
        scope.local, scope.namespace, scope.position = False, self, position
        cls, _ = sharing.evaluate(run, scope, lambda own: expressions.evaluate(own, callee, scope))
        if type(cls) is not Class or not construction.makes_itself(cls):
            return {}
        return {name: Unknown(cls=cls, why="its call wasn't followed")}

    def _changed_data(self, statement: ast.stmt) -> Iterator[str]:
        """The variables that a statement changes, leaving out imports, functions and classes."""
        for name in changed_names(statement):
            binders = (self.body[position] for position in self.binders.get(name, ()))
            if any(isinstance(binder, ast.Assign | ast.AnnAssign) for binder in binders):
                yield name

    def _published(self, run: Run, name: str, value: Value) -> Value:
        module = self.scope.module
        if results := sharing.memo(value, module, name):
            return results
        sharing.publish(value.value if type(value) is sharing.Assumed else value, module, name)
        if self.scope.cls is not None:
            binder = self.body[self.binders[name][-1]]
            if isinstance(binder, DEFINITIONS):
                return value
            if isinstance(binder, ast.Assign) and sharing.may_be_filled_in(value, module):
                origin = Shared(module.file, self.scope.cls.name, name)
                value = with_deps(value, frozenset({origin}))
            return sharing.rebound(value, name, mutations.storing_on_class(module, name))
        is_blank = is_none(value) or (module.users and type(value) is Const)
        if is_blank and mutations.matches(name, module_writes.by_own_code(run, module).names):
            return sharing.Rebound(value, None)
        if is_blank and not module.file.stdlib:
            # Another module may fill in the blank. A verdict looks for that.
            value = with_deps(value, frozenset({Shared(module.file, "", name)}))
        return sharing.rebound(value, name, mutations.rebinding(module, name))
