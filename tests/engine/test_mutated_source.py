"""Damaged copies of the standard library's files cause no internal failure."""

import inspect
import random
import re
from importlib import import_module
from pathlib import Path

import pytest

from support.damage import SCALE
from support.snippets import Project, findings_of, no_internal_failure, project
from willraise.base.documents import Document
from willraise.base.text import Text
from willraise.sources.parsing.tolerant import parse_tolerantly

MODULES = ("bisect", "colorsys", "graphlib", "netrc", "sched", "shlex", "reprlib", "getopt")
MAX_LINES = 220
_WORDS = ("None", "self", "0", "-1", "''", "[]", "{}", "()", "print", "type", "object", "...")


def mutated(text, seed):
    """The start of a text, with words swapped, lines moved, and perhaps its end torn off."""
    generator = random.Random(seed)
    lines = re.sub(r'(?s)""".*?"""', '""', text).splitlines()[:MAX_LINES]
    names = re.findall(r"\b[a-z_]\w+", "\n".join(lines))
    for _ in range(generator.randint(3, 25)):
        index = generator.randrange(len(lines))
        words = list(re.finditer(r"\b\w+", lines[index]))
        if words and generator.random() < 0.85:
            word = generator.choice(words)
            new = generator.choice(generator.choice((names, _WORDS)))
            lines[index] = lines[index][: word.start()] + new + lines[index][word.end() :]
        else:
            lines[index] = generator.choice(lines)
    text = "\n".join(lines)
    return text[: generator.randrange(len(text))] if generator.random() < 0.3 else text


@pytest.mark.parametrize("name", MODULES)
def test_no_internal_failure(name):
    text = inspect.getsource(import_module(name))
    for seed in range(5):
        with project(mutated(text, seed)) as opened:
            lines = opened.document.text.count("\n") + 1
            assert all(finding.span.line <= lines for finding in findings_of(opened))


@pytest.mark.parametrize("name", MODULES)
def test_fixes_break_no_statement(name):
    text = inspect.getsource(import_module(name))
    for seed in range(5, 5 + SCALE):
        with project(mutated(text, seed)) as opened, no_internal_failure():
            document = opened.document
            broken = len(parse_tolerantly(document.path, document.text).broken)
            for finding in opened.workspace.check(document).findings:
                for fix in finding.fixes:
                    fixed = Text(document.path, document.text).apply(fix.edits)
                    assert len(parse_tolerantly(document.path, fixed).broken) <= broken


@pytest.mark.parametrize("name", ["abc", "secrets"])
def test_a_library_file_that_was_imported_but_never_parsed(name):
    path = Path(inspect.getfile(import_module(name))).resolve()
    with project(f"import {name}\n{name}.ABC") as opened:
        findings_of(opened)
        assert not findings_of(Project(opened.workspace, Document(path, path.read_text())))
