"""Running code that comes from no file, such as a route or a catalog condition."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from willraise.engine.interpreter import expressions, statements
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import NONE, Module, Value
from willraise.engine.values.run import Run
from willraise.sources import ModuleFile


def snippet_module(name: str) -> Module:
    """A module for such code."""
    return Module(ModuleFile(name, None))


def run_snippet(
    run: Run, module: Module, code: ast.Module, variables: Mapping[str, Value]
) -> Value:
    """Runs statements with these variables. The result is that of a final expression."""
    frame = Frame(run.state, module, None, dict(variables))
    frame.local, frame.caller, frame.call_node = False, run.frame, run.node
    *body, last = code.body or [ast.Pass()]
    outer, node = run.frame, run.node
    run.frame = frame
    try:
        if not isinstance(last, ast.Expr):
            statements.execute_block(run, code.body, frame)
            return NONE
        statements.execute_block(run, body, frame)
        return expressions.evaluate(run, last.value, frame)
    finally:
        run.frame, run.node = outer, node
