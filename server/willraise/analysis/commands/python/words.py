"""Makes words of the values in a Python file, and finds where each is spelt."""

from __future__ import annotations

import ast
import re
from collections import Counter
from functools import cached_property
from itertools import takewhile

from willraise.engine.objects import strings
from willraise.engine.values.kinds import (
    Many,
    Maybe,
    Seq,
    Unknown,
    Value,
    plain,
    string_of,
)
from willraise.engine.values.origins import written
from willraise.launch.commands import Spacing, Word
from willraise.launch.mapped import UNKNOWN, Mapped, Read, Stretch
from willraise.launch.python_strings import map_string
from willraise.launch.suppositions import either_of
from willraise.sources import Parsed
from willraise.sources.parsing.walking import Parents


class PythonFile:
    """Finds where the values of one Python file are spelt."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self.joined: dict[str, Mapped] = {}
        """The strings that have been made of lists, by their text."""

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

    def list_behind(self, value: Seq) -> list[ast.expr]:
        """The elements of the list in the file that a value began as, if it still starts so."""
        first = self._literal(value.items[0]) if value.items else None
        lists = (n for n in self._nodes if isinstance(n, ast.List | ast.Tuple) and first)
        written = next((node.elts for node in lists if node.elts[:1] == [first]), [])
        pairs = zip(written, value.items, strict=False)
        is_kept = all(n.value == string_of(v) for n, v in pairs if isinstance(n, ast.Constant))
        return written if is_kept else []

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
        text = text_of(value)
        literal = self._literal(value)
        return self.joined.get(text) or map_string(text, self.origin(literal or node))

    def words(self, items: tuple[Value, ...], nodes: list[ast.expr], whole: ast.AST) -> list[Word]:
        words = []
        aligned = True
        for position, item in enumerate(items):
            if type(item) is Maybe and position and type(items[position - 1]) is Maybe:
                continue
            aligned = aligned and position < len(nodes) and type(nodes[position]) is not ast.Starred
            node = nodes[position] if aligned else self._literal(item) or self._template(item)
            origin = self.origin(node or whole)
            if type(item) in (Many, Maybe):
                aligned = False
                run = takewhile(lambda each: type(each) is Maybe, items[position:])
                added = self.words(tuple(map(plain, run)), [], whole)
                words.append(either_of([added], Word.unknown(origin)))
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
        return self._assembled(value, whole)

    def _assembled(self, value: Value, whole: Stretch) -> Word:
        """A word such as `f"--{key}"` stands where the first literal in it does."""
        text = text_of(value)
        origins, spans = list(Mapped.derived(text, whole).origins), []
        own = (o.node for o in written(value.deps) if o.span.path == self._parsed.path)
        for node in sorted((n for n in own if isinstance(n, ast.Constant)), key=_shortest_first):
            part = str(node.value)
            start = text.replace("-", "_").find(part.replace("-", "_")) if part.strip("-= ") else -1
            if start >= 0:
                is_same = type(node.value) is str and text.startswith(part, start)
                source = map_string(part, self.origin(node))
                origins[start : start + len(part)] = (source if is_same else source.fixed()).origins
                spans.append((start, self.origin(node).span))
        return Word(Mapped(text, tuple(origins)), min(spans)[1] if spans else whole.span)

    def _template(self, value: Value) -> ast.expr | None:
        """The only f-string of the file that a text may have come from, if it has a flag."""
        text = text_of(value)
        fitting = [node for node, start in self._templates if text.startswith(start)]
        return fitting[0] if len(fitting) == 1 else None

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
    def _templates(self) -> list[tuple[ast.expr, str]]:
        firsts = ((n, n.values[0]) for n in self._nodes if type(n) is ast.JoinedStr and n.values)
        starts = ((n, str(first.value)) for n, first in firsts if type(first) is ast.Constant)
        return [(n, start) for n, start in starts if re.match(r"--[\w-]+[ =]", start)]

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


def text_of(value: Value) -> str:
    """A string, with `UNKNOWN` for what isn't known of it."""
    text = string_of(value)
    if text is not None:
        return text
    shown = value.text if type(value) is Unknown and value.text else strings.GAP
    return shown.replace(strings.GAP, UNKNOWN)


def _shortest_first(node: ast.Constant) -> tuple[int, int, int]:
    return len(str(node.value)), node.lineno, node.col_offset
