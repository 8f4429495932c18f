"""Checks a program against a small library that is installed, and so isn't the user's code."""

import sys
import textwrap
from unittest import mock

from support.layouts import SITE, lay_out
from support.snippets import confirm, marks_of, no_internal_failure
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings


def install(root, library, program):
    """A workspace with the program as main.py. `kit` is one text, or its files by name."""
    modules = {"__init__.py": library} if isinstance(library, str) else library
    files = {f"{SITE}/kit/{name}": textwrap.dedent(text) for name, text in modules.items()}
    lay_out(root, {".venv/pyvenv.cfg": "version = 3.12.1\n", "main.py": program, **files})
    return Workspace(root, Settings(python=str(root / ".venv"), cache=False))


def check_with(root, library, program, then=""):
    """Asserts that the marked lines, and no others, get findings, and that CPython agrees."""
    document = Document(root / "main.py", textwrap.dedent(program))
    marks = marks_of(document.text)
    assert _found(root, library, document) == [(line, name) for line, _, name, _ in marks]
    with mock.patch.object(sys, "path", [str(root / SITE), *sys.path]):
        confirm(Document(document.path, f"{document.text}\n{then}"), marks)


def silent_with(root, library, program):
    """Asserts that there is no finding, for a library that is only sketched and can't be run."""
    assert _found(root, library, Document(root / "main.py", textwrap.dedent(program))) == []


def _found(root, library, document):
    workspace = install(root, library, document.text)
    with no_internal_failure():
        findings = workspace.check(document, fixes=False).findings
    return [(finding.span.line, finding.exception) for finding in findings]
