"""Picks the errors out of a pasted message, traceback or log."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from willraise.analysis.explain.envelopes import Refusal, has_body, message_in_body, read_refusal

_LINE_LIMIT = 4000
_MESSAGE_LINES = 6
_COLOUR = re.compile(r"(?:\x1b|\^\[)\[[0-9;?]*[A-Za-z]")
_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:\d\d)?"
_LEVEL = r"(?:DEBUG|INFO|WARNING|ERROR|CRITICAL)"
_PREFIX = re.compile(
    rf"""(?:
        (?P<worker>\([^()]*(?:\([^()]*\)[^()]*)?pid=\d+[^()]*\)|\[rank\d+\]:|[\w.-]+\ +\|)
      | \[(?:\d{{4}}-)?\d\d-\d\d[ T]{_TIME}[^\]]*\]
      | {_LEVEL}\ \d\d-\d\d\ {_TIME}\ \[?[\w./]+:\d+\]
      | \d{{4}}-\d\d-\d\d[ T]{_TIME}(?:\ \|\ {_LEVEL}\ +\|)?
      | \[[\w./]+\.py:\d+\] | >(?=\ ) | \ *\|(?=\ )
      | E(?=\ {{3}})
    )\ ?""",
    re.VERBOSE,
)
_FRAME = re.compile(r'File "(?P<file>[^"]+)", line (?P<line>\d{1,9}), in (?P<function>\S+)')
_EXCEPTION = re.compile(r"(?:\w+\.)*(?P<name>\w*(?:Error|Exception|Exit))(?::\s*(?P<text>.*))?$")
_ANY_EXCEPTION = re.compile(r"(?:\w+\.)*(?P<name>[A-Z]\w*)(?::\s*(?P<text>.*))?$")
_USAGE_ERROR = re.compile(r"[\w ./-]{1,80}: error: (?P<text>.*)")


@dataclass(frozen=True, slots=True)
class LoggedFrame:
    """One call in a traceback, perhaps from another machine."""

    file: str
    line: int
    function: str


@dataclass(slots=True)
class LoggedError:
    """One exception in a log."""

    exception: str | None
    message: str
    frames: list[LoggedFrame] = field(default_factory=list)
    handled: bool = False
    """Whether its handler raised another, which is the one that the user is meant to read."""
    is_cause: bool = False
    """Whether another was raised `from` it."""
    is_answer: bool = False
    """Whether the message was taken out of a server's answer."""
    refusal: Refusal | None = None

    @property
    def text(self) -> str:
        """The message without what pydantic put around it."""
        return self.refusal.text if self.refusal else self.message


def read_errors(log: str) -> list[LoggedError]:
    """The errors in order of appearance. A text with none is taken for a bare message."""
    errors: list[LoggedError] = []
    # Workers' lines interleave, so each has its own traceback in progress.
    frames: dict[str, list[LoggedFrame]] = {}
    latest: dict[str, LoggedError] = {}
    lines_left: dict[str, int] = {}
    lines = [_without_prefixes(line[:_LINE_LIMIT]) for line in _COLOUR.sub("", log).splitlines()]
    for worker, line in lines:
        text = line.strip()
        # A selection that starts in the middle of a line leaves out that line's prefix.
        if len(errors) == 1 and lines_left.get("") and worker not in latest and not frames:
            latest[worker], lines_left[worker] = errors[0], lines_left[""]
        if frame := _FRAME.search(text):
            file = frame["file"].replace("\\", "/")
            frames.setdefault(worker, []).append(
                LoggedFrame(file, int(frame["line"]), frame["function"])
            )
            lines_left[worker] = 0
        elif text.startswith("During handling of the above") and worker in latest:
            latest[worker].handled = True
        elif text.startswith("The above exception was the direct cause") and worker in latest:
            latest[worker].is_cause = True
        elif error := _error_on(line, bool(frames.get(worker))):
            error.frames = frames.pop(worker, [])
            errors.append(error)
            latest[worker], lines_left[worker] = error, _MESSAGE_LINES
        elif lines_left.get(worker) and _continues(latest[worker], line):
            latest[worker].message += f"\n{text}"
            lines_left[worker] -= 1
        else:
            lines_left[worker] = 0
    if errors:
        return list(map(_opened, errors))
    bare = "\n".join(line.strip() for _, line in lines).strip()
    seen = [frame for each in frames.values() for frame in each]
    return [_opened(LoggedError(None, bare[-_LINE_LIMIT:], seen))] if bare else []


def _opened(error: LoggedError) -> LoggedError:
    if has_body(error.message):
        # The frames are the client's.
        error.message, error.frames, error.is_answer = message_in_body(error.message), [], True
    error.refusal = refusal = read_refusal(error.message)
    if refusal and refusal.location[:1] == ("body",):
        # The list repeats the whole request, whose words would be taken for the message's.
        error.message = f"validation error at {'.'.join(refusal.location)}: {refusal.text}"
        error.frames, error.is_answer = [], True
    return error


def _without_prefixes(line: str) -> tuple[str, str]:
    worker = ""
    while match := _PREFIX.match(line):
        worker += match["worker"] or ""
        line = line[match.end() :]
    return worker, line


def _error_on(line: str, ends_traceback: bool) -> LoggedError | None:
    if usage := _USAGE_ERROR.match(line):
        return LoggedError("SystemExit", usage["text"])
    # In a traceback, indented lines are source code.
    match = _ANY_EXCEPTION.match(line) if ends_traceback else _EXCEPTION.match(line.strip())
    if match:
        return LoggedError(match["name"], match["text"] or "")
    return LoggedError(None, line) if not line.startswith(" ") and has_body(line) else None


def _continues(error: LoggedError, line: str) -> bool:
    if "validation error" in error.message or error.message.endswith(("(", ",")):
        return bool(line.strip()) and not line.lstrip().startswith(("For further", "Traceback"))
    return line.startswith(" ") and bool(line.strip())
