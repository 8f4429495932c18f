"""The ways in which pytest and unittest expect an exception, or end a test."""

from __future__ import annotations

from willraise.models.declaring import opaque, silent_exit, unfollowed
from willraise.models.stdlib.contextlib import plain_manager
from willraise.models.toolkit import Arguments, Function, Run, Unknown, Value, model_table

_CASE = "unittest.case.TestCase"


@model_table.function("pytest.raises")
def _raises(run: Run, arguments: Arguments) -> Value:
    """Any class counts as expected, since code that we can't see may raise that one first."""
    if len(arguments.args) > 1:
        return unfollowed(run, arguments)
    return plain_manager(run, Unknown(why="the expected exception"), Unknown())


@model_table.function("pytest.warns", "pytest.deprecated_call")
def _warns(run: Run, arguments: Arguments) -> Value:
    if len(arguments.args) > 1:
        return unfollowed(run, arguments)
    return plain_manager(run, Unknown(why="the recorded warnings"))


@model_table.function("pytest.skip", "pytest.xfail", "pytest.fail", "pytest.exit")
def _end_test(run: Run, arguments: Arguments) -> Value:
    raised = silent_exit(run, BaseException)
    raised.explicit = True
    raise raised


@model_table.intercept(f"{_CASE}.assertRaises", f"{_CASE}.assertRaisesRegex")
def _assert_raises(run: Run, function: Function, arguments: Arguments) -> Value:
    if len(arguments.args) > 2 + function.qualname.endswith("Regex"):
        return unfollowed(run, arguments)
    return plain_manager(run, Unknown(why="the expected exception"), Unknown())


@model_table.intercept("unittest.main.TestProgram.__init__", "doctest.testmod")
def _run_tests(run: Run, function: Function, arguments: Arguments) -> Value:
    """A test runner reports what the tests raise, and each test is checked by itself anyway."""
    return unfollowed(run, arguments)


opaque("pytest", "mark fixture param approx importorskip main")
