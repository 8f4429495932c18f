"""Follows a shell script far enough to know the arguments of the commands that it starts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from willraise.base.findings import Span
from willraise.catalog.routes import Routes
from willraise.launch.commands import (
    Command,
    Container,
    FlagList,
    Pair,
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
from willraise.launch.shell.output import here_document, print_to
from willraise.launch.shell.sourcing import (
    SEARCH_PATHS,
    find_sourced,
    forget_what_functions_write,
    forget_what_sourced_code_writes,
)
from willraise.launch.shell.state import POSITIONAL, ShellState, Variable, join
from willraise.launch.shell.words import RawWord, SimpleCommand, Unreadable, WordReader, split_words
from willraise.launch.shell.wrappers import inline_script, unwrap
from willraise.launch.suppositions import has_part_in, seen_from
from willraise.sources import Files

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_STEPS = 300_000
MAX_DEPTH = 60
MAX_PASSES = 64

_TOO_LONG = f"only the commands in the first {MAX_STEPS:,} steps of the script were checked"
_TEMPLATE = re.compile(r"\$?\{\{[^{}\n]{0,500}\}\}|\{%[^\n]{0,500}?%\}")
_ASKS_VERSION = re.compile(r"(?i)version|(?<![a-z])ver(?![a-z])|--help|pip3? (?:show|list|freeze)")
_NAME = re.compile(r"[A-Za-z_]\w*")
_FLAG = re.compile(r"--[A-Za-z]")
_BETWEEN_LINES = re.compile(r"(?:\s|#.*+)*+")
_SIMPLE = frozenset(
    {"command", "declaration_command", "unset_command", "variable_assignment"}
    | {"variable_assignments"}
)


class _OutOfSteps(Exception):
    pass


class Setting(NamedTuple):
    """A document's path, and what its commands may refer to."""

    path: Path
    root: Path
    routes: Routes
    files: Files


