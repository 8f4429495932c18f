"""Finds out whether a file handles an error wherever it calls the function that raises it."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from functools import cached_property

from willraise.engine.checking import assertions, units
from willraise.engine.checking.checker import Failure
from willraise.engine.interpreter import handlers
from willraise.engine.loading import modules
from willraise.engine.syntax import mutations
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    body_nodes,
    last_name,
    nodes_in,
    root_name,
    source_of,
)
from willraise.engine.values.kinds import Function, Module, forced
from willraise.engine.values.run import Catch, Program, Run
from willraise.sources.parsing.walking import Parents, lines_naming, nodes_on

_CONSTRUCTORS = ("__init__", "__post_init__", "__new__")
_EXCUSING_DECORATORS = ("patch", "skip", "mock", "jit", "script", "kernel")
_MAX_DEPTH = 4
_ABOUT_CODE = ("__code__", "__name__", "__qualname__", "__doc__")
_MARKS = re.compile(r"\bmark\.(?:xfail|skip\b)")
_EXPECTS_FAILURE = re.compile(r"\bmark\.xfail\b|\b(?:applymarker|add_marker)\(")
_EXPECTATION = re.compile(r"(?i)rais|suppress|catch(?!_warn)|throws")
_RAISER = re.compile(r"^_*(?:raise|throw|abort|fatal|die)(?:_(?!for_|if_|on_)|$)|(?:^|_)error$")
_WALKS_CODE = re.compile(r"ast\.(?:NodeVisitor|NodeTransformer|Call)\b")


class Callers:
    """The uses of each function in one file."""

    def __init__(
        self,
        program: Program,
        module: Module,
        bodies: Sequence[units.Body | None],
        outcome_of: Callable[[units.Body | None], units.UnitResult],
        options: units.Options,
    ) -> None:
        self._program = program
        self._module = module
        self._options = options
        self._bodies = {body.node: body for body in bodies if body is not None}
        self._outcome_of = outcome_of
        self._uses: dict[str, list[ast.expr]] = {}

    def handle(self, failure: Failure, body: units.Body) -> bool:
        """Whether the failure in a function is expected, or recovered from by all its callers."""
        with units.running(self._program, self._module, self._options) as run:
            return (
                _is_raising_idiom(failure.node)
                or _is_assertion(failure)
                or self._stands_for_raise(failure)
                or self._is_named_for_raising(failure)
                or _leaves_it_to_a_base(failure, body)
                or self._is_never_defined(run, body)
                or self._may_be_replaced(failure)
                or self._is_template(run, body)
                or self._handle(run, failure, body, _MAX_DEPTH)
            )

    def _stands_for_raise(self, failure: Failure) -> bool:
        """Whether all that a branch does is to give its own class's check literals to refuse."""
        call, raised = failure.node, failure.verdict.raised
        if not isinstance(call, ast.Call) or not raised.explicit or failure.verdict.trace:
            return False
        statement = self._parents.get(call)
        branch = self._parents.get(statement) if isinstance(statement, ast.Expr) else None
        if not isinstance(branch, ast.If) or [statement] not in (branch.body, branch.orelse):
            return False
        given = [*call.args, *call.keywords]
        is_literal = not any(isinstance(n, ast.Name) for part in given for n in ast.walk(part))
        is_own = raised.frame.module is failure.frame.module
        return is_literal and is_own and root_name(call.func) == "self"

    def _is_named_for_raising(self, failure: Failure) -> bool:
        """Whether a statement calls a helper such as `raise_bad_size`, which does as it says."""
        call = failure.node
        if not isinstance(call, ast.Call) or not isinstance(self._parents.get(call), ast.Expr):
            return False
        is_refusal = [ast.unparse(each) for each in call.args[:1]] == ["False"]
        is_named = _RAISER.search(last_name(call)) is not None and not failure.verdict.trace
        return failure.verdict.raised.explicit and (is_named or (is_refusal and _asserts(call)))

    def _is_never_defined(self, run: Run, body: units.Body) -> bool:
        """Whether a function is in a branch of the top level that isn't taken here."""
        outermost = (*body.parents, body.node)[0]
        if not isinstance(self._parents.get(outermost), ast.If) or outermost.decorator_list:
            return False
        namespace = modules.namespace_of(run, self._module)
        if namespace is None or outermost.name not in namespace.binders:
            return False
        value = modules.global_of(run, self._module, outermost.name)
        node = getattr(value and forced(run, value), "node", outermost)
        return value is None or node is not outermost

    def _may_be_replaced(self, failure: Failure) -> bool:
        """Whether the way to the raise is through a method that the file assigns on some object."""
        verdict, parsed = failure.verdict, self._module.parsed
        if not verdict.assumed or parsed is None:
            return False
        places = [*verdict.trace, *filter(None, [verdict.site])]
        methods = {p.function.rpartition(".")[2] for p in places if p.frame.cls is not None}
        return any(mutations.is_stored_outside(parsed.text, name) for name in methods)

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
            if home is not self._module and _interprets_source(home):
                return True
        return False

    def _handle(self, run: Run, failure: Failure, body: units.Body, depth: int) -> bool:
        if any(self._is_excused(node) for node in (*body.parents, body.node)):
            return True
        if self._is_marked_to_fail(run, body):
            return True
        owner = body.parents[-1] if body.parents else None
        is_constructor = body.node.name in _CONSTRUCTORS and owner is not None
        uses = self._uses_of(owner.name if owner and is_constructor else body.node.name)
        uses = [use for use in uses if not _is_within(use, body.node)]
        if isinstance(owner, DEFINITIONS):
            uses = [use for use in uses if _is_within(use, owner)]
        uses = [use for use in uses if getattr(self._parents[use], "attr", "") not in _ABOUT_CODE]
        if not (uses and all(map(self._is_callee, uses))) and _expects_errors(body.parents):
            return True
        return bool(uses and depth) and all(self._covers(run, failure, use, depth) for use in uses)

    def _covers(self, run: Run, failure: Failure, use: ast.expr, depth: int) -> bool:
        call = self._parents.get(use)
        if isinstance(call, ast.keyword):
            call = self._parents.get(call)
        if not isinstance(call, ast.Call):
            return False
        if handlers.EXPECTS_ERRORS.search(last_name(call)) and call.func is not use:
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

    def _is_marked_to_fail(self, run: Run, body: units.Body) -> bool:
        """Whether a test may be expected to fail, by its own doing or by a mark that has a name."""
        assert self._module.parsed is not None
        owners = [*body.parents, body.node]
        decorators = [decorator for owner in owners for decorator in owner.decorator_list]
        names = {"pytestmark", *(root_name(getattr(each, "func", each)) for each in decorators)}
        blocks = [parent.body for parent in body.parents if isinstance(parent, ast.ClassDef)]
        marks = [
            statement
            for block in (self._module.parsed.tree.body, *blocks)
            for statement in block
            if isinstance(statement, ast.Assign) and root_name(statement.targets[0]) in names
        ]
        if any(_MARKS.search(source_of(self._module, mark)) for mark in marks):
            return True
        texts = [source_of(self._module, node) for node in (*decorators, body.node)]
        for name in sorted(filter(None, names)):
            found = modules.global_of(run, self._module, name)
            maker = found and forced(run, found)
            if type(maker) is Function:
                texts.append(source_of(maker.scope.module, maker.node))
        return any(map(_EXPECTS_FAILURE.search, texts))

    def _is_excused(self, node: units.Definition | ast.ClassDef) -> bool:
        """Whether a decorator may catch the error, patch its cause away, or compile the body."""
        for decorator in node.decorator_list:
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            name = ast.unparse(callee).lower()
            if handlers.EXPECTS_ERRORS.search(name) or any(w in name for w in _EXCUSING_DECORATORS):
                return True
            if last_name(decorator) in self._catching:
                return True
        return False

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

    @cached_property
    def _catching(self) -> set[str]:
        """The file's own functions that hold an `except` clause."""
        return {
            node.name
            for node in self._parents
            if isinstance(node, DEFINITIONS)
            and any(isinstance(part, ast.ExceptHandler) for part in ast.walk(node))
        }


