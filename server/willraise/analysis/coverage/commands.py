"""The coverage of a document's launch commands."""

from __future__ import annotations

import re
from collections.abc import Iterator

from willraise.analysis.commands.code import TargetCode
from willraise.analysis.commands.documents import Launches
from willraise.analysis.commands.runs import CommandResult, Ending
from willraise.analysis.commands.targets import Target
from willraise.analysis.coverage.calls import listed
from willraise.analysis.coverage.lookalikes import unread_commands
from willraise.base.documents import Document
from willraise.base.findings import Coverage, MissingSource, Span, Status
from willraise.base.text import Text
from willraise.catalog import Catalog
from willraise.catalog.routes import Route
from willraise.launch.commands import Command
from willraise.launch.mapped import UNKNOWN
from willraise.launch.options import group_options

_BEST_FIRST = list(Status)
_SAY_WHERE = "a `pass-through` setting can say where they go"
_EXPECTED = "the file expects that it may fail, or runs it for some versions only"
_NOT_FOUND = "the script was not found from here; give its path from this file or the root"
_ELSEWHERE = "the script is another machine's; put the command in a shell script beside it"
_PYTHON = re.compile(r"(?:.*/)?python[\d.]*")

_Verdict = tuple[Status, str]


def of_commands(launches: Launches, catalog: Catalog, document: Document) -> list[Coverage]:
    """One for each place. A command that is started in several ways counts as the best of them."""
    found = [c for t in launches.targets(document) if (c := _of_target(launches, catalog, t))]
    read = {line for t in launches.targets(document) for line in _lines(t.command)}
    for command in launches.commands(document):
        if not read.issuperset(_lines(command)):
            found += _without_target(command, catalog)
    for options in launches.recognised(document):
        if options.command is None:
            status = Status.PARTLY if options.is_checked else Status.SKIPPED
            reason = f"nothing says which program gets them; {_SAY_WHERE}"
            found.append(
                Coverage(
                    options.first.span,
                    status,
                    f"options like {options.library.title}'s",
                    reason,
                )
            )
    read |= {each.span.line for each in found}
    found += unread_commands(Text(document.path, document.text), catalog, read)
    best: dict[Span, Coverage] = {}
    for each in sorted(found, key=lambda each: _BEST_FIRST.index(each.status)):
        best.setdefault(each.span, each)
    return [each for each in best.values() if each.span.path == document.path]


def at_position(
    launches: Launches, catalog: Catalog, document: Document, line: int, column: int
) -> list[Coverage]:
    """That of the command whose first words are there."""
    targets = launches.targets(document)
    here = (t for t in targets if any(word.span.contains(line, column) for word in t.head))
    return [each for target in here if (each := _of_target(launches, catalog, target))]


def _of_target(launches: Launches, catalog: Catalog, target: Target) -> Coverage | None:
    """None for a script that is given nothing to check."""
    checker, route = launches.checker, target.leads_to
    source, result = checker.source_of(target), checker.result(target)
    if not isinstance(route, Route) and all(word.many for word in target.arguments):
        return None
    is_parsed = result is not None and result.ending is not Ending.UNPARSED
    distribution = catalog.distribution_of(route.library) if isinstance(route, Route) else ""
    wanted = f"{distribution}=={source.version}" if distribution and source.version else None
    if isinstance(route, Route) and (result is None or (source.instead and is_parsed)):
        missing = MissingSource(route.library, wanted or distribution)
        verdict = _without_release(target, source, missing)
    elif misfit := checker.misfit(target):
        reason = f"{misfit.partition(': ')[2]}; a route of your own can take its place"
        verdict = (Status.PARTLY if is_parsed else Status.SKIPPED, reason)
    else:
        verdict = _followed(target, result or CommandResult(ending=Ending.UNPARSED))
    names_its_own = bool(target.command.container or target.command.pins)
    span, (status, reason) = target.head[-1].span, verdict
    return Coverage(span, status, target.name, reason, wanted if names_its_own else None)


def _without_release(target: Target, source: TargetCode, missing: MissingSource) -> _Verdict:
    if target.command.is_guess and not target.head[0].place:
        return Status.PARTLY, f"the options only look like the library's; {_SAY_WHERE}"
    if source.version:
        return Status.PARTLY, f"it runs {source.version}, which is not here; {missing.remedy}"
    if not source.present:
        return Status.PARTLY, missing.notice
    how = "pin a release by the image's tag or the `images` setting"
    remedy = how if target.command.container else "pin the release where it is installed"
    return Status.PARTLY, f"its release is not known, so {source.instead} was read; {remedy}"


def _followed(target: Target, result: CommandResult) -> _Verdict:
    if result.ending is Ending.UNPARSED and isinstance(target.leads_to, Route):
        cause = "a flag hands it to another program, or names a file that can't be read"
        return Status.SKIPPED, f"its words didn't get to the parser: {cause}; write the flags out"
    if result.ending is Ending.UNPARSED:
        return Status.SKIPPED, "no argparse parser was seen to read its words; a route can name one"
    if target.command.supposing:
        reason = f"its values were checked one by one, assuming that {target.command.supposing[0]}"
        return Status.PARTLY, f"{reason}; only a whole command shows conflicts"
    if result.ending is Ending.OPEN:
        return Status.PARTLY, "unknown words may add flags, so conflicts can't show; write them out"
    options = (each for each in group_options(target.arguments) if each.flag)
    unknown = tuple(o.name for o in options if any(UNKNOWN in value.text for value in o.values))
    if unknown:
        return Status.PARTLY, f"no value is known for {listed(unknown)}; set it in this file"
    if result.ending is Ending.PARSED:
        return (
            Status.PARTLY,
            "its flags were read, but not all the code after; a run is the surest test",
        )
    return Status.CHECKED, ""


def _without_target(command: Command, catalog: Catalog) -> Iterator[Coverage]:
    texts, span = command.texts, command.words[0].span
    has_flags = any(text.startswith("--") and text not in ("--help", "--version") for text in texts)
    head = catalog.routes.heads.search(" ".join(texts[:5]))
    if has_flags and head and command.handled:
        yield Coverage(
            span, Status.SKIPPED, head[0], f"{_EXPECTED}; start it plainly to have it checked"
        )
    elif (
        has_flags
        and _PYTHON.fullmatch(texts[0])
        and texts[1].endswith(".py")
        and not command.handled
    ):
        reason = _ELSEWHERE if command.container else _NOT_FOUND
        yield Coverage(span, Status.SKIPPED, f"python {texts[1].replace(UNKNOWN, '…')}", reason)


def _lines(command: Command) -> set[int]:
    spans = (s for w in command.words for s in (w.span, w.written()) if s and s.path == w.span.path)
    return {span.line for span in spans}