class Shell:
    """Collects the commands of one document, within one budget of steps."""

    def __init__(self, setting: Setting, *, takes_defaults: bool = False) -> None:
        self.path, self.root, self.routes, self.files = setting
        self.images = self.routes.images
        self.takes_defaults = takes_defaults
        self.commands: list[Command] = []
        self.lists: list[FlagList] = []
        self.tables: list[list[Pair]] = []
        """The leaves of each YAML document."""
        self.texts: list[Mapped] = []
        """The here-documents that have flags or keys in them."""
        self.seen: set[tuple[Path, int]] = set()
        """Where the words start that have been given to `run_command`."""
        self.anchor = Span(self.path, 1, 1, 1, 1)
        """The last place in the document itself that was passed."""
        self.sourcing: tuple[Path, ...] = (self.path,)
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

    def run_script(self, text: Mapped, *, is_zsh: bool = False, path: Path | None = None) -> None:
        """Adds the commands of a script that starts with nothing known."""
        started = startup.shebang(text.text) or ["zsh" if is_zsh else "sh"]
        dialect, export_all = startup.dialect(started, text.text), startup.exports_all(started)
        container = Container() if startup.runs_in_container(text.text) else self.container
        with suppress(_OutOfSteps, Unreadable), self.setting(dialect=dialect, container=container):
            state = ShellState(export_all=export_all, venv=self.venv, script=path)
            self.run_nested(text.substitute(_TEMPLATE, UNKNOWN), state)
            while self.uncalled:
                (script, _), body = self.uncalled.popitem()
                state = ShellState(directory=None, functions=dict(script.functions))
                # It may be called under any environment that the script activates.
                state.venv, state.export_all = self.venv and Venv(), export_all
                script.call(body, None, state)

    def run_command(self, command: Command) -> None:
        """Adds a command that no shell has read, such as a container's."""
        starts = (origin for word in command.words for origin in word.content.origins[:1])
        self.seen.update((origin.file.path, origin.start) for origin in starts)
        with suppress(_OutOfSteps, Unreadable):
            self.launch(command)

    def run_nested(self, text: Mapped, state: ShellState) -> ShellState | None:
        """The state at the end, or at a `return`."""
        self.spend(20 + len(text) // 16)
        jumps = Jumps()
        with self.deeper(), self.setting(jumps=jumps):
            end = _Script(self, text).run(state)
        after = join([end, *jumps.states.get("return", [])])
        if after and "exit" in jumps.states:
            after.printed = None
        return after

    def output_of(self, text: Mapped, state: ShellState) -> Mapped | None:
        """What `$(...)` gives, if that is known."""
        state.printed = Mapped()
        end = self.run_nested(text, state)
        return end.printed if end else None

    def source(self, words: Sequence[Word], state: ShellState) -> ShellState | None:
        """Runs the file that `source` names. None if it isn't read."""
        if len(words) < 2 or not builtins.runs_other_code(words):
            return None
        where = (state.directory, self.path, self.root, self.files)
        found = None if self.container else find_sourced(venvs.path_text(words[1]), *where)
        if found is None or found.file.path in self.sourcing:
            return None
        inner, outer = state.copy(), {POSITIONAL: state.variables.get(POSITIONAL)}
        if len(words) > 2:
            inner.variables[POSITIONAL] = Variable(tuple(words[2:]))
        handled, sourcing = self.handled or not found.is_certain, (*self.sourcing, found.file.path)
        with self.setting(sourcing=sourcing, handled=handled):
            end = self.run_nested(Mapped.of_file(found.file), inner) or state
        restore(end, outer if len(words) > 2 else {})
        if found.is_certain:
            return end
        paths = {name: each for name, each in end.variables.items() if name in SEARCH_PATHS}
        state.forget_all()
        state.variables.update(paths)
        # One of its functions may activate an environment later.
        has_switch = len(end.functions) > len(state.functions) and "activate" in found.file.text
        state.sourced, state.venv = True, Venv() if has_switch else end.venv
        return state

    def note_list(self, name: str, words: Sequence[Word]) -> None:
        """Keeps a variable's or a key's value, if it is made of flags."""
        if len(words) == 1 and _FLAG.match(words[0].text.lstrip(f"{UNKNOWN} \t\n")):
            words = split_words(words[0].content[: len(words[0].text.rstrip())]) or ()
        is_own = bool(words) and words[0].span.path == self.path
        if is_own and not self.rehearsing and any(_FLAG.match(word.text) for word in words):
            self.lists.append(FlagList(name, tuple(words)))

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
            self._add(command)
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

    def _add(self, command: Command) -> None:
        if any(word.span.path != self.path for word in command.words):
            if not has_part_in(self.path, command.words):
                return
            command = replace(command, words=seen_from(self.path, command.words, self.anchor))
        container = command.container if command.entry_point else None
        image = self.images.find(container.image, container.tag) if container else None
        if image and image.is_inferred:
            command = command.supposed(f"the image is a copy of {image.name}")
        self.commands.append(command)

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
        self._expander = Expander(shell.spend, shell.output_of, shell.dialect, shell.takes_defaults)
        self._commands: dict[int, SimpleCommand] = {}
        self._probes: set[str] = set()
        """The variables that hold a version, or something that is worked out from one."""
        self._previous = (-1, -1)
        """The index of the last command that was started, and the offset at which it ends."""

    def run(self, state: ShellState) -> ShellState | None:
        return self._sequence(syntax.top_statements(self._text.text), state).either()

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
            after.printed = None if "exit" in jumps.states else after.printed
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
                state.printed = None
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
                if self._extent(body).file.path == self._shell.path:
                    self._shell.function_bodies.append(self._extent(body))
                    if name not in self.functions:
                        self._shell.uncalled[self, body.start_byte] = body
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
                state.printed = None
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
        if body is None or body.type not in (*_SIMPLE, "list"):
            state.printed = None
        paths = self._statement(body, state) if body else Paths.of(state)
        after = paths.either()
        for redirect in node.children_by_field_name("redirect"):
            # The grammar puts what follows `<<END` on its line inside the redirection.
            for child in redirect.named_children:
                if child.type == "heredoc_body":
                    self._note_text(redirect, child)
                if after and (child.type in _SIMPLE or child.type in ("pipeline", "list")):
                    after = join([self._statement(child, after.copy()).either(), after])
                    paths = Paths.of(after)
        return paths

    def _note_text(self, redirect: Node, body: Node) -> None:
        start = self._text.text.rfind("\n", 0, body.start_byte) + 1
        text = self._text[start : body.end_byte]
        is_own = bool(text) and text.origins[0].file.path == self._shell.path
        if is_own and not self._shell.rehearsing and not self._shell.handled:
            is_quoted = re.match(r"""\d*<<-?\s*['"\\]""", self.source_of(redirect))
            self._shell.texts.append(text if is_quoted else here_document(text))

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
                inside, outside = test(state.copy())
                ends = [outside]
                after = self._pass(body, inside, ends)
                merged = join([state, after]) or state
                changed = [n for n, v in state.variables.items() if differs(v, merged, n)]
                state = merged.copy()
                for name in changed:
                    state.forget(name)
                if not changed:
                    break
        if self._shell.rehearsing:
            return join(ends)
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
        if command.words and command.words[0].origin.file.path == self._shell.path:
            self._shell.anchor = command.words[0].origin.span
        if count is None:
            for raw in prefixes:
                builtins.assign(raw, self._expander, state)
            self._note_lists(prefixes, state)
            return Paths.of(state)
        if written[0].source in builtins.DECLARATIONS:
            builtins.declare(written, self._expander, state, self._shell.jumps.shadowed)
            self._note_lists(written, state)
            return Paths.of(state, True)
        words = self._expander.words(written, state)
        names = [raw.assigns.name for raw in prefixes if raw.assigns]
        shadowed = {name: state.variables.get(name) for name in names}
        for raw in prefixes:
            builtins.assign(raw, self._expander, state, export=True)
        self._note_lists(prefixes, state)
        paths = self._execute(words, command, state) if words else Paths.of(state)
        for end in (paths.passed, paths.failed):
            if end is not None:
                restore(end, shadowed)
        return paths

    def _note_lists(self, written: Sequence[RawWord], state: ShellState) -> None:
        for raw in written:
            if raw.assigns and "--" in raw.source and raw.assigns.name in state.variables:
                self._shell.note_list(raw.assigns.name, state.variables[raw.assigns.name].elements)

    def _execute(self, words: list[Word], written: SimpleCommand, state: ShellState) -> Paths:
        program, shell = words[0].text, self._shell
        if program in state.functions:
            if state.functions[program] is None:
                state.forget_all()
                return Paths.of(state)
            script, body = state.functions[program]
            state.printed = None if written.redirections else state.printed
            return Paths.of(script.call(body, words[1:], state))
        print_to(state, words, written.redirections)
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
        elif program in ("source", ".") and (after := shell.source(words, state)):
            shell.runs_other_code, shell.venv = True, after.venv
            return Paths.of(after)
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
            bodies = (
                each[0].source_of(each[1]) if each else "eval" for each in state.functions.values()
            )
            forget_what_functions_write(bodies, state)
        command = Command(tuple(words), state.environment(), state.directory, shell.container)
        if state.sourced:
            forget_what_sourced_code_writes(program, state)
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


def _apart(node: Node) -> list[list[Node]]:
    return [[child] for child in node.named_children]


def _field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    if child is None:
        raise Unreadable
    return child
