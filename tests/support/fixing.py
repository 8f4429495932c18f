"""Asks for the fixes of short programs, and runs the fixed programs under CPython."""

import contextlib
import logging
import textwrap

from support import snippets
from willraise.base.documents import Document
from willraise.base.text import Text

TEA = """
KINDS = ("green", "black", "oolong")

def brew(kind="green", minutes=3, strength=0.5, cups=4, milk=False, lemon=False, extras=None):
    if kind not in KINDS:
        raise ValueError(f"no such tea: {kind}")
    if minutes < 1:
        raise ValueError("too short")
    if minutes >= 10:
        raise ValueError("too long")
    if not 0 < strength <= 1:
        raise ValueError("strength is a fraction")
    if cups % 4:
        raise ValueError("pots hold four cups")
    if milk and lemon:
        raise ValueError("milk curdles with lemon")
    if extras:
        garnish(**extras)

def garnish(herb="mint"):
    if herb not in {"mint", "sage"}:
        raise ValueError("no such herb")
"""
HEADER = "from tea import brew\n"


@contextlib.contextmanager
def opened(source, files=None):
    """A project in which main.py is exactly `source` after the header. Logged faults fail."""
    records = []
    handler = logging.Handler(logging.ERROR)
    handler.emit = records.append
    logger = logging.getLogger("willraise")
    with snippets.project("", {"tea.py": TEA, **(files or {})}) as project:
        project.document = Document(project.document.path, HEADER + source)
        project.document.path.write_bytes(project.document.text.encode())
        project.workspace.refresh()
        logger.addHandler(handler)
        try:
            yield project
        finally:
            logger.removeHandler(handler)
    for record in records:
        raise AssertionError(record.getMessage()) from (record.exc_info and record.exc_info[1])


def fixes_of(source, files=None):
    """The fixes of the first finding."""
    with opened(dedent(source), files) as project:
        return project.workspace.check(project.document).findings[0].fixes


def titles(source, files=None):
    """The first finding's fixes in order, with `*` after the preferred and `!` after a safe one."""
    return [f"{f.title}{'*' * f.preferred}{'!' * f.safe}" for f in fixes_of(source, files)]


def fixed(source, files=None, name="main.py", *, preferred=True):
    """One file after the first fix of the only finding. CPython must accept the result."""
    with opened(dedent(source), files) as project:
        (finding,) = project.workspace.check(project.document).findings
        fix = finding.fixes[0]
        assert [each.preferred for each in finding.fixes].count(True) == fix.preferred == preferred
        for path in {edit.span.path for edit in fix.edits}:
            edits = [edit for edit in fix.edits if edit.span.path == path]
            path.write_bytes(Text(path, path.read_bytes().decode()).apply(edits).encode())
        main = project.document.path
        snippets.execute(Document(main, main.read_bytes().decode()))
        return (main.parent / name).read_bytes().decode().removeprefix(HEADER)


def at_cursor(source):
    """The text without its `|`, and the line and column that the mark has below the header."""
    before, _, after = dedent(source).partition("|")
    return before + after, before.count("\n") + 2, len(before.rpartition("\n")[2]) + 1


def dedent(source):
    return textwrap.dedent(source).lstrip("\n") if source.startswith("\n") else source