def _is_assertion(failure: Failure) -> bool:
    """Whether a call is a test's way to write `assert`, which is never a finding itself."""
    is_helper = assertions.NAME.match(last_name(failure.node)) is not None
    return is_helper and failure.verdict.exception in ("AssertionError", "Failed")


def _asserts(call: ast.Call) -> bool:
    return last_name(call).lower().startswith(("assume", "assert", "check", "require", "ensure"))


def _leaves_it_to_a_base(failure: Failure, body: units.Body) -> bool:
    """Whether a method falls back on the one that it overrides, which refuses whatever it gets."""
    member = getattr(failure.node, "func", failure.node)
    if not isinstance(member, ast.Attribute) or member.attr != body.node.name:
        return False
    is_decided = failure.blame.node is not None or not failure.verdict.raised.explicit
    return last_name(member.value) == "super" and not is_decided


def _is_raising_idiom(node: ast.AST) -> bool:
    """Whether an operation is `1 / 0` or `1 + None`, which nobody writes but to raise."""
    if not isinstance(node, ast.BinOp) or not isinstance(node.left, ast.Constant):
        return False
    is_division = isinstance(node.op, ast.Div | ast.FloorDiv)
    return isinstance(node.right, ast.Constant) and (is_division or node.right.value is None)


def _expects_errors(parents: Sequence[units.Definition | ast.ClassDef]) -> bool:
    """Whether an enclosing function is ready for errors, and so may define callbacks that fail."""
    return any(
        isinstance(node, ast.ExceptHandler)
        or (isinstance(node, ast.Call) and _EXPECTATION.search(last_name(node)) is not None)
        for parent in parents
        if isinstance(parent, DEFINITIONS)
        for node in nodes_in(body_nodes(parent))
    )


def _interprets_source(module: Module) -> bool:
    text = module.parsed.text if module.parsed else ""
    return "getsource" in text and "ast.parse(" in text and _WALKS_CODE.search(text) is not None


def _is_within(node: ast.expr, function: units.Definition) -> bool:
    return function.lineno <= node.lineno <= (function.end_lineno or 0)
