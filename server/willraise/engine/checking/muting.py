"""The one policy on what is deliberate, and so is no finding although it raises.

It goes by what names resolve to, and by the shape of the code. How a name is spelt says nothing.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from willraise.base.facts import Fact
from willraise.base.findings import Kind
from willraise.engine.checking import fixtures, references
from willraise.engine.checking.references import Code, References, is_among
from willraise.engine.checking.verdicts import Verdict
from willraise.engine.interpreter import handlers
from willraise.engine.syntax import identities
from willraise.engine.syntax.file_text import FileText
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    FunctionNode,
    body_nodes,
    last_name,
    nodes_in,
    parameters_of,
    root_name,
    statements_in,
)
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Bound, Class, Function, Module, Unknown, Value, string_of
from willraise.engine.values.run import Run
from willraise.sources.parsing.walking import Parents

if TYPE_CHECKING:
    from willraise.engine.checking.checker import Failure

FIXTURES = {"monkeypatch": "pytest.monkeypatch", "mocker": "pytest_mock.mocker.patch"}
"""pytest gives a parameter the fixture of its name. These are what such parameters are known as."""

_PATCHERS = (
    *("unittest.mock.patch", "mock.patch", "mock.mock.patch", "mock.mock._patch_object"),
    *("importlib.reload", "pytest.MonkeyPatch", *FIXTURES.values()),
)
_PATCHING_METHODS = (".setattr", ".delattr", ".setitem", ".delitem", ".patch")
_PROBES = (
    *("builtins.hasattr", "inspect.signature", "inspect.getfullargspec", ".__version__"),
    *("sys.version", "sys.version_info", "sys.hexversion", "sys.platform", "sys.implementation"),
    *("os.name", "platform", "importlib.util.find_spec", "importlib.metadata", "sys.modules"),
    *("importlib_metadata", "pkg_resources", "packaging.version", "distutils.version"),
)
_EXPECTING = (
    *("pytest.raises", "pytest.RaisesGroup", "contextlib.suppress"),
    *(".assertRaises", ".assertRaisesRegex", ".assertRaisesRegexp"),
)
_MARKS = ("pytest.mark.xfail", "pytest.mark.skip", "unittest.expectedFailure", "unittest.skip")
_SKIPPING = ("pytest.mark.skipif", "unittest.skipIf", "unittest.skipUnless", "unittest.SkipTest")
_ADDING_MARKS = ("pytest.mark.xfail", ".applymarker", ".add_marker")
_INERT_MARKS = tuple(f"pytest.mark.{name}" for name in ("parametrize", "filterwarnings", "timeout"))
"""Any other mark may be the project's own, for which a hook skips the test."""
_READING_CODE = ("inspect.getsource", "inspect.getsourcelines", "ast.parse", "dis", ".__code__")
_PROTOCOLS = {
    "__getattr__": "AttributeError",
    "__missing__": "KeyError",
    "__next__": "StopIteration",
    "__anext__": "StopAsyncIteration",
}
"""The hooks that answer Python by raising."""
_DEPTH = 3
_PATCHES: Fact[bool] = Fact()


def is_patch(run: Run, callee: Value, arguments: Arguments) -> bool:
    """Whether a call may replace something of a module's or a class's for the code that follows."""
    if is_among(_identity(callee), _PATCHERS):
        return True
    if type(callee) is not Unknown or callee.native or len(arguments.args) < 2:
        return False
    # Unknown code that is told a place and given a value may put the one in the other.
    first, second = arguments.args[:2]
    if type(first) in (Module, Class) and len(arguments.args) > 2:
        return (string_of(second) or "").isidentifier()
    package, dot, _ = (string_of(first) or "").partition(".")
    is_path = bool(dot) and package.isidentifier()
    return is_path and run.program.sources.has_source(package, run.frame.module.file)


def follows_a_probe(run: Run, failure: Failure) -> bool:
    """Whether a probe may keep a failure from the environment that is read.

    One in an earlier statement counts for a catalogued library only if it is about that library.
    """
    library, line = _deep_library_of(run, failure), getattr(failure.node, "lineno", 0)
    for guard in failure.guards:
        parsed = guard.frame.module.parsed
        if isinstance(guard.node, ast.expr):
            whole = Parents(parsed.tree).get(guard.node) if parsed and library else None
            is_over = isinstance(whole, ast.If) and (whole.end_lineno or line) < line
            if is_probe(run, guard.frame, guard.node, library if is_over else None):
                return True
    return False


def _deep_library_of(run: Run, failure: Failure) -> str | None:
    site = failure.verdict.site
    home = site.frame.module if site else None
    is_vouched = home is not None and not home.users and run.program.policy_of(home).is_vouched
    return home.package if home and is_vouched else None


