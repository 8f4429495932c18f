"""Finds text that looks like a launch command or like a library's flags, in a file of any kind."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator

from willraise.base.findings import Coverage, Status
from willraise.base.text import Text
from willraise.catalog import Catalog

_BEFORE_A_FLAG = re.compile(r"""["']?,?\s+(?:[^\s`]+\s+){0,4}?["']?--[a-z]""")
_COMMENT = re.compile(r"\s*(?:#|//)")
_OPTION = re.compile(
    r"""(?<![\w-])(?:--(?=[a-z])|(?=[a-z][\w-]*["']?\]? ?[:=]))"""
    r"([a-z]+(?:[-_][a-z\d]+)+)"
)
_SEVERAL = 3
_RUN = 30
"""How many lines one item stands for."""
_NOT_READ = "files of this kind are not read; keep the options in a script or in YAML"
_MOVE_IT = "move it to a script, a container's `args` or a fenced block"


def unread_commands(text: Text, catalog: Catalog, read: Container[int] = ()) -> Iterator[Coverage]:
    """The commands with flags, apart from those on the lines that were `read`, and in comments."""
    for match in catalog.routes.heads.finditer(text.text):
        span = text.span(*match.span())
        is_read = span.line in read or span.end_line in read or _COMMENT.match(text.line(span.line))
        if not is_read and _BEFORE_A_FLAG.match(text.text, match.end()):
            subject = " ".join(re.findall(r"\w[\w.-]*", match[0]))
            reason = f"it stands where no command is read; {_MOVE_IT}"
            yield Coverage(span, Status.SKIPPED, subject, reason)


def in_other_file(text: Text, catalog: Catalog) -> Iterator[Coverage]:
    """In a kind of file that is never checked: its commands, and the first of each run of options.

    One option is enough in a file that names the library.
    """
    commands = list(unread_commands(text, catalog))
    yield from commands
    flags, lowered = list(_OPTION.finditer(text.text)), text.text.lower()
    taken = [each.span.line for each in commands]
    named = [each for each in catalog.libraries.values() if each.name in lowered]
    for library in (named or catalog.libraries.values()) if flags else ():
        common = library.server.common if library.server else ()
        known = catalog.history(library.name).names.difference(common)
        own = [match for match in flags if match[1].replace("-", "_") in known]
        if len({each[1] for each in own}) < (1 if named else _SEVERAL):
            continue
        for span in (text.span(*each.span()) for each in own):
            if not any(0 <= span.line - line <= _RUN for line in taken[-_RUN:]):
                taken.append(span.line)
                yield Coverage(span, Status.SKIPPED, f"options like {library.title}'s", _NOT_READ)
