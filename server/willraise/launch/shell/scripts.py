"""Follows a shell script far enough to know the arguments of the commands that it starts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from willraise.launch.commands import (
    Command,
    Container,
    Images,
    Preparation,
    Supply,
    Venv,
    Word,
    joined,
)
from willraise.launch.installs import Installs
from willraise.launch.mapped import UNKNOWN, Mapped, Stretch
from willraise.launch.placeholders import without_template_blanks
from willraise.launch.shell import builtins, failures, startup, syntax, venvs
from willraise.launch.shell.conditions import decide, matches, negate
from willraise.launch.shell.endings import Jumps, Paths, copy_of, differs, restore
from willraise.launch.shell.expansion import Dialect, Expander, forget_arithmetic_targets
from willraise.launch.shell.state import POSITIONAL, ShellState, Variable, join
from willraise.launch.shell.words import RawWord, SimpleCommand, Unreadable, WordReader
from willraise.launch.shell.wrappers import inline_script, unwrap

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_STEPS = 100_000
MAX_DEPTH = 60
MAX_PASSES = 64

_TOO_LONG = f"only the commands in the first {MAX_STEPS:,} steps of the script were checked"
_TEMPLATE = re.compile(r"\$?\{\{[^{}\n]{0,500}\}\}|\{%[^\n]{0,500}?%\}")
_ASKS_VERSION = re.compile(r"(?i)version|(?<![a-z])ver(?![a-z])|--help|pip3? (?:show|list|freeze)")
_WRITES_ANY = re.compile(r"\b(?:eval|source)\b|(?<!\S)(?:\.|-n)\s")
_NAME = re.compile(r"[A-Za-z_]\w*")
_FLAG = re.compile(r"--[A-Za-z]")
_BETWEEN_LINES = re.compile(r"(?:\s|#.*+)*+")
_SIMPLE = frozenset(
    {"command", "declaration_command", "unset_command", "variable_assignment"}
    | {"variable_assignments"}
)


class _OutOfSteps(Exception):
    pass


class Shell:
    """Collects the commands of one document, within one budget of steps."""

    def __init__(self, images: Images) -> None:
        self.images = images
        self.commands: list[Command] = []
        self.skipped: list[str] = []
        """The parts of the document that could not be read, a line each."""
        self.function_bodies: list[Stretch] = []
        self.runs_other_code = False
        """Whether code that is not in the document runs among its variables."""
        self.dialect = Dialect.BASH
        self.venv: Venv | None = None
        """The one that was last activated. A reader pastes a page's next block into that shell."""
        self.container: Container | None = None
        self.handled = False
        self.rehearsing = False
        self.jumps = Jumps()
        self.uncalled: dict[tuple[_Script, int], Node] = {}
        self.installs: dict[Container | None, Installs] = {}
        self._steps = 0
        self._depth = 0

    def run_script(self, text: Mapped, *, is_zsh: bool = False) -> None:
        """Adds the commands of a script that starts with nothing known."""
        started = startup.shebang(text.text) or ["zsh" if is_zsh else "sh"]
        dialect, export_all = startup.dialect(started, text.text), startup.exports_all(started)
        container = Container() if startup.runs_in_container(text.text) else self.container
        with suppress(_OutOfSteps, Unreadable), self.setting(dialect=dialect, container=container):
            state = ShellState(export_all=export_all, venv=self.venv)
            self.run_nested(text.substitute(_TEMPLATE, UNKNOWN), state)
            while self.uncalled:
                (script, _), body = self.uncalled.popitem()
                state = ShellState(directory=None, functions=dict(script.functions))
                # It may be called under any environment that the script activates.
                state.venv, state.export_all = self.venv and Venv(), export_all
                script.call(body, None, state)

    def run_command(self, command: Command) -> None:
        """Adds a command that no shell has read, such as a container's."""
        with suppress(_OutOfSteps, Unreadable):
            self.launch(command)

    def run_nested(self, text: Mapped, state: ShellState) -> None:
        self.spend(20 + len(text) // 16)
        with self.deeper(), self.setting(jumps=Jumps()):
            _Script(self, text).run(state)

    def launch(self, written: Command) -> None:
        command = None if self.rehearsing else unwrap(written, self.images)
        if command is None:
            return
        inline = inline_script(command)
        if inline is None:
            installs = self.installs.setdefault(command.container, Installs())
            pins = {**installs.pins_after(command), **command.pins}
            words = tuple(map(without_template_blanks, command.words))
            command = replace(command, words=words, pins=pins, preparations=installs.preparations)
            self.commands.append(command)
            return
        text, arguments = inline
        state = ShellState({POSITIONAL: Variable(arguments)}, directory=command.directory)
        started = command.texts[: command.texts.index(text.text)]
        state.venv, state.export_all = command.venv, startup.exports_all(started)
        for name, value in command.environment.items():
            state.variables[name] = Variable((value,) if value else (), True, inherited=True)
        dialect = startup.dialect(started, text.text)
        with self.setting(container=command.container, handled=command.handled, dialect=dialect):
            self.run_nested(text, state)

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            if _TOO_LONG not in self.skipped:
                self.skipped.append(_TOO_LONG)
            raise _OutOfSteps

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise Unreadable
        with self.setting(_depth=self._depth + 1):
            yield

    @contextmanager
    def setting(self, **values: object) -> Iterator[None]:
        before = {name: getattr(self, name) for name in values}
        vars(self).update(values)
        try:
            yield
        finally:
            vars(self).update(before)


class _Script:
    """The statements of one text. A statement may change the state that it is given."""

    def __init__(self, shell: Shell, text: Mapped) -> None:
        self.functions: dict[str, tuple[_Script, Node]] = {}
        self._shell = shell
        self._text = text
        self._reader = WordReader(text, is_zsh=shell.dialect is not Dialect.BASH)
        self._expander = Expander(shell.spend, shell.run_nested, shell.dialect)
        self._commands: dict[int, SimpleCommand] = {}
        self._probes: set[str] = set()
        """The variables that hold a version, or something that is worked out from one."""
        self._previous = (-1, -1)
        """The index of the last command that was started, and the offset at which it ends."""

    def run(self, state: ShellState) -> None:
        self._sequence(syntax.top_statements(self._text.text), state)

    def call(
        self, body: Node, arguments: Sequence[Word] | None, state: ShellState
    ) -> ShellState | None:
        self._shell.uncalled.pop((self, body.start_byte), None)
        shadowed = {POSITIONAL: state.variables.pop(POSITIONAL, None)}
        if arguments is not None:
            state.variables[POSITIONAL] = Variable(tuple(arguments))
        jumps = Jumps(shadowed=shadowed)
        with self._shell.setting(jumps=jumps):
            end = self._statement(body, state).either()
        after = join([end, *(left for states in jumps.states.values() for left in states)])
        if after is not None:
            restore(after, shadowed)
        return after

    def _statement(self, node: Node, state: ShellState) -> Paths:
        self._shell.spend(4 + len(state.variables) // 8)
        try:
            with self._shell.deeper():
                return self._dispatch(node, state)
        except Unreadable:
            state.forget_all()
            return Paths.of(state)

    def _dispatch(self, node: Node, state: ShellState) -> Paths:
        if node.type in _SIMPLE and not node.has_error:
            return self._simple_commands(node, state)
        match node.type:
            case "compound_statement" if node.children[0].type == "((":
                forget_arithmetic_targets(self.source_of(node), state)
                return Paths.of(state)
            case "compound_statement" | "do_group" | "else_clause":
                return self._sequence(node.children, state)
            case "subshell" | "pipeline":
                parts = [node.children] if node.type == "subshell" else _apart(node)
                # zsh runs the end of a pipeline itself.
                is_kept = node.type == "pipeline" and self._shell.dialect is not Dialect.BASH
                for part in parts[:-1] if is_kept else parts:
                    with self._shell.setting(jumps=Jumps()):
                        self._sequence(part, state.copy())
                return self._sequence(parts[-1], state) if is_kept else Paths.of(state)
            case "redirected_statement":
                return self._redirected(node, state)
            case "negated_command":
                with self._handling(failures.wants_failure(node, self.source_of)):
                    paths = self._sequence(node.children, state)
                return Paths(paths.failed, paths.passed)
            case "list" if len(node.children) >= 3:
                return self._list(node, state)
            case "test_command":
                return Paths.of(state, self._test(node, state))
            case "if_statement":
                return Paths.of(self._if(node, state))
            case "case_statement":
                with self._depending_on([_field(node, "value")]):
                    return Paths.of(self._case(node, state))
            case "for_statement" | "c_style_for_statement" | "while_statement":
                return Paths.of(self._loop(node, state))
            case "function_definition":
                name, body = self.source_of(_field(node, "name")), _field(node, "body")
                if name not in self.functions:
                    self._shell.uncalled[self, body.start_byte] = body
                self._shell.function_bodies.append(self._extent(body))
                self.functions[name] = state.functions[name] = (self, body)
                return Paths.of(state, True)
        raise Unreadable

    def _sequence(self, nodes: Sequence[Node], state: ShellState | None) -> Paths:
        paths = Paths.of(state, True)
        broken_line = -1
        for position, node in enumerate(nodes):
            if not node.is_named or node.type == "comment":
                continue
            if (state := paths.either()) is None:
                break
            if node.is_error or node.start_point.row == broken_line:
                broken_line = node.end_point.row
                state.forget_all()
            elif position + 1 < len(nodes) and nodes[position + 1].type == "&":
                with self._shell.setting(jumps=Jumps()):
                    self._statement(node, state.copy())
            else:
                following = nodes[position + 1 : position + failures.MAX_DISTANCE]
                with self._handling(failures.is_tested(following, self.source_of)):
                    paths = self._statement(node, state)
                continue
            paths = Paths.of(state)
        return paths

    def _redirected(self, node: Node, state: ShellState) -> Paths:
        body = node.child_by_field_name("body")
        paths = self._statement(body, state) if body else Paths.of(state)
        after = paths.either()
        for redirect in node.children_by_field_name("redirect"):
            # The grammar puts what follows `<<END` on its line inside the redirection.
            for child in redirect.named_children:
                if after and (child.type in _SIMPLE or child.type in ("pipeline", "list")):
                    after = join([self._statement(child, after.copy()).either(), after])
                    paths = Paths.of(after)
        return paths

    def _list(self, node: Node, state: ShellState) -> Paths:
        left, right = node.children[0], node.children[-1]
        if any(child.type == "&&" for child in node.children):
            first = self._statement(left, state)
            with self._depending_on([left]):
                second = self._sequence([right], copy_of(first.passed))
            return Paths(second.passed, copy_of(join([first.failed, second.failed])))
        first = self._tried([left], [right], state)
        with self._depending_on([left]):
            second = self._sequence([right], copy_of(first.failed))
        return Paths(copy_of(join([first.passed, second.passed])), second.failed)

    def _tried(self, nodes: Sequence[Node], handlers: Sequence[Node], state: ShellState) -> Paths:
        """Runs statements whose failure is handled, unless the handlers end in failure too."""
        with self._handling(not failures.gives_up(handlers, self.source_of)):
            return self._sequence(nodes, state)

    def _handling(self, is_handled: bool) -> AbstractContextManager[None]:
        return self._shell.setting(handled=True) if is_handled else nullcontext()

    def _depending_on(self, conditions: Sequence[Node]) -> AbstractContextManager[None]:
        """What runs only after a question about a version may be meant for another version."""
        asks = any(self._asks_version(self.source_of(node)[-1000:]) for node in conditions)
        return self._handling(asks)

    def _asks_version(self, source: str) -> bool:
        is_probe = not self._probes.isdisjoint(_NAME.findall(source))
        return is_probe or _ASKS_VERSION.search(source) is not None

    def _if(self, node: Node, state: ShellState | None) -> ShellState | None:
        clauses = [child for child in node.children if child.type in ("elif_clause", "else_clause")]
        own = node.children[: node.children.index(clauses[0])] if clauses else node.children
        ends = []
        asked: list[Node] = []
        for children in (own, *(clause.children for clause in clauses)):
            if state is None:
                break
            then = next((i for i, child in enumerate(children) if child.type == "then"), 0)
            condition, body = children[:then], children[then:]
            negated = any(child.type == "negated_command" for child in condition)
            paths = self._tried(condition, body if negated else clauses, state)
            asked += condition if paths.passed and paths.failed else ()
            with self._depending_on(asked):
                ends.append(self._sequence(body, copy_of(paths.passed)).either())
            state = paths.failed
        return join([*ends, state])

    def _case(self, node: Node, state: ShellState) -> ShellState | None:
        subject = self._scalar(self._reader.word(_field(node, "value").start_byte), state)
        ends = []
        for item in (child for child in node.children if child.type == "case_item"):
            if item.child_by_field_name("fallthrough"):
                raise Unreadable
            close = next((i for i, child in enumerate(item.children) if child.type == ")"), 0)
            patterns = item.children_by_field_name("value")
            results = [self._matches(subject, pattern, state) for pattern in patterns]
            if any(result is not False for result in results):
                ends.append(self._sequence(item.children[close:], state.copy()).either())
            if any(results):
                return join(ends)
        return join([*ends, state])

    def _matches(self, subject: Word, pattern: Node, state: ShellState) -> bool | None:
        if "(" in self.source_of(pattern):
            return None
        written = self._reader.word(pattern.start_byte)
        return matches(subject, self._scalar(written, state), written)

    def _test(self, node: Node, state: ShellState) -> bool | None:
        source = self.source_of(node)
        if node.has_error or re.search(r"[(<>]|&&|\|\|", source):
            return None
        written = self._command(node.start_byte).words[1:-1]
        if not source.startswith("[["):
            return decide(self._expander.words(written, state))
        words = [self._scalar(raw, state) for raw in written]
        signs = [raw.source for raw in written if raw.source in ("=", "==", "!=")]
        if not signs:
            return decide(words)
        if len(words) != 3 or written[1].source != signs[0]:
            return None
        result = matches(words[0], words[2], written[2])
        return negate(result) if signs == ["!="] else result

    def _loop(self, node: Node, state: ShellState) -> ShellState | None:
        body = _field(node, "body")
        if node.type == "for_statement":
            return self._for(node, body, state)
        if node.type == "c_style_for_statement":
            forget_arithmetic_targets(self._text.text[node.start_byte : body.start_byte], state)
            return self._repeat(lambda start: (start.copy(), start), body, state)

        def test(start: ShellState) -> tuple[ShellState | None, ShellState | None]:
            paths = self._tried(node.children_by_field_name("condition"), [], start)
            if node.children[0].type == "until":
                return copy_of(paths.failed), paths.passed
            return copy_of(paths.passed), paths.failed

        return self._repeat(test, body, state)

    def _for(self, node: Node, body: Node, state: ShellState) -> ShellState | None:
        name = self.source_of(_field(node, "variable"))
        written = self._command(node.start_byte).words
        values = self._expander.words(written[3:], state)
        listed = len(written) > 2 and written[0].source == "for" and written[2].source == "in"
        if not listed or len(values) > MAX_PASSES or any(v.many or v.loose for v in values):
            state.assign(name, (Word.unknown(written[0].origin),))
            return self._repeat(lambda start: (start.copy(), start), body, state)
        ends: list[ShellState | None] = []
        current: ShellState | None = state
        for value in values:
            if current is not None:
                current.assign(name, (value,))
                current = self._pass(body, current, ends)
        return join([current, *ends])

    def _repeat(
        self,
        test: Callable[[ShellState], tuple[ShellState | None, ShellState | None]],
        body: Node,
        state: ShellState,
    ) -> ShellState | None:
        """Runs a loop of unknown length once, after forgetting what its passes change."""
        with self._shell.setting(rehearsing=True):
            while True:
                after = self._pass(body, test(state.copy())[0], [])
                merged = join([state, after]) or state
                changed = [n for n, v in state.variables.items() if differs(v, merged, n)]
                state = merged.copy()
                for name in changed:
                    state.forget(name)
                if not changed:
                    break
        inside, outside = test(state)
        ends = [outside]
        self._pass(body, inside, ends)
        return join(ends)

    def _pass(
        self, body: Node, state: ShellState | None, ends: list[ShellState | None]
    ) -> ShellState | None:
        outer = self._shell.jumps
        jumps = Jumps(shadowed=outer.shadowed)
        with self._shell.setting(jumps=jumps):
            end = self._sequence([body], state).either()
        ends += jumps.states.get("break", [])
        outer.states.setdefault("return", []).extend(jumps.states.get("return", []))
        return join([end, *jumps.states.get("continue", [])])

    def _simple_commands(self, node: Node, state: ShellState) -> Paths:
        # The grammar sometimes takes several lines for one command.
        paths, start = Paths.of(state), node.start_byte
        while start < min(node.end_byte, len(self._text)) and (current := paths.either()):
            command = self._command(start)
            paths = self._simple(command, current)
            if not self._text.text.startswith("\n", command.end):
                break
            start = command.end + 1
        return paths

    def _simple(self, command: SimpleCommand, state: ShellState) -> Paths:
        count = next((i for i, raw in enumerate(command.words) if not raw.assigns), None)
        prefixes, written = command.words[:count], command.words[count:]
        self._probes.update(
            raw.assigns.name
            for raw in command.words
            if raw.assigns and self._asks_version(raw.source)
        )
        if count is None:
            for raw in prefixes:
                builtins.assign(raw, self._expander, state)
            return Paths.of(state)
        if written[0].source in builtins.DECLARATIONS:
            builtins.declare(written, self._expander, state, self._shell.jumps.shadowed)
            return Paths.of(state, True)
        words = self._expander.words(written, state)
        names = [raw.assigns.name for raw in prefixes if raw.assigns]
        shadowed = {name: state.variables.get(name) for name in names}
        for raw in prefixes:
            builtins.assign(raw, self._expander, state, export=True)
        paths = self._execute(words, command, state) if words else Paths.of(state)
        for end in (paths.passed, paths.failed):
            if end is not None:
                restore(end, shadowed)
        return paths

    def _execute(self, words: list[Word], written: SimpleCommand, state: ShellState) -> Paths:
        program, shell = words[0].text, self._shell
        if program in state.functions:
            if state.functions[program] is None:
                state.forget_all()
                return Paths.of(state)
            script, body = state.functions[program]
            return Paths.of(script.call(body, words[1:], state))
        if program in ("true", ":", "false"):
            return Paths.of(state, program != "false")
        if program in ("test", "["):
            return Paths.of(state, decide(words[1 : -1 if program == "[" else None]))
        if program in ("return", "break", "continue", "exit"):
            if program in ("break", "continue") and len(words) > 1:
                raise Unreadable
            shell.jumps.states.setdefault(program, []).append(None if program == "exit" else state)
            return Paths(None, None)
        if venvs.switch(words, state):
            shell.venv = state.venv
        elif program in ("source", ".") and len(words) > 1:
            path = venvs.path_text(words[1])
            sourcing = Preparation(Supply.SCRIPT, path, state.directory, state.venv)
            shell.installs.setdefault(shell.container, Installs()).prepare(sourcing)
        if program == "eval":
            evaluated = state.copy()
            shell.run_nested(joined(words[1:]), evaluated)
            state.venv = evaluated.venv
        if builtins.runs_other_code(words):
            shell.runs_other_code |= program != "eval" or any(w.value is None for w in words)
        if builtins.run_builtin(words, state):
            return Paths.of(state)
        if _FLAG.match(program):
            self._note_cut(written)
            return Paths.of(state)
        if UNKNOWN in program and "/" not in program:
            _forget_what_functions_write(state)
        command = Command(tuple(words), state.environment(), state.directory, shell.container)
        if state.sourced and program != "echo" and _NAME.fullmatch(program.replace("::", "_")):
            _forget_what_sourced_code_writes(program, state)
        count = len(shell.commands)
        command = replace(command, handled=shell.handled, venv=state.venv)
        shell.launch(
            replace(command, stray_blanks=written.stray_blanks, redirections=written.redirections)
        )
        self._previous = (count if len(shell.commands) == count + 1 else -1, written.end)
        return Paths.of(None if program == "exec" and len(words) > 1 else state)

    def _note_cut(self, written: SimpleCommand) -> None:
        """Gives a line that starts with a flag to the command that has ended just above it."""
        index, end = self._previous
        gap = _BETWEEN_LINES.match(self._text.text, max(end, 0))
        if index >= 0 and gap and self._commands.get(gap.end()) is written:
            commands = self._shell.commands
            commands[index] = replace(commands[index], cut_off=written.words[0].origin)

    def _command(self, start: int) -> SimpleCommand:
        if start not in self._commands:
            self._commands[start] = self._reader.command(start)
        return self._commands[start]

    def _scalar(self, raw: RawWord, state: ShellState) -> Word:
        return self._expander.scalar(raw.parts, raw.origin, state)

    def _extent(self, node: Node) -> Stretch:
        last = len(self._text) - 1
        return self._text.extent(min(node.start_byte, last), min(node.end_byte, last + 1))

    def source_of(self, node: Node) -> str:
        return self._text.text[node.start_byte : node.end_byte]


def _forget_what_functions_write(state: ShellState) -> None:
    """For a command whose name is unknown, and may be that of any function."""
    for function in state.functions.values():
        source = function[0].source_of(function[1]) if function else "eval"
        if _WRITES_ANY.search(source):
            state.forget_all()
            return
        for name in _NAME.findall(re.sub(r"\$\{?\w++(?!:?=)", "", source)):
            state.forget(name)


def _forget_what_sourced_code_writes(program: str, state: ShellState) -> None:
    """Any command may be a function that fills in empty variables. `set_up` surely is one."""
    is_function = re.search(r"_|::|[a-z][A-Z]", program) is not None
    for name, variable in list(state.variables.items()):
        if is_function or not any(element.text for element in variable.elements):
            state.forget(name)


def _apart(node: Node) -> list[list[Node]]:
    return [[child] for child in node.named_children]


def _field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    if child is None:
        raise Unreadable
    return child