def is_refused_by_a_library(run: Run, failure: Failure) -> bool:
    """Whether a catalogued library has no such argument, which nobody passes on purpose."""
    return failure.blame.kind is Kind.UNKNOWN_ARGUMENT and bool(_deep_library_of(run, failure))


def is_probe(run: Run, frame: Frame, condition: ast.expr, about: str | None = None) -> bool:
    """Whether a condition asks what the environment can do, to pick the code that suits it."""
    function = frame.function.node if frame.function else None
    found = references.of(run, Code(frame.module, condition, function), _DEPTH, is_question=True)
    if about and not any(each.startswith(about) for each in (*found.names, *found.texts)):
        return False
    if found.has(_PROBES) or found.unreadable:
        return True
    roots = (code.node for code, _ in found.definitions if not isinstance(code.node, ast.ClassDef))
    return any(isinstance(node, ast.Try) and _tries_import(node) for node in nodes_in(roots, ()))


def expects_errors(run: Run, module: Module, call: ast.Call) -> bool:
    """Whether a call is there to catch what a function or a block raises."""
    if _is_given_an_exception(run, module, call):
        return True
    found = references.of(run, Code(module, call.func), depth=2)
    return found.has(_EXPECTING) or _catches(found)


def is_excused(run: Run, module: Module, decorator: ast.expr, verdict: Verdict) -> bool:
    """Whether a decorator may catch a raise, patch its cause away, skip the body or compile it."""
    found = references.of(run, Code(module, getattr(decorator, "func", decorator)), _DEPTH)
    if found.has((*_PATCHERS, *_EXPECTING, *_MARKS, *_SKIPPING, "pytest.skip")) or _catches(found):
        return True
    marks = (name for name in found.names if name.startswith("pytest.mark."))
    if not all(is_among(mark, _INERT_MARKS) for mark in marks):
        return True
    if isinstance(decorator, ast.Call):
        given = references.of(run, Code(module, decorator), depth=0)
        if given.has(_MARKS) or _is_given_an_exception(run, module, decorator):
            return True
    if not found.unreadable and not found.has(_READING_CODE):
        return False
    # What is compiled or rewritten may mean something else, but calls no other library.
    home = verdict.site.frame.module if verdict.site else module
    packages = {code.module.package for code, _ in found.definitions} | {module.package}
    return home.users or home.file.stdlib or home.package in packages


def is_marked_to_fail(run: Run, module: Module, owners: Sequence[ast.stmt]) -> bool:
    """Whether a test may be expected to fail, by its own doing or by a mark around it."""
    assert module.parsed is not None
    if not identities.is_test(module):
        return False
    blocks = [module.parsed.tree.body, *(o.body for o in owners if isinstance(o, ast.ClassDef))]
    assignments = (each for block in blocks for each in block if isinstance(each, ast.Assign))
    marks = (each.value for each in assignments if root_name(each.targets[0]) == "pytestmark")
    if any(references.of(run, Code(module, each), depth=1).has(_MARKS) for each in marks):
        return True
    return references.of(run, Code(module, owners[-1]), depth=0).has(_ADDING_MARKS)


def is_patched_beforehand(run: Run, module: Module, test: FunctionNode, verdict: Verdict) -> bool:
    """Whether a fixture or a set-up method may have replaced part of what a test runs."""
    home = verdict.site.frame.module if verdict.site else module
    for code in fixtures.before(run, module, test) if identities.is_test(module) else ():
        is_near = home.users or home.package in FileText(code.module)
        if is_near and code.module.derived.keep(_PATCHES, partial(_patches, run, code), code.node):
            return True
        if is_near and not home.users and _holds_context(run, code, home.package):
            return True
    return False


def _holds_context(run: Run, fixture: Code, package: str) -> bool:
    """Whether a fixture yields inside one of a package's context managers, such as a setting's."""
    for node in (each for each in ast.walk(fixture.node) if isinstance(each, ast.With)):
        if any(isinstance(each, ast.Yield) for each in ast.walk(node)):
            managers = (Code(fixture.module, i.context_expr, fixture.function) for i in node.items)
            names = (name for each in managers for name in references.of(run, each, 0).names)
            if any(name.partition(".")[0] == package for name in names):
                return True
    return False


def interprets_source(module: Module) -> bool:
    """Whether a module reads functions' source and walks its tree, as a template engine does."""
    text = FileText(module)
    reads = "ast" in text and ("getsource" in text or "getsourcelines" in text)
    return reads and any(word in text for word in ("NodeVisitor", "NodeTransformer", "Call"))


