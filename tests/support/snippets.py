"""Checks short programs, and runs them under CPython to confirm what the test expects.

A line that must get a finding ends in `# raises: ValueError`, or `# warns: ValueError` for a
warning. `on "W13"` after that gives the text that the finding sits on. Every other line must
get none.
"""

import ast
import contextlib
import io
import logging
import re
import sys
import tempfile
import textwrap
import traceback
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.base.text import Text
from willraise.engine.checking import units
from willraise.engine.interpreter import statements
from willraise.engine.values import host
from willraise.project.settings import Settings

MARK = re.compile(r"# (raises|warns): (\w+)(?: on (.+))?$")


@dataclass
class Project:
    workspace: Workspace
    document: Document


def check(source, files=None, *, then="", leaving_out=""):
    """Asserts that the marked lines, and no others, get findings. Returns the findings.

    CPython must raise at the first marked line that it reaches, or if nothing is marked, not
    raise. It also runs `then`, which calls the functions, and not `leaving_out`, which would
    never end or doesn't parse. `files` are other files of the project, by relative path.
    """
    with project(source, files) as opened:
        findings = findings_of(opened)
        text = Text(opened.document.path, opened.document.text)
        marks = marks_of(opened.document.text)
        found = [
            (f.span.line, "raises" if f.severity == "error" else "warns", f.exception)
            for f in findings
        ]
        assert found == [mark[:3] for mark in marks], [f.message for f in findings]
        for finding, (*_, blamed) in zip(findings, marks, strict=True):
            assert blamed is None or text.slice(finding.span) == blamed
        runnable = opened.document.text.replace(leaving_out, "\n" * leaving_out.count("\n"))
        confirm(Document(opened.document.path, f"{runnable}\n{then}"), marks)
    return findings


def silent(source, files=None):
    """Asserts that there is no finding, whatever running the program would do."""
    with project(source, files) as opened:
        assert [f.message for f in findings_of(opened)] == []


def same_as_cpython(source, files=None):
    """Asserts that the engine works out the very value that CPython leaves in `result`."""
    with project(source, files) as opened:
        expected = execute(opened.document)["result"]
        value = _result(opened)
        assert value == expected
        assert repr(value) == repr(expected) or isinstance(expected, set | frozenset)


def result_of(source, files=None):
    """The host value that the engine works out for `result`, or `host.NotKnown` if it can't."""
    with project(source, files) as opened:
        try:
            return _result(opened)
        except host.NotKnown:
            return host.NotKnown


@contextlib.contextmanager
def project(source, files=None):
    """A folder with `source` as main.py. Libraries come from the tests' own environment."""
    workspace = _workspace()
    with tempfile.TemporaryDirectory(dir=workspace.root) as folder:
        for name, content in {"main.py": source, **(files or {})}.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(content).lstrip("\n"), "utf-8", newline="\n")
        main = Path(folder, "main.py")
        workspace.evaluator.forget_project()
        workspace.evaluator.memory.forget_readers(main, None)
        yield Project(workspace, Document(main, main.read_text(encoding="utf-8")))


def findings_of(opened):
    with no_internal_failure():
        return opened.workspace.check(opened.document, fixes=False).findings


@contextlib.contextmanager
def no_internal_failure():
    """An internal failure, which the product only logs, fails the test."""
    records = []
    handler = logging.Handler(logging.ERROR)
    handler.emit = records.append
    logger = logging.getLogger("willraise")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
    for record in records:
        raise AssertionError(record.getMessage()) from (record.exc_info and record.exc_info[1])


def marks_of(text):
    matches = ((number, MARK.search(line)) for number, line in enumerate(text.split("\n"), 1))
    return [(number, *match.groups()) for number, match in matches if match]


def execute(document):
    """Runs a document as a script in this process, and returns its globals."""
    folder = document.path.parent
    module = type(sys)("__snippet__")
    vars(module).update(__file__=str(document.path))
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(folder))
    text = document.text.replace('__name__ == "__main__"', "True")
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.chdir(folder):
            exec(compile(text, str(document.path), "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(folder))
        for name, loaded in list(sys.modules.items()):
            places = [vars(loaded).get("__file__") or "", *vars(loaded).get("__path__", ())]
            if any(str(place).startswith(str(folder)) for place in places):
                del sys.modules[name]
    return vars(module)


def confirm(document, marks):
    try:
        execute(document)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        spans = [(f.lineno, f.end_lineno) for f in frames if f.filename == str(document.path)]
        expected = {name for line, _, name, _ in marks if any(a <= line <= b for a, b in spans)}
        if not expected & {cls.__name__ for cls in type(error).__mro__}:
            raise AssertionError(f"CPython raises {error!r} at {spans}") from error
    else:
        assert not marks, "CPython does not raise"


def _result(opened):
    evaluator = opened.workspace.evaluator
    options = evaluator.options(opened.document.path)
    with (
        evaluator.module_of(opened.document) as module,
        units.running(evaluator.program, module, options) as run,
    ):
        frame = run.frame
        statements.execute_block(run, ast.parse(opened.document.text).body, frame)
        return host.to_host(frame.slots["result"])


@cache
def _root():
    return tempfile.TemporaryDirectory(prefix="willraise-")


@cache
def _workspace():
    settings = Settings(python=sys.executable, infer_receivers=False, cache=False)
    return Workspace(Path(_root().name).resolve(), settings)
