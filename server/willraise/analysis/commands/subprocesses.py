"""The commands that Python code starts, through `subprocess`, `os` and `asyncio`."""

from __future__ import annotations

import ast
import re
from collections import Counter
from dataclasses import replace
from functools import cached_property

from willraise.engine.objects import strings
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import (
    Const,
    Many,
    Maybe,
    Seq,
    Table,
    Unknown,
    Value,
    is_none,
    string_of,
)
from willraise.engine.values.origins import written
from willraise.engine.values.run import Run
from willraise.launch.commands import Command, Spacing, Word
from willraise.launch.mapped import UNKNOWN, Mapped, Read, Stretch
from willraise.launch.python_strings import map_string
from willraise.launch.shell.state import change_directory
from willraise.launch.shell.words import split_words
from willraise.sources import Parsed
from willraise.sources.parsing.walking import Parents, lines_matching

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


def command_lines(parsed: Parsed) -> list[int]:
    """The lines on which `CommandCalls` may find something."""
    names = {name.rpartition(".")[2] for name in _WITH_ARGV | _WITH_SCRIPT | _WITH_WORDS}
    names.update(re.findall(rf"(?:{'|'.join(names)})[\s\\]+as[\s\\]+(\w+)", parsed.text))
    return lines_matching(parsed, rf"\b(?:{'|'.join(sorted(names))})[\s\\)]*\(")


