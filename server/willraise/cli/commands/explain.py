"""`willraise explain CODE | MESSAGE | -`."""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from willraise.analysis.explain.explanations import Explanation, explain
from willraise.analysis.explain.sites import Site
from willraise.base import fences
from willraise.base.errors import WillraiseError
from willraise.base.findings import Kind
from willraise.catalog import Catalog, Entry
from willraise.cli.terminal import Style, one_line, printable, say
from willraise.project.settings import find_root, load_settings
from willraise.sources import Sources

_CODE = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)+")
_LOG_LIMIT = 64 << 20
_OTHER_SITES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options."""
    parser.add_argument(
        "subject",
        nargs="+",
        metavar="CODE|MESSAGE|-",
        help="a finding's code, an error message, or - for a traceback or log on standard input",
    )
    parser.add_argument("--python", metavar="EXE_OR_VENV", help="the environment to search")
    parser.add_argument(
        "--extra-search-path",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="a folder of packages to search first",
    )
    parser.add_argument(
        "--library",
        action="append",
        default=[],
        metavar="NAME",
        help="the package that raised, when there is no traceback and it is not in the catalog",
    )
    parser.add_argument(
        "--output-format",
        choices=("full", "json"),
        default="full",
        help="how to print the explanation of a message or log",
    )


def run(arguments: argparse.Namespace) -> int:
    """Prints the explanation. The status is 1 if there is none."""
    root = find_root(Path.cwd())
    settings = load_settings(root)
    settings = replace(settings, python=arguments.python or settings.python)
    catalog = Catalog.load(settings.catalog_paths)
    for problem in catalog.problems:
        say(f"willraise: {problem}")
    style = Style(sys.stdout)
    subject = " ".join(arguments.subject).strip()
    if subject in list(Kind) or _CODE.fullmatch(subject):
        if arguments.output_format == "json":
            raise WillraiseError("a code's page is text: JSON is for a message or a log")
        print(*_page(catalog, subject, style), sep="\n")
        return 0
    if subject == "-":
        subject = sys.stdin.buffer.read(_LOG_LIMIT).decode(errors="replace")
    if not subject.strip():
        raise WillraiseError("there is nothing to explain: the text is empty")
    for folder in arguments.extra_search_path:
        if not folder.is_dir():
            raise WillraiseError(f"the search path {folder} is not a folder")
    paths = (*arguments.extra_search_path, *settings.extra_search_paths)
    sources = Sources(root, settings.python, paths, cache=False)
    for name in arguments.library:
        if sources.find(name) is None and name not in catalog.libraries:
            raise WillraiseError(f"{name} is not in {sources.environment.prefix}")
    explanation = explain(sources, catalog, subject, arguments.library)
    if arguments.output_format == "json":
        print(json.dumps(_as_json(explanation) if explanation else None, indent=2))
    elif explanation:
        print(*_lines(explanation, catalog, style), sep="\n")
    if explanation is None:
        say(f"No entry and no source in {sources.environment.prefix} has this message.")
        say("Paste the whole traceback, name the package with --library, or try `sources add`.")
        return 1
    return 0


def _as_json(explanation: Explanation) -> dict[str, object]:
    entry = explanation.entry
    return {
        "exception": explanation.error.exception,
        "message": explanation.error.message,
        "doubtful": bool(explanation.doubts),
        "doubts": explanation.doubts,
        "sites": [
            {"path": str(s.path), "line": s.node.lineno, "function": s.function, "role": s.role}
            for s in explanation.sites
        ],
        "guard": explanation.guard,
        "accepted": explanation.accepted,
        "options": explanation.options,
        "code": entry.code if entry else None,
        "url": entry.url if entry else None,
        "related": [each.code for each in explanation.related],
    }


def _page(catalog: Catalog, code: str, style: Style) -> Iterator[str]:
    if code in list(Kind):
        return _markdown(catalog.page_of(Kind(code)).read_text(encoding="utf-8"), style)
    if entry := catalog.entry(code):
        return _entry(entry, entry.body, catalog, style)
    nearest = get_close_matches(code, [*Kind, *(entry.code for entry in catalog.entries)], 1)
    suggestion = f"; did you mean {nearest[0]}?" if nearest else ""
    raise WillraiseError(f"no entry has the code {code}{suggestion}")


def _lines(explanation: Explanation, catalog: Catalog, style: Style) -> Iterator[str]:
    error = explanation.error
    name = style(f"{error.exception}: ", "bold red") if error.exception else ""
    yield name + one_line(error.message)[:400]
    if explanation.doubts:
        yield from ("", style("This match is doubtful", "bold"))
        yield from (f"  {one_line(doubt)}" for doubt in explanation.doubts)
    for label, items in (("Set by:", explanation.options), ("Accepted:", explanation.accepted)):
        if items:
            yield from ("", f"{style(label, 'bold')} {printable(', '.join(items))}")
    if explanation.sites:
        first, *others = explanation.sites
        label = f"perhaps {first.role} at" if explanation.doubts else f"{first.role} at"
        yield from ("", f"{style(label.capitalize(), 'bold')} {_place(first)}", "")
        yield from (f"    {printable(line)}" for line in (explanation.guard or "").split("\n"))
        if others:
            yield from ("", style("Or at", "bold"))
            yield from (f"  {_place(site)}" for site in others[:_OTHER_SITES])
    if explanation.neighbours:
        yield from ("", style("Other checks of the same values", "bold"))
        for site in explanation.neighbours:
            yield f"  line {site.node.lineno}: {one_line(site.template)[:100]}"
    if entry := explanation.entry:
        yield from ("", *_entry(entry, entry.explanation, catalog, style))
    elif explanation.related:
        yield from _related(explanation.related, style)


def _entry(entry: Entry, text: str, catalog: Catalog, style: Style) -> Iterator[str]:
    library = catalog.libraries.get(entry.library)
    versions = f"{library.title if library else entry.library} {entry.versions}".strip()
    yield style(printable(f"{entry.code}: {entry.title}"), "bold")
    yield from (printable(f"{entry.exception} in {versions}"), "")
    yield from _markdown(text, style)
    if entry.needs_gpu:
        yield from ("", "The examples need a GPU to run to their end.")
    yield from _related(tuple(filter(None, map(catalog.entry, entry.related))), style)
    if entry.references:
        yield from ("", style("Reports", "bold"), *(f"  {printable(r)}" for r in entry.references))
    yield from ("", f"{style('Page:', 'bold')} {printable(str(entry.path))}")


def _related(entries: tuple[Entry, ...], style: Style) -> Iterator[str]:
    if entries:
        yield from ("", style("Related errors", "bold"))
        yield from (printable(f"  {entry.code}: {entry.title}") for entry in entries)


def _markdown(text: str, style: Style) -> Iterator[str]:
    """Markdown reads well as it is, but for its headings and fences."""
    for block, lines in fences.sections(text.strip().expandtabs(4)):
        if block is not None and (label := block.info.partition(" ")[2]):
            yield style(f"{printable(label.removeprefix('file='))}:", "dim")
        for line in map(printable, lines):
            if block is not None:
                yield f"    {line}".rstrip()
            else:
                yield style(line.lstrip("# "), "bold") if line.startswith("#") else line


def _place(site: Site) -> str:
    function = f", in {site.function}" if site.function else ""
    return printable(f"{site.path}:{site.node.lineno}{function}")
