"""What a command's parser says of the flag under the cursor."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from willraise.analysis.assists.hovers import Page
from willraise.analysis.commands.values import choices_of, fields_named, known_values
from willraise.base import redaction
from willraise.base.findings import Hover, Span
from willraise.engine.values.kinds import Const, string_of
from willraise.launch.options import Option
from willraise.models.parsers.argparse.arguments import Argument, ParserView
from willraise.sources import Sources

MAX_HELP = 3000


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
    """A flag's names, default, values and help."""
    page = Page()
    page.values("Flag", argument.option_strings)
    text = string_of(argument.get("help")) or ""
    text = "" if text == argparse.SUPPRESS else text
    if not text or text.startswith("\n"):
        # Some libraries read a flag's help from its field's docstring, and only for `--help`.
        fields = fields_named(argument.dest or "", sources, modules)
        text = next(filter(None, (field.docstring for field in fields)), "") + text
    default = argument.get("default")
    if type(default) is Const and default.value != argparse.SUPPRESS:
        shown = default.value if isinstance(default.value, str) else repr(default.value)
        is_secret = any(map(redaction.is_secret_name, argument.option_strings))
        if isinstance(default.value, str) and shown and (is_secret or redaction.secrets_in(shown)):
            shown = redaction.MASK
        text = text.replace("%(default)s", shown)
        page.values("Default", [shown or '""'])
    if choices := choices_of(argument):
        page.values("Choices", choices)
    elif known := known_values(argument, sources, modules):
        page.values("Known values", known)
    text = text.replace("%%", "%")
    page.help(text if len(text) <= MAX_HELP else f"{text[:MAX_HELP].rpartition(' ')[0]} …")
    return page.hover(span)