class CommandCalls:
    """An observer that collects commands while a Python file is checked."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self._split: dict[ast.AST, list[Word]] = {}
        self._files: dict[int, _File] = {}

    def __call__(self, run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
        parsed, first = run.frame.module.parsed, arguments.get(0, "args")
        if parsed is None or first is None:
            return
        file = self._files.setdefault(id(parsed), _File(parsed))
        name = file.imported_name(node.func)
        keyword = next((k.value for k in node.keywords if k.arg == "args"), node)
        spelling = file.spelling(node.args[0] if node.args else keyword)
        shell = arguments.keywords.get("shell", Const(False))
        if name == "shlex.split" and len(arguments.values()) == 1:
            self._split[node] = split_words(file.string(first, spelling)) or []
            return
        if name in _WITH_WORDS:
            words = file.words((*arguments.args, *arguments.more), node.args, node)
        elif name in _WITH_SCRIPT or (name in _WITH_ARGV and type(shell) is Const and shell.value):
            origin = file.origin(spelling)
            program = [Word(Mapped.derived(text, origin), origin.span) for text in ("sh", "-c")]
            words = [*program, Word(file.string(first, spelling), origin.span)]
        elif name in _WITH_ARGV and type(shell) is Const:
            words = self._argv(file, first, spelling)
        else:
            return
        if words and "executable" not in arguments.keywords:
            command = _command(run, words, arguments, file.origin(node))
            is_meant = file.is_asserted_to_fail(node)
            self.commands.append(replace(command, handled=True) if is_meant else command)

    def _argv(self, file: _File, value: Value, node: ast.expr) -> list[Word]:
        split = self._split.get(node)
        if type(value) is not Seq:
            return split if split and file.is_used_once(node) else []
        if split and [word.value for word in split] == [string_of(item) for item in value.items]:
            return split
        return file.words(value.items, getattr(node, "elts", []), node)


class _File:
    """Finds where the values of one Python file are spelt."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed

    def imported_name(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Attribute):
            owner = self.imported_name(node.value)
            return owner and f"{owner}.{node.attr}"
        is_import = isinstance(node, ast.Name) and node.id not in self._stores
        return self._imports.get(node.id) if isinstance(node, ast.Name) and is_import else None

    def spelling(self, node: ast.expr) -> ast.expr:
        """The expression that a variable is assigned, if it is assigned just once."""
        if isinstance(node, ast.Name) and self._stores[node.id] == 1:
            return self._assigned.get(node.id, node)
        return node

    def is_used_once(self, node: ast.expr) -> bool:
        names = [name for name, value in self._assigned.items() if value is node]
        return not names or self._loads[names[0]] == 1

    def is_asserted_to_fail(self, call: ast.Call) -> bool:
        """Whether an `assert` beside a call wants a status other than zero of its process."""
        parents = Parents(self._parsed.tree)
        statement = parents.get(call)
        if not isinstance(statement, ast.Assign):
            return False
        beside = ast.iter_child_nodes(parents[statement])
        for test in (each.test for each in beside if isinstance(each, ast.Assert)):
            match test:
                case ast.Compare(ast.Attribute(owner, "returncode"), [op], [ast.Constant(status)]):
                    is_its = ast.unparse(owner) == ast.unparse(statement.targets[0])
                    if is_its and isinstance(op, ast.Eq) != (status == 0):
                        return True
        return False

    def origin(self, node: ast.AST) -> Stretch:
        lines = self._parsed.lines
        return Stretch(lines, *lines.offsets(lines.node_span(node)))

    def string(self, value: Value, node: ast.AST) -> Mapped:
        text = string_of(value)
        if text is None:
            shown = value.text if type(value) is Unknown and value.text else strings.GAP
            text = shown.replace(strings.GAP, UNKNOWN)
        literal = self._literal(value)
        return map_string(text, self.origin(literal or node))

    def words(self, items: tuple[Value, ...], nodes: list[ast.expr], whole: ast.AST) -> list[Word]:
        words = []
        aligned = True
        for position, item in enumerate(items):
            aligned = aligned and position < len(nodes) and type(nodes[position]) is not ast.Starred
            node = nodes[position] if aligned else self._literal(item)
            origin = self.origin(node or whole)
            if type(item) in (Many, Maybe):
                aligned = False
                words.append(Word.unknown(origin, many=True))
            elif position == 0 and node and self.imported_name(node) == "sys.executable":
                words.append(Word(Mapped.derived("python", origin), origin.span))
            elif node is not None:
                words.append(Word(self._element(item, node), origin.span, origin, Spacing.PYTHON))
            else:
                words.append(self._piece(item, origin))
        return words

    def _element(self, value: Value, node: ast.expr) -> Mapped:
        """What an element doesn't spell itself counts as read from a variable with no name."""
        content, origin = self.string(value, node), self.origin(node)
        read = Read("", origin, self._is_constant(node))
        origins = (
            each
            if each.editable and origin.start <= each.start < origin.end
            else each._replace(read=read)
            for each in content.origins
        )
        return Mapped(content.text, tuple(origins))

    def _is_constant(self, node: ast.AST, depth: int = 8) -> bool:
        """Whether an expression is made of literals, and of variables that are only ever one."""
        match node:
            case ast.Name():
                spelling = self.spelling(node)
                return depth > 0 and spelling is not node and self._is_constant(spelling, depth - 1)
            case ast.Call(func=ast.Name(id="str"), args=[argument]) if "str" not in self._stores:
                return self._is_constant(argument, depth)
            case ast.Constant() | ast.JoinedStr() | ast.FormattedValue() | ast.BinOp():
                parts = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
                return all(self._is_constant(part, depth) for part in parts)
        return False

    def _piece(self, value: Value, whole: Stretch) -> Word:
        """A word that was cut out of a longer literal, as by `str.split`, or else computed."""
        text = string_of(value) or UNKNOWN
        for literal in self._literals(value):
            whole_text = str(literal.value)
            start = f" {' '.join(whole_text.splitlines())} ".find(f" {text} ")
            if start >= 0:
                content = map_string(whole_text, self.origin(literal))[start : start + len(text)]
                if content.text == text:
                    return Word(content, content.extent().span, content.extent(), Spacing.SPLIT)
        return Word(Mapped.derived(text, whole), whole.span)

    def _literal(self, value: Value) -> ast.expr | None:
        text = string_of(value)
        return next((node for node in self._literals(value) if node.value == text), None)

    def _literals(self, value: Value) -> list[ast.Constant]:
        own = (o.node for o in written(value.deps) if o.span.path == self._parsed.path)
        return [node for node in own if isinstance(node, ast.Constant) and type(node.value) is str]

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self._parsed.tree))

    @cached_property
    def _imports(self) -> dict[str, str]:
        names = {}
        for node in self._nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                if isinstance(node, ast.ImportFrom):
                    names[alias.asname or alias.name] = (
                        f"{'.' * node.level}{node.module}.{alias.name}"
                    )
                else:
                    top = alias.name.partition(".")[0]
                    names[alias.asname or top] = alias.name if alias.asname else top
        return names

    @cached_property
    def _stores(self) -> Counter[str]:
        names = (n.id for n in self._nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
        return Counter([*names, *(node.arg for node in self._nodes if isinstance(node, ast.arg))])

    @cached_property
    def _loads(self) -> Counter[str]:
        return Counter(
            n.id for n in self._nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Load
        )

    @cached_property
    def _assigned(self) -> dict[str, ast.expr]:
        return {
            node.targets[0].id: node.value
            for node in self._nodes
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        }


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
