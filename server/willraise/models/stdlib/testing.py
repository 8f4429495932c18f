"""The ways in which pytest and unittest expect an exception, or end a test."""

from __future__ import annotations

from willraise.engine import registry
from willraise.engine.arguments import Arguments
from willraise.engine.run import Run
from willraise.engine.values import Function, Unknown, Value
from willraise.models.stdlib.contextlib import plain_manager
from willraise.models.stdlib.declaring import opaque, silent_exit, unfollowed

_CASE = "unittest.case.TestCase"


@registry.function("pytest.raises")
def _raises(run: Run, arguments: Arguments) -> Value:
    """Any class counts as expected, since code that we can't see may raise that one first."""
    if len(arguments.args) > 1:
        return unfollowed(run, arguments)
    return plain_manager(run, Unknown(why="the expected exception"), Unknown())


@registry.function("pytest.warns", "pytest.deprecated_call")
def _warns(run: Run, arguments: Arguments) -> Value:
    if len(arguments.args) > 1:
        return unfollowed(run, arguments)
    return plain_manager(run, Unknown(why="the recorded warnings"))


@registry.function("pytest.skip", "pytest.xfail", "pytest.fail", "pytest.exit")
def _end_test(run: Run, arguments: Arguments) -> Value:
    raised = silent_exit(run, BaseException)
    raised.explicit = True
    raise raised


@registry.intercept(f"{_CASE}.assertRaises", f"{_CASE}.assertRaisesRegex")
def _assert_raises(run: Run, function: Function, arguments: Arguments) -> Value:
    if len(arguments.args) > 2 + function.qualname.endswith("Regex"):
        return unfollowed(run, arguments)
    return plain_manager(run, Unknown(why="the expected exception"), Unknown())


@registry.intercept("unittest.main.TestProgram.__init__", "doctest.testmod")
def _run_tests(run: Run, function: Function, arguments: Arguments) -> Value:
    """A test runner reports what the tests raise, and each test is checked by itself anyway."""
    return unfollowed(run, arguments)


opaque("pytest", "mark fixture param approx importorskip main")
