"""What a command's parser says of the flag under the cursor."""

from __future__ import annotations

import argparse
import ast
import inspect
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from willraise.analysis.assists.hovers import Page
from willraise.base.findings import Completion, Hover, Span
from willraise.engine.values.kinds import Const, string_of
from willraise.fixes.commands import spelled
from willraise.launch.edits import replace_text
from willraise.launch.options import Option
from willraise.models.parsers.argparse.arguments import Argument, ParserView
from willraise.sources import Sources

MAX_HELP = 1200


def argument_for(option: Option, parsers: Sequence[ParserView]) -> Argument | None:
    """The argument that a flag names, in full or abbreviated. The innermost parser comes first."""
    name = option.name.partition(".")[0]
    for parser in reversed(parsers):
        for spelling in (name, name.replace("_", "-")):
            exact = [a for a in parser.arguments if spelling in a.option_strings]
            longer = [
                a for a in parser.arguments if any(f.startswith(spelling) for f in a.option_strings)
            ]
            if exact or len(longer) == 1:
                return (exact or longer)[0]
    return None


def describe(argument: Argument, span: Span, sources: Sources, modules: Sequence[str]) -> Hover:
    """A flag's names, default, choices and help."""
    page = Page()
    page.values("Flag", argument.option_strings)
    text = string_of(argument.get("help")) or ""
    text = "" if text == argparse.SUPPRESS else text
    if not text or text.startswith("\n"):
        text = next(_attribute_docstrings(argument.dest or "", sources, modules), "") + text
    default = argument.get("default")
    if type(default) is Const and default.value != argparse.SUPPRESS:
        shown = default.value if isinstance(default.value, str) else repr(default.value)
        text = text.replace("%(default)s", shown)
        page.values("Default", [shown or '""'])
    if choices := choices_of(argument):
        page.values("Choices", choices)
    for paragraph in text.replace("%%", "%")[:MAX_HELP].split("\n\n"):
        if paragraph.strip():
            page.text(paragraph.strip())
    return page.hover(span)


def choices_of(argument: Argument) -> list[str]:
    return [spelled(choice) for choice in argument.choices if choice is not None]


def completions(option: Option, argument: Argument, cursor: Span) -> Iterator[Completion]:
    """The choices, in place of the value at the cursor or else at the cursor itself."""
    line, column = cursor.line, cursor.column
    value = next((v for v in option.values if v.word.span.contains(line, column)), None)
    for choice in choices_of(argument):
        edit = replace_text(value.word, value.start, value.end, choice) if value else None
        if edit and edit.span.line == edit.span.end_line and edit.span.contains(line, column):
            yield Completion(edit.span, edit.text, argument.name)
        elif value is None or not value.text:
            yield Completion(cursor, choice, argument.name)


def _attribute_docstrings(name: str, sources: Sources, modules: Sequence[str]) -> Iterator[str]:
    """Some libraries read a flag's help from its field's docstring, and only for `--help`."""
    declaration = re.compile(rf"^    {re.escape(name)}: ", re.MULTILINE)
    for path in _files(sources, modules):
        text = sources.files.read_text(path) or ""
        parsed = sources.parse_outline(path) if declaration.search(text) else None
        for cls in parsed.tree.body if parsed else ():
            body = cls.body if isinstance(cls, ast.ClassDef) else []
            for field, after in pairwise(body):
                if isinstance(field, ast.AnnAssign) and ast.unparse(field.target) == name:
                    docstring = after.value if isinstance(after, ast.Expr) else None
                    if isinstance(docstring, ast.Constant) and isinstance(docstring.value, str):
                        yield inspect.cleandoc(docstring.value)


def _files(sources: Sources, modules: Sequence[str]) -> Iterator[Path]:
    for file in filter(None, map(sources.find, modules)):
        if file.path is not None:
            yield file.path
        for folder in file.folders:
            names = sources.files.list(folder) or ()
            yield from (folder / name for name in sorted(names) if name.endswith(".py"))
