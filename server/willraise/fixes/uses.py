"""Proves that an edit changes nothing but the operation that fails. In doubt, it doesn't."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from willraise.engine.syntax.nodes import DEFINITIONS, bound_names
from willraise.fixes.flows import Flows, Held
from willraise.fixes.importers import Importers
from willraise.fixes.options import option_at
from willraise.fixes.source import Source

_MAX_STEPS = 200
_INERT = (
    *(ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.List, ast.Tuple, ast.Set, ast.Dict),
    *(ast.BinOp, ast.UnaryOp, ast.JoinedStr, ast.FormattedValue, ast.IfExp, ast.BoolOp),
    *(ast.Compare, ast.Slice),
)
_READ_HOOKS = {
    ast.Attribute: {"__getattr__", "__getattribute__", "__get__"},
    ast.Subscript: {"__getitem__", "__missing__"},
}


@dataclass
class Uses:
    """Follows values to one operation."""

    source: Source
    operation: ast.AST
    """The call that fails, in `source`."""
    importers: Importers
    fails_on_every_pass: bool = False
    """Whether the loops around the operation, if there are any, never get past it."""
    inner_calls: Collection[ast.AST] = ()
    """The calls in the user's own functions on the way from the operation to the raise."""
    constructors: Collection[ast.AST] = ()
    """The calls that made the objects which the operation is given."""
    _answers: dict[ast.AST, bool] = field(default_factory=dict)

    def is_private(self, source: Source, node: ast.AST) -> bool:
        """Whether an expression, keyword or key serves only runs of the operation that fail."""
        if node not in self._answers:
            ends = self._ends(source, node, self._is_on_the_way)
            self._answers[node] = ends is not None and len(ends) == 1 and self._fails(ends[0])
        return self._answers[node]

    def is_read_only_by(self, source: Source, node: ast.AST, reader: ast.AST) -> bool:
        """Whether an expression's value gets to one other, and nowhere else."""
        return self._ends(source, node, lambda held: held.node is reader) is not None

    def may_edit(self, source: Source) -> bool:
        """Whether a file is the one that is checked, or another that the project owns."""
        return source is self.source or not self.importers.project.leaves_out(source.path)

    def is_inert(self, expression: ast.AST) -> bool:
        """Whether evaluating an expression does nothing but give a value."""
        methods = self._methods()
        for node in ast.walk(expression):
            if isinstance(node, ast.expr) and not isinstance(node, _INERT):
                return False
            hooks = {*_READ_HOOKS.get(type(node), ()), getattr(node, "attr", None)}
            if not hooks.isdisjoint(methods):
                return False
        return True

    def is_steady(self, source: Source, expression: ast.AST) -> bool:
        """Whether an inert expression has the same value each time that it is reached."""
        if not self.is_inert(expression):
            return False
        nodes = list(ast.walk(expression))
        if any(isinstance(node, ast.IfExp | ast.BoolOp) for node in nodes):
            # It is a switch, which the user flips between runs.
            return False
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        if not names.isdisjoint(source.declared_names):
            return False
        loops = list(_loops_around(source, expression))
        looks_inside = any(isinstance(node, ast.Attribute | ast.Subscript) for node in nodes)
        return not loops or not (looks_inside or names.intersection(bound_names(loops)))

    def can_be_changed(self, source: Source, node: ast.AST, use: ast.AST | None) -> bool:
        """Whether other files, or whoever runs a notebook, can put another value in a node's place.

        `use` is the expression by which the operation reads it.
        """
        if self.importers.takes_parameters(source):
            return True
        is_called_later = any(
            isinstance(n, DEFINITIONS) for n in self.source.ancestors(self.operation)
        )
        parts = list(ast.walk(use)) if use else []
        looks_inside = not use or any(isinstance(n, ast.Attribute | ast.Subscript) for n in parts)
        outermost = [node, *source.ancestors(node)][-2]
        variables = [(source, name) for name in bound_names([outermost])]
        variables = [] if isinstance(outermost, DEFINITIONS) else variables
        variables += ((self.source, part.id) for part in parts if isinstance(part, ast.Name))
        for home, name in variables:
            reads = self.importers.reads(home, name)
            others = [read for other, read in reads or () if other is not self.source]
            if is_called_later and (reads is None or (looks_inside and others)):
                return True
            if any(isinstance(getattr(read, "ctx", None), ast.Store | ast.Del) for read in others):
                return True
        return False

    def is_in_a_loop(self) -> bool:
        """Whether one run of the code around the operation can reach it several times."""
        return any(_loops_around(self.source, self.operation))

    @cached_property
    def _flows(self) -> Flows:
        return Flows(self.importers.reads, self._is_constructor)

    def _methods(self) -> set[str]:
        return {name for source in self.importers.known for name in source.function_names}

    def _ends(
        self, source: Source, node: ast.AST, is_end: Callable[[Held], bool]
    ) -> list[Held] | None:
        """The places where a value arrives; None if it may get anywhere else."""
        option = option_at(source, node)
        start = Held(source, option.value if option and option.key is node else node)
        ends, waiting, seen = [], [start], set()
        while waiting:
            held = waiting.pop()
            place = held.node.name if isinstance(held.node, ast.alias) else held.node
            if (step := (held.source, place, held.key, held.is_element)) in seen:
                continue
            seen.add(step)
            if isinstance(held.node, ast.alias):
                onward = self._flows.imported(held, held.node)
            elif is_end(held):
                ends.append(held)
                continue
            else:
                onward = self._flows.after(held)
            if onward is None or len(seen) > _MAX_STEPS:
                return None
            waiting += onward
        return ends

    def _is_on_the_way(self, held: Held, depth: int = 8) -> bool:
        """Whether it is part of the operation, or of a call that only the operation leads to."""
        source = held.source
        for node in (held.node, *source.ancestors(held.node)):
            if isinstance(node, ast.NamedExpr | ast.Lambda):
                return False
            if node is self.operation:
                return True
            if node in self.inner_calls and depth and not any(_loops_around(source, node)):
                functions = (n for n in source.ancestors(node) if isinstance(n, DEFINITIONS))
                calls = self._flows.calls_of(source, next(functions, node))
                return len(calls or ()) == 1 and all(
                    self._is_on_the_way(call, depth - 1) for call in calls or ()
                )
        return False

    def _fails(self, end: Held) -> bool:
        """Whether the operation fails each time that it gets this value."""
        loops = list(_loops_around(self.source, self.operation))
        if not loops or self.fails_on_every_pass:
            return True
        # With one loop, the pass that takes the value out is the one that fails.
        is_variable = isinstance(end.node, ast.Name) and end.node.id in bound_names(
            [getattr(loops[0], "target", ast.Pass())]
        )
        return len(loops) == 1 and end.is_element and is_variable

    def _is_constructor(self, source: Source, call: ast.Call) -> bool:
        """Whatever else it does with its arguments, it does it on the way to the failure."""
        if source is not self.source or call not in self.constructors:
            return False
        made, used = source.statement_of(call), source.statement_of(self.operation)
        blocks = (block for _, block in ast.iter_fields(source.parents[made]))
        block = next(block for block in blocks if isinstance(block, list) and made in block)
        between = block[block.index(made) : block.index(used)] if used in block else None
        jumps = (ast.Return, ast.Raise, ast.Break, ast.Continue)
        return between is not None and not any(
            isinstance(node, jumps) for statement in between for node in ast.walk(statement)
        )


def _loops_around(source: Source, node: ast.AST) -> Iterator[ast.AST]:
    """Those of the node's own function, with a comprehension as one for each of its clauses."""
    for outer in source.ancestors(node):
        if isinstance(outer, DEFINITIONS):
            return
        if isinstance(outer, ast.For | ast.AsyncFor | ast.While):
            yield outer
        yield from getattr(outer, "generators", ())
