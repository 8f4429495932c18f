"""Checks a program against a small library that is installed, and so isn't the user's code."""

import textwrap

from support.layouts import SITE, lay_out
from support.snippets import marks_of, no_internal_failure
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings


def check_with(root, library, program):
    """Asserts that the marked lines, and no others, get findings. The library is `kit`."""
    text = textwrap.dedent(program)
    files = {".venv/pyvenv.cfg": "version = 3.12.1\n", "main.py": text}
    lay_out(root, {**files, f"{SITE}/kit/__init__.py": textwrap.dedent(library)})
    workspace = Workspace(root, Settings(python=str(root / ".venv"), cache=False))
    with no_internal_failure():
        findings = workspace.check(Document(root / "main.py", text), fixes=False).findings
    found = [(finding.span.line, finding.exception) for finding in findings]
    assert found == [(line, exception) for line, _, exception, _ in marks_of(text)]
