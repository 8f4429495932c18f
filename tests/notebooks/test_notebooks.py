from __future__ import annotations

import ast
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.command_line import notebook
from willraise.base.errors import WillraiseError
from willraise.base.findings import Edit, Fix, Span
from willraise.notebooks import ipynb
from willraise.notebooks.joining import Notebook

PATH = Path("/project/book.ipynb")


@pytest.mark.parametrize(
    ("cell", "python", "shell"),
    [
        ("%pip install a\nx = 1", "get_ipython()\nx = 1", ""),
        ("if x:\n    !serve a", "if x:\n    get_ipython()", "\n    (serve a)"),
        ("!serve \\\n  --a\ny", "get_ipython()\n\ny", "(serve \\\n  --a)"),
        ("out = !serve", "out = get_ipython()", "      (serve)"),
        ("!serve {name} '{cfg}' ${A}", "get_ipython()", '(serve $_____ "$____" ${A})'),
        ("!serve '{\"a\": 1}' # why", "get_ipython()", " serve '{\"a\": 1}' # why"),
        ("%time x = f(1)", "pass; x = f(1)", ""),
        ("%env A=b c", "import os as _os; _os.environ['A'] = 'b c'", "export A='b c'"),
        ("f?", "get_ipython()", ""),
        ("x = (1\n% 2\n!= 3)", "x = (1\n% 2\n!= 3)", ""),
        ("'''\n!serve\n'''", "'''\n!serve\n'''", ""),
        ("%%time\nx = 1", "\nx = 1", ""),
        ("%%bash -s a\nserve {a}", "", "( :\nserve {a}\n)"),
        ("%%script bash\nserve", "", "( :\nserve\n)"),
        ("%%writefile a.py\nx = 1", "", ""),
        ("# willraise: ignore\n!serve", "\nget_ipython()", "# willraise: ignore\n(serve)"),
    ],
)
def test_splits_a_cell(cell: str, python: str, shell: str) -> None:
    book = Notebook(PATH, [cell])
    assert (book.python.text.rstrip(), book.shell.text.rstrip()) == (python, shell)
    ast.parse(book.python.text)


def test_maps_lines_both_ways() -> None:
    book = Notebook(PATH, ["a\r\nb\r\n", None, "c\n!d"])
    line = book.from_cell(3, 1)
    assert book.python.text.split("\n")[line - 1] == "c"
    assert book.to_cell(line + 1) == (3, 2)
    assert (book.document_at(line), book.document_at(line + 1)) == (book.python, book.shell)
    assert book.cell_span(Span(PATH, line, 1, line + 1, 2)) == Span(PATH, 1, 1, 2, 2, cell=3)


def test_drops_a_fix_of_text_that_the_user_did_not_write() -> None:
    book = Notebook(PATH, ["%env MODE=fast\n!serve fast"])
    in_stand_in, in_command = (
        Fix("", (Edit(span, "slow"),))
        for span in (Span(PATH, 1, 13, 1, 17), Span(PATH, 2, 8, 2, 12))
    )
    [kept] = book.cell_fixes([in_stand_in, in_command])
    assert kept.edits[0].span == Span(PATH, 2, 8, 2, 12, cell=1)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.text("!%?\\\n\r'\"(){}a =#", max_size=15), max_size=3))
def test_any_cells_keep_their_lines(cells: list[str]) -> None:
    book = Notebook(PATH, [*cells, "last"])
    assert book.python.text.count("\n") == book.shell.text.count("\n")
    assert book.python.text.split("\n")[book.from_cell(len(cells) + 1, 1) - 1] == "last"


def test_reads_only_python_cells() -> None:
    assert ipynb.read_cells(notebook("md: title", "a\nb")) == [None, "a\nb"]
    other = json.loads(notebook("a <- 1")) | {"metadata": {"kernelspec": {"language": "R"}}}
    assert ipynb.read_cells(json.dumps(other)) == [None]


@pytest.mark.parametrize(
    "text",
    ["{", "[]", '{"worksheets": []}', '{"cells": [1]}', '{"cells": [{}]}', "[" * 100_000],
    ids=range(6),
)
def test_refuses_what_is_no_notebook(text: str) -> None:
    with pytest.raises(WillraiseError, match="not a notebook"):
        ipynb.read_cells(text)


@pytest.mark.parametrize(
    "style",
    [
        {"indent": 1, "ensure_ascii": False},
        {"indent": "\t"},
        {"separators": (",", ":")},
    ],
)
def test_writes_a_cell_as_the_rest_was_written(style: dict[str, object]) -> None:
    def saved(source: str) -> str:
        content = json.loads(notebook('md: "source": []', source))
        return json.dumps(content, **style).replace("\n", "\r\n")

    assert ipynb.write_cells(saved("é = 1\nb"), {2: "é = 2\nb\nc"}) == saved("é = 2\nb\nc")
