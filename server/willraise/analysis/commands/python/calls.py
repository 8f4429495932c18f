"""The commands that Python code starts, or builds and hands to other code."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from willraise.analysis.commands.python.words import PythonFile, text_of
from willraise.analysis.reuse.focus import holding
from willraise.base.findings import Span
from willraise.catalog.routes import Routes
from willraise.engine.checking.units import bodies_of
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import (
    Bound,
    Const,
    Seq,
    Table,
    Unknown,
    Value,
    is_none,
    string_of,
)
from willraise.engine.values.run import Run
from willraise.launch.commands import Command, Word, joined
from willraise.launch.mapped import UNKNOWN, Mapped, Stretch
from willraise.launch.shell.state import change_directory
from willraise.launch.shell.words import split_words
from willraise.launch.shell.wrappers import shell_words
from willraise.sources import Parsed
from willraise.sources.parsing.walking import lines_matching, nodes_on

_WITH_ARGV = frozenset(
    f"subprocess.{name}" for name in ("run", "Popen", "call", "check_call", "check_output")
)
_WITH_SCRIPT = frozenset(
    {"os.system", "os.popen", "subprocess.getoutput", "subprocess.getstatusoutput"}
    | {"asyncio.create_subprocess_shell", "asyncio.subprocess.create_subprocess_shell"}
)
_WITH_WORDS = frozenset(
    {"asyncio.create_subprocess_exec", "asyncio.subprocess.create_subprocess_exec"}
)
_JOINERS = ("shlex.join", "subprocess.list2cmdline")


def command_lines(parsed: Parsed, routes: Routes) -> list[int]:
    """The lines on which `CommandCalls` may find something."""
    starters = _WITH_ARGV | _WITH_SCRIPT | _WITH_WORDS | routes.starters
    names = {name.rpartition(".")[2] for name in starters}
    names.update(re.findall(rf"(?:{'|'.join(names)})[\s\\]+as[\s\\]+(\w+)", parsed.text))
    lines = lines_matching(parsed, rf"\b(?:{'|'.join(sorted(names))})[\s\\)]*\(")
    # A function that begins a command may go on building it up to its last line.
    begun = _outside_docstrings(parsed, lines_matching(parsed, routes.heads.pattern))
    bodies = holding(list(bodies_of(parsed.tree.body)), begun) if begun else ()
    return sorted({*lines, *begun, *(body.node.end_lineno or 0 for body in bodies)})


def _outside_docstrings(parsed: Parsed, lines: list[int]) -> list[int]:
    statements = (each for each in nodes_on(parsed.tree.body, lines) if type(each) is ast.Expr)
    texts = [each for each in statements if isinstance(each.value, ast.Constant)]
    inside = {n for each in texts for n in range(each.lineno, (each.end_lineno or 0) + 1)}
    return [line for line in lines if line not in inside]


class CommandCalls:
    """An observer that collects commands while a Python file is checked."""

    def __init__(self, routes: Routes) -> None:
        self.started: list[Command] = []
        self.built: dict[Span, Command] = {}
        """Those that go to other code, by where they begin. Each is in its last form."""
        self._routes = routes
        self._split: dict[ast.AST, list[Word]] = {}
        self._files: dict[int, PythonFile] = {}

    def __call__(self, run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
        file, first = self._file_of(run), arguments.get(0, "args") or arguments.get(0, "command")
        if file is None:
            return
        name = file.imported_name(node.func) or ""
        if first is not None and self._starts(run, file, name, node, first, arguments):
            return
        separator = " " if name in _JOINERS else _separator_of(callee)
        if separator is not None and type(first) is Seq and node.args:
            self._join(run, file, separator, first, node.args[0])
        given = zip(node.args, arguments.args, strict=False)
        named = ((k.value, arguments.keywords.get(k.arg or "")) for k in node.keywords)
        for spelt, value in (*given, *named) if separator is None else ():
            self.handed_on(run, spelt, value or Unknown())

    def handed_on(self, run: Run, node: ast.expr, value: Value) -> None:
        """Sees a value that is returned, or given to a function that isn't known to start it."""
        items = value.items[:6] if type(value) is Seq else (value,)
        file = self._file_of(run)
        if file is None or not self._routes.heads.search(" ".join(map(text_of, items))):
            return
        spelling = file.spelling(node)
        if type(value) is Seq and " " not in text_of(items[0]):
            self._keep(run, file, self._argv(file, value, spelling), node)
        elif type(value) is not Seq:
            self._keep(run, file, shell_words(file.string(value, spelling)), node)

    def _file_of(self, run: Run) -> PythonFile | None:
        parsed = run.frame.module.parsed
        return self._files.setdefault(id(parsed), PythonFile(parsed)) if parsed else None

    def _join(self, run: Run, file: PythonFile, separator: str, items: Seq, node: ast.expr) -> None:
        if not self._routes.heads.search(" ".join(map(text_of, items.items[:6]))):
            return
        spelling = file.spelling(node)
        written = getattr(spelling, "elts", None) or file.list_behind(items)
        words = file.words(items.items, written, spelling)
        if separator == " " and not any(" " in word.text for word in words):
            self._keep(run, file, words, node)
        elif separator.strip(" \\\n") == "":
            script = file.joined[joined(words).text] = joined(words)
            self._keep(run, file, shell_words(script), node)

    def _keep(self, run: Run, file: PythonFile, words: Sequence[Word], node: ast.AST) -> None:
        if words and words[-1].content:
            command = _command(run, list(words), Arguments([]), file.origin(node))
            self.built[words[0].span] = replace(command, handled=False, call=None)

    def _starts(
        self, run: Run, file: PythonFile, name: str, node: ast.Call, first: Value, given: Arguments
    ) -> bool:
        """Whether a call is one that starts a command, or that splits one into words."""
        keyword = next((k.value for k in node.keywords if k.arg in ("args", "command")), node)
        spelling = file.spelling(node.args[0] if node.args else keyword)
        shell = given.keywords.get("shell", Const(False))
        is_script = name in _WITH_SCRIPT or name in self._routes.starters
        if name == "shlex.split" and len(given.values()) == 1:
            self._split[node] = split_words(file.string(first, spelling)) or []
            return False
        if name in _WITH_WORDS:
            words = file.words((*given.args, *given.more), node.args, node)
        elif is_script or (name in _WITH_ARGV and type(shell) is Const and shell.value):
            origin = file.origin(spelling)
            program = [Word(Mapped.derived(text, origin), origin.span) for text in ("sh", "-c")]
            words = [*program, Word(file.string(first, spelling), origin.span)]
        elif name in _WITH_ARGV and type(shell) is Const:
            words = self._argv(file, first, spelling)
        else:
            return False
        if words and "executable" not in given.keywords:
            command = _command(run, words, given, file.origin(node))
            is_meant = file.is_asserted_to_fail(node)
            self.started.append(replace(command, handled=True) if is_meant else command)
        return True

    def _argv(self, file: PythonFile, value: Value, node: ast.expr) -> list[Word]:
        split = self._split.get(node)
        if type(value) is not Seq:
            return split if split and file.is_used_once(node) else []
        if split and [word.value for word in split] == [string_of(item) for item in value.items]:
            return split
        return file.words(value.items, getattr(node, "elts", None) or file.list_behind(value), node)


def _separator_of(callee: Value) -> str | None:
    """The string whose `join` is called."""
    is_join = type(callee) is Bound and getattr(callee.function, "name", "") == "str.join"
    return string_of(callee.receiver) if type(callee) is Bound and is_join else None


def _command(run: Run, words: list[Word], arguments: Arguments, call: Stretch) -> Command:
    given, directory = arguments.keywords.get("env"), arguments.keywords.get("cwd")
    table = run.environ if given is None or is_none(given) else given
    unknown = Word.unknown(call)
    environment: dict[str, Word | None] = {}
    for entry in table.entries.values() if type(table) is Table else ():
        text = string_of(entry.value) if entry.certain else None
        word = unknown if text is None else replace(unknown, content=Mapped.derived(text, call))
        if name := string_of(entry.key):
            environment[name] = word
    place = "." if directory is None or is_none(directory) else string_of(directory) or UNKNOWN
    handled = any(recovers for catch in run.catches for _, recovers in catch.clauses())
    command = Command(tuple(words), environment, change_directory(".", place), handled=handled)
    return replace(command, call=call.span)
