"""Runs a template on values that may be known only in part."""

from __future__ import annotations

import re
from collections import ChainMap, Counter
from collections.abc import Iterator, Sequence

from willraise.launch.mapped import UNKNOWN, Mapped, Stretch
from willraise.launch.templates import values
from willraise.launch.templates.syntax import Action, Branch, Control, Piece
from willraise.launch.templates.values import ANY, Scalar, Value

MAX_RENDERINGS = 4
MAX_STEPS = 50_000
MAX_DEPTH = 100
MAX_LENGTH = 300_000

_NUMBER = re.compile(r"-?\d[\d.]*")
_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "nil": None}
_UNKNOWN_LINE = re.compile(rf"(?m)^[ \t]*{UNKNOWN}[ \t{UNKNOWN}]*$")
_ESCAPE = re.compile(r"\\(.)")

_Scope = ChainMap[str, Value]
"""The variables, with the dot under its own name."""


class TooLong(Exception):
    """A template takes more steps, or gives more text, than any chart needs."""


def renderings(
    template: Sequence[Piece], helpers: Sequence[Piece], data: Value
) -> Iterator[Mapped]:
    """The text on several ways through the conditions that aren't known, each with new branches.

    A line that is wholly unknown is left out. Raises TooLong.
    """
    renderer = _Renderer((*helpers, *template))
    for _ in range(MAX_RENDERINGS):
        renderer.start()
        text = Mapped.join(renderer.render(template, ChainMap({".": data, "$": data})))
        yield text.substitute(_UNKNOWN_LINE, "")
        if not renderer.has_left_out:
            return


class _Renderer:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        firsts = (piece.branches[0] for piece in pieces if isinstance(piece, Control))
        self._defined = {
            branch.action.tokens[0].text.strip('"'): branch.body
            for branch in firsts
            if branch.keyword == "define" and branch.action.tokens
        }
        self._taken: Counter[Control] = Counter()
        """How often each condition that isn't known has been met."""
        self.start()

    def start(self) -> None:
        self.has_left_out = False
        self._steps = self._length = self._depth = 0

    def render(self, pieces: Sequence[Piece], scope: _Scope) -> list[Mapped]:
        self._depth += 1
        texts: list[Mapped] = []
        for piece in pieces:
            if isinstance(piece, Control):
                texts += self._control(piece, scope)
            elif isinstance(piece, Action):
                names, value = self._assigning(piece, scope)
                texts += () if names else (self._spent(values.shown(value, piece.origin)),)
            else:
                texts.append(self._spent(piece))
        self._depth -= 1
        return texts

    def _spent(self, text: Mapped) -> Mapped:
        self._steps, self._length = self._steps + 1, self._length + len(text)
        if self._steps > MAX_STEPS or self._length > MAX_LENGTH or self._depth > MAX_DEPTH:
            raise TooLong
        return text

    def _control(self, control: Control, outer: _Scope) -> list[Mapped]:
        scope = outer.new_child()
        open_ones: list[tuple[Branch, list[str], Value]] = []
        for branch in control.branches if control.branches[0].keyword != "define" else ():
            names, value = self._assigning(branch.action, scope) if branch.keyword else ([], True)
            if (truth := values.truth(value)) is not False:
                open_ones.append((branch, names, value))
            if truth:
                break
        self._spent(Mapped())
        if not open_ones:
            return []
        turn = self._taken[control]
        self._taken[control] += len(open_ones) > 1
        self.has_left_out |= turn + 1 < len(open_ones)
        branch, names, value = open_ones[turn % len(open_ones)]
        if branch.keyword != "range":
            dot = {".": value} if branch.keyword == "with" else {}
            return self.render(branch.body, scope.new_child(dot))
        texts = []
        for key, item in _elements(value, branch.action.origin):
            named = dict(zip(reversed(names), (item, key), strict=False))
            texts += self.render(branch.body, scope.new_child({".": item, **named}))
        return texts

    def _assigning(self, action: Action, scope: _Scope) -> tuple[list[str], Value]:
        """An action's value, and the variables that it has been given to."""
        texts = [token.text for token in action.tokens[:4]]
        sign = next((i for i, text in enumerate(texts) if text in (":=", "=")), -1)
        names = [text for text in texts[: max(sign, 0)] if text != ","]
        value = self._pipeline(list(action.tokens[sign + 1 :]), scope, action.origin)
        for name in names:
            holders = (each for each in scope.maps if texts[sign] == "=" and name in each)
            next(holders, scope.maps[0])[name] = value
        return names, value

    def _pipeline(self, tokens: list[Mapped], scope: _Scope, at: Stretch) -> Value:
        """Takes the tokens up to a closing bracket, which is left."""
        piped: list[Value] = []
        while tokens and not tokens[0].text.startswith(")"):
            name = tokens[0].text
            is_call = name.isidentifier() and name not in _CONSTANTS
            del tokens[: int(is_call)]
            operands: list[Value] = []
            while tokens and tokens[0].text[0] not in "|)":
                operands.append(self._operand(tokens, scope, at))
            del tokens[: int(bool(tokens) and tokens[0].text == "|")]
            if is_call:
                piped = [self._call(name, [*operands, *piped], at)]
            else:
                piped = operands if len(operands) == 1 and not piped else [ANY]
        return piped[0] if piped else ANY

    def _operand(self, tokens: list[Mapped], scope: _Scope, at: Stretch) -> Value:
        token = self._spent(tokens.pop(0))
        text = token.text
        if text[0] in '"`':
            inner = token[1:-1]
            return Scalar(inner if text[0] == "`" else inner.expand(_ESCAPE, _unescaped))
        if _NUMBER.fullmatch(text):
            return Scalar(token, is_string=False)
        if text == "(":
            self._depth += 1
            value, text = self._pipeline(tokens, scope, at), tokens.pop(0).text if tokens else ""
            self._depth -= 1
        else:
            root = text.partition(".")[0] or "."
            value = scope.get(root, _CONSTANTS.get(root, ANY))
        for name in filter(None, text.split(".")[1:]):
            value = values.member(value, Scalar(Mapped.derived(name, at)))
        return value

    def _call(self, name: str, arguments: list[Value], at: Stretch) -> Value:
        match name, arguments:
            case "include" | "template", [Scalar(title), dot] if title.text in self._defined:
                body = self._defined[title.text]
                return Scalar(Mapped.join(self.render(body, ChainMap({".": dot, "$": dot}))))
        result = values.call(name, arguments, at)
        self._spent(result.text if isinstance(result, Scalar) else Mapped())
        self._steps += len(result) if isinstance(result, list) else 0
        return result


def _elements(value: Value, at: Stretch) -> list[tuple[Value, Value]]:
    if isinstance(value, dict):
        return [(Scalar(Mapped.derived(key, at)), value[key]) for key in sorted(value)]
    return [(ANY, item) for item in value] if isinstance(value, list) else [(ANY, ANY)]


def _unescaped(match: re.Match[str], origin: Stretch) -> Mapped:
    return Mapped.derived({"n": "\n", "t": "\t"}.get(match[1], match[1]), origin)