def is_written_to_raise(failure: Failure, parents: Parents) -> bool:
    """Whether an operation in a function stands for `raise` or `assert`, which are no findings."""
    node, verdict, callee = failure.node, failure.verdict, failure.callee
    if isinstance(node, ast.BinOp) and isinstance(node.left, ast.Constant):
        is_division = isinstance(node.op, ast.Div | ast.FloorDiv)
        return isinstance(node.right, ast.Constant) and (is_division or node.right.value is None)
    around = failure.frame.function.qualname.rpartition(".")[2] if failure.frame.function else ""
    if verdict.raised.explicit and _PROTOCOLS.get(around) == verdict.exception:
        return True
    function = callee.function if type(callee) is Bound else callee
    function = getattr(function, "slots", {}).get("__wrapped__", function)
    statement = parents.get(node)
    if not isinstance(node, ast.Call) or not isinstance(statement, ast.Expr):
        return False
    if not verdict.raised.explicit or type(function) is not Function or not _only_checks(function):
        return False
    is_refusal = any(getattr(each, "value", None) is False for each in node.args[:1])
    is_for_tests = any(map(identities.is_test, (failure.frame.module, function.scope.module)))
    if (
        (is_for_tests and verdict.exception == "AssertionError")
        or is_refusal
        or _always_raises(function)
    ):
        return True
    # All that a branch does is to give its own class's check literals to refuse.
    branch = parents.get(statement)
    is_alone = isinstance(branch, ast.If) and [statement] in (branch.body, branch.orelse)
    is_literal = ast.Name not in map(type, nodes_in([*node.args, *node.keywords]))
    return is_alone and is_literal and root_name(node.func) == "self" and not verdict.trace


def _patches(run: Run, code: Code) -> bool:
    assert code.function is not None
    found = references.of(run, code, depth=2)
    is_given = any(arg.arg in FIXTURES for arg in parameters_of(code.function))
    return found.has(_PATCHERS) or (is_given and found.has(_PATCHING_METHODS))


def _only_checks(function: Function) -> bool:
    """Whether a function gives no result and sets no attribute."""
    for node in nodes_in(body_nodes(function.node)):
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Name | ast.Attribute):
            return False
        if type(node) is ast.Attribute and type(node.ctx) is ast.Store:
            return False
    return True


def _always_raises(function: Function) -> bool:
    body = [each for each in body_nodes(function.node) if isinstance(each, ast.stmt)]
    return ast.Return not in map(type, statements_in(body)) and _ends_in_raise(body)


def _ends_in_raise(block: list[ast.stmt]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return _ends_in_raise(last.body) and _ends_in_raise(last.orelse)
    return isinstance(last, ast.Raise)


def _identity(callee: Value) -> str:
    if type(callee) is Function:
        return f"{callee.scope.module.name}.{callee.qualname}"
    return (callee.name or "") if type(callee) is Unknown else ""


def _tries_import(node: ast.Try) -> bool:
    """Whether a `try` imports something, or looks for a name that may not be there."""
    caught = {last_name(each) for h in node.handlers if h.type for each in ast.walk(h.type)}
    imports = any(
        isinstance(each, ast.Import | ast.ImportFrom) for each in statements_in(node.body)
    )
    return imports or not caught.isdisjoint(("ImportError", "AttributeError", "NameError"))


def _catches(found: References) -> bool:
    """Whether the named code calls a function that it was given, under a handler that recovers."""
    for code, distance in found.definitions:
        nodes = nodes_in([code.node], ()) if distance <= 2 else []
        given = {a.arg for n in nodes if isinstance(n, DEFINITIONS) for a in parameters_of(n)}
        for node in nodes:
            if isinstance(node, ast.Try) and any(
                handlers.recovers(code.module, h) for h in node.handlers
            ):
                callees = (n.func for n in nodes_in(node.body) if isinstance(n, ast.Call))
                if any(type(each) is ast.Name and each.id in given for each in callees):
                    return True
    return False


def _is_given_an_exception(run: Run, module: Module, call: ast.Call) -> bool:
    values = [*call.args, *(keyword.value for keyword in call.keywords)]
    parts = (each for value in values for each in getattr(value, "elts", [value]))
    return _any_is_exception(run, module, parts)


def _any_is_exception(run: Run, module: Module, parts: Iterable[ast.expr], depth: int = 8) -> bool:
    for part in (each for each in parts if isinstance(each, ast.Name | ast.Attribute)):
        found = references.of(run, Code(module, part), depth=1)
        classes = [c for c, _ in found.definitions if isinstance(c.node, ast.ClassDef)]
        bases = ((c.module, getattr(c.node, "bases", ())) for c in classes if depth)
        if not found.definitions and _names_an_exception(found):
            return True
        if any(_any_is_exception(run, home, each, depth - 1) for home, each in bases):
            return True
    return False


def _names_an_exception(found: References) -> bool:
    named = (getattr(builtins, n.removeprefix("builtins."), None) for n in found.names)
    return any(isinstance(each, type) and issubclass(each, BaseException) for each in named)
