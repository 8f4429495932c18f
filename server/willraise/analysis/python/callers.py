"""Finds out whether a function's failure is meant, or handled wherever its file calls it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import cached_property

from willraise.engine.checking import muting, units
from willraise.engine.checking.checker import Failure
from willraise.engine.interpreter import handlers
from willraise.engine.loading import modules
from willraise.engine.syntax import identities
from willraise.engine.syntax.nodes import DEFINITIONS, body_nodes, last_name, nodes_in, root_name
from willraise.engine.values.kinds import Module, forced
from willraise.engine.values.run import Catch, Run
from willraise.sources.parsing.walking import Parents, lines_naming, nodes_on

_CONSTRUCTORS = ("__init__", "__post_init__", "__new__")
_MAX_DEPTH = 4
_ABOUT_CODE = ("__code__", "__name__", "__qualname__", "__doc__")


class Callers:
    """The uses of each function in one file."""

    def __init__(
        self,
        module: Module,
        bodies: Sequence[units.Body | None],
        outcome_of: Callable[[units.Body | None], units.UnitResult],
    ) -> None:
        self._module = module
        self._bodies = {body.node: body for body in bodies if body is not None}
        self._outcome_of = outcome_of
        self._uses: dict[str, list[ast.expr]] = {}

    def handle(self, run: Run, failure: Failure, body: units.Body) -> bool:
        """Whether the failure in a function is expected, or recovered from by all its callers."""
        return (
            muting.is_written_to_raise(failure, self._parents)
            or _leaves_it_to_a_base(failure, body)
            or self._is_never_defined(run, body)
            or self._is_template(run, body)
            or self._handle(run, failure, body, _MAX_DEPTH)
        )

    def _is_never_defined(self, run: Run, body: units.Body) -> bool:
        """Whether a function is in a branch of the top level that isn't taken here."""
        outermost = (*body.parents, body.node)[0]
        if isinstance(self._parents.get(outermost), ast.Module) or outermost.decorator_list:
            return False
        namespace = modules.namespace_of(run, self._module)
        if namespace is None or outermost.name not in namespace.binders:
            return False
        value = modules.global_of(run, self._module, outermost.name)
        node = getattr(value and forced(run, value), "node", outermost)
        return value is None or node is not outermost

    def _is_template(self, run: Run, body: units.Body) -> bool:
        """Whether a function is written for a framework that interprets source, and isn't called.

        It shows in the function's words, or its decorators, coming from that framework's module.
        """
        uses = self._uses_of(body.node.name)
        if any(map(self._is_callee, uses)):
            return False
        nodes = nodes_in([*body.node.decorator_list, *body_nodes(body.node)])
        callees = {root_name(node.func) for node in nodes if isinstance(node, ast.Call)}
        for name in sorted(filter(None, callees | set(map(root_name, body.node.decorator_list)))):
            found = modules.global_of(run, self._module, name)
            scope = getattr(found and forced(run, found), "scope", None)
            home = scope.module if scope is not None else self._module
            if home is not self._module and muting.interprets_source(home):
                return True
        return False

    def _handle(self, run: Run, failure: Failure, body: units.Body, depth: int) -> bool:
        owners = (*body.parents, body.node)
        decorators = (decorator for owner in owners for decorator in owner.decorator_list)
        if any(muting.is_excused(run, self._module, each, failure.verdict) for each in decorators):
            return True
        if muting.is_marked_to_fail(run, self._module, owners):
            return True
        functions = (owner for owner in owners if isinstance(owner, DEFINITIONS))
        if muting.is_patched_beforehand(run, self._module, next(functions), failure.verdict):
            return True
        owner = body.parents[-1] if body.parents else None
        is_constructor = body.node.name in _CONSTRUCTORS and owner is not None
        uses = self._uses_of(owner.name if owner and is_constructor else body.node.name)
        uses = [use for use in uses if not _is_within(use, body.node)]
        if isinstance(owner, DEFINITIONS):
            uses = [use for use in uses if _is_within(use, owner)]
        uses = [use for use in uses if getattr(self._parents[use], "attr", "") not in _ABOUT_CODE]
        is_callback = not (uses and all(map(self._is_callee, uses)))
        # A function that only its decorator knows, such as a route, runs long after.
        if not uses and not identities.is_test(self._module):
            is_callback = not muting.is_refused_by_a_library(run, failure)
        if is_callback and self._expect_errors(run, body.parents):
            return True
        return bool(uses and depth) and all(self._covers(run, failure, use, depth) for use in uses)

    def _covers(self, run: Run, failure: Failure, use: ast.expr, depth: int) -> bool:
        call = self._parents.get(use)
        if isinstance(call, ast.keyword):
            call = self._parents.get(call)
        if not isinstance(call, ast.Call):
            return False
        if call.func is not use and muting.expects_errors(run, self._module, call):
            return True
        body = self._unit_of(call)
        clauses = self._outcome_of(body).call_sites.get(call)
        if clauses is None:
            # Nothing reaches the call as far as we can see, or it is in a lambda.
            return self._is_in_handler_or_lambda(call)
        catches = [Catch(each.copy) for each in clauses]
        if handlers.is_handled(run, failure.verdict.raised, catches):
            return True
        return body is not None and self._handle(run, failure, body, depth - 1)

    def _is_callee(self, use: ast.expr) -> bool:
        return getattr(self._parents[use], "func", None) is use

    def _unit_of(self, node: ast.AST) -> units.Body | None:
        current = self._parents.get(node)
        while current is not None and current not in self._bodies:
            current = self._parents.get(current)
        return self._bodies[current] if isinstance(current, DEFINITIONS) else None

    def _is_in_handler_or_lambda(self, node: ast.AST) -> bool:
        current: ast.AST | None = node
        while current is not None and not isinstance(current, ast.Try | ast.With | ast.Lambda):
            current = self._parents.get(current)
        return current is not None

    def _expect_errors(self, run: Run, parents: Sequence[ast.stmt]) -> bool:
        """Whether an enclosing function is ready for errors, so that its callbacks may fail."""
        functions = [parent for parent in parents if isinstance(parent, DEFINITIONS)]
        if functions and identities.is_test(self._module):
            return True
        return any(
            isinstance(node, ast.ExceptHandler)
            or (isinstance(node, ast.Call) and muting.expects_errors(run, self._module, node))
            for function in functions
            for node in nodes_in(body_nodes(function))
        )

    @cached_property
    def _parents(self) -> Parents:
        assert self._module.parsed is not None
        return Parents(self._module.parsed.tree)

    def _uses_of(self, name: str) -> list[ast.expr]:
        parsed = self._module.parsed
        assert parsed is not None
        if name not in self._uses:
            self._uses[name] = [
                node
                for node in nodes_on([parsed.tree], lines_naming(parsed, [name]))
                if isinstance(node, ast.Name | ast.Attribute)
                and isinstance(node.ctx, ast.Load)
                and last_name(node) == name
            ]
        return self._uses[name]


def _leaves_it_to_a_base(failure: Failure, body: units.Body) -> bool:
    """Whether a method falls back on the one that it overrides, which refuses whatever it gets."""
    member = getattr(failure.node, "func", failure.node)
    if not isinstance(member, ast.Attribute) or member.attr != body.node.name:
        return False
    is_decided = failure.blame.node is not None or not failure.verdict.raised.explicit
    return last_name(member.value) == "super" and not is_decided


def _is_within(node: ast.expr, function: units.Definition) -> bool:
    return function.lineno <= node.lineno <= (function.end_lineno or 0)
