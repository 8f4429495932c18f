"""Chooses the command, and turns whatever ends it into an exit status."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from willraise import __version__
from willraise.base.errors import WillraiseError
from willraise.cli import windows
from willraise.cli.garbage import rare_collections
from willraise.cli.terminal import say

_COMMANDS = {
    "check": "find the calls and launch commands that will raise",
    "coverage": "list the calls and launch commands, and how much of each is checked",
    "upgrade": "find what works with the present release of a library and raises with another",
    "server": "run the language server on standard input and output",
    "explain": "explain a code, an error message or a traceback",
    "sources": "fetch a library's source, to check against it without installing it",
    "models": "fetch a hub model's configuration, to check against it without its weights",
    "catalog": "work with catalog entries",
}
_FAILED = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command and gives its exit status. With no `argv`, it also ends the process."""
    if argv is not None:
        return _run(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            if sys.platform == "win32":
                windows.prepare(stream)
    status = _run(sys.argv[1:])
    with suppress(OSError):
        sys.stderr.flush()
    # Freeing a large library's syntax trees one by one takes longer than many a check.
    os._exit(status)


def _run(argv: Sequence[str]) -> int:
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
    except WillraiseError as error:
        say(f"willraise: {error}")
        return _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except OSError as error:
        if windows.is_closed_pipe(error):
            return _PIPE_CLOSED
        where = f"{error.filename}: " if error.filename else ""
        say(f"willraise: {where}{error.strerror or error}")
        return _FAILED
    except Exception as error:
        from willraise.base.redaction import traceback_of

        # Python's own status for a crash is 1, which would read as "there are findings".
        for line in ("willraise: internal error", *traceback_of(error).splitlines()):
            say(line)
        return _FAILED
    return status


def _dispatch(argv: Sequence[str]) -> int:
    parser = _Parser(
        prog="willraise",
        description="Flags calls and launch commands that will raise, by reading library source.",
    )
    parser.add_argument("-V", "--version", action="version", version=f"willraise {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    command: Any = None
    for name, summary in _COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        # Only the chosen command is imported.
        if argv and argv[0] == name:
            with rare_collections():
                command = import_module(f"willraise.cli.commands.{name}")
            command.add_arguments(subparser)
            parser = subparser
            break
    try:
        arguments, rest = parser.parse_known_args(argv[1:] if command else argv or ["--help"])
    except SystemExit as stop:
        return int(stop.code or 0) if argv else _FAILED
    # argparse takes only the first run of paths, and none after the options of `upgrade`.
    if "paths" in arguments and not any(word.startswith("-") for word in rest):
        arguments.paths = [*arguments.paths, *rest]
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return int(command.run(arguments))


class _Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, with the nearest option."""

    def error(self, message: str) -> NoReturn:
        from willraise.project.settings import nearest

        problem, _, words = message.partition(": ")
        options = self._option_string_actions
        if problem == "unrecognized arguments" and (
            meant := nearest(words.split(" ")[0].partition("=")[0], options, cutoff=0.7)
        ):
            raise WillraiseError(f"{message}; did you mean {meant}?")
        raise WillraiseError(f"{message} (see `{self.prog} --help`)")
