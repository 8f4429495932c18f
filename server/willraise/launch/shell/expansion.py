"""Turns written words into arguments: parameters, splitting and quote removal."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from willraise.launch.commands import Spacing, Word
from willraise.launch.mapped import UNKNOWN, Mapped, Read, Stretch
from willraise.launch.quoting import Quoting
from willraise.launch.shell import arithmetic
from willraise.launch.shell.state import POSITIONAL, ShellState, Variable
from willraise.launch.shell.words import Literal, Parameter, Part, RawWord, Substitution

MAX_VALUE_LENGTH = 100_000
MAX_RANGE = 64

_RANGE = re.compile(r"\{(0|[1-9]\d{0,8})\.\.(0|[1-9]\d{0,8})\}")
_BRACE_LIST = re.compile(r"\{[^{}]*(?:,|\.\.).*\}")
_BLANK = re.compile(r"\{\w*\}")
_ZSH_SUFFIX = re.compile(r"\[|:[A-Za-z]")
"""A subscript or a modifier, which zsh takes with no braces."""
_ARITHMETIC_WRITE = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)")


class Dialect(Enum):
    BASH = auto()
    ZSH = auto()
    """It neither splits a variable's value nor takes it for a pattern."""
    TUNED_ZSH = auto()
    """With options that may make it do so."""


@dataclass(frozen=True, slots=True)
class _Piece:
    content: Mapped
    quoted: bool = False
    splits: bool = False
    element: Word | None = None
    """The array element or variable that it is the whole of."""
    starts_word: bool = False


class Expander:
    """Expands words of one script. `spend` is charged for the work, and `run` gets `$(...)`."""

    def __init__(
        self,
        spend: Callable[[int], None],
        run: Callable[[Mapped, ShellState], Mapped | None],
        dialect: Dialect = Dialect.BASH,
        takes_defaults: bool = False,
    ) -> None:
        self._dialect = dialect
        self._takes_defaults = takes_defaults
        """Whether a variable from outside is taken to be unset where it has a default."""
        self._spend = spend
        self._run = run

    def words(self, raw_words: Sequence[RawWord], state: ShellState) -> list[Word]:
        return [word for raw in raw_words for word in self._fields(raw, state)]

    def scalar(self, parts: Sequence[Part], origin: Stretch, state: ShellState) -> Word:
        """A value that is not split, as on the right of an assignment."""
        contents = []
        for piece in self._pieces(parts, state):
            if piece.starts_word:
                contents.append(Mapped.derived(" ", origin))
            contents.append(piece.content)
        content = Mapped.join(contents)
        if len(content) > MAX_VALUE_LENGTH:
            return Word.unknown(origin)
        return Word(content, origin.span)

    def _fields(self, raw: RawWord, state: ShellState) -> list[Word]:
        span = raw.origin.span
        if bounds := _RANGE.fullmatch(raw.source):
            numbers = range(int(bounds[1]), int(bounds[2]) + 1)
            if 0 < len(numbers) <= MAX_RANGE:
                return [Word(Mapped.derived(str(number), raw.origin), span) for number in numbers]
        bare = "".join(
            part.content.text if isinstance(part, Literal) and not part.quoted else "_"
            for part in raw.parts
        )
        if "{" in bare and (len(bare) > 2000 or _BRACE_LIST.search(bare)):
            # Only some shells expand braces.
            return [replace(Word.unknown(raw.origin), loose=True)]
        groups = _split(self._pieces(raw.parts, state), "IFS" not in state.variables)
        words = [_word(group, raw.origin) for group in groups]
        if len(words) == 1 and not _is_list(raw):
            return [replace(words[0], place=raw.origin, layout=Spacing.SHELL)]
        return words

    def _pieces(self, parts: Sequence[Part], state: ShellState) -> Iterator[_Piece]:
        for position, part in enumerate(parts):
            if self._dialect is not Dialect.BASH and _has_suffix(*parts[position : position + 2]):
                assert isinstance(part, Parameter)
                pieces = [self._many(part)]
            elif isinstance(part, Parameter):
                pieces = self._parameter(part, state)
            elif isinstance(part, Substitution):
                pieces = self._substitution(part, state)
            elif position == 0 and not part.quoted and part.content.text.startswith("~"):
                length = len(part.content.text.partition("/")[0])
                home = Mapped.derived(UNKNOWN, part.content.extent(0, length))
                pieces = [_Piece(home, quoted=True), _Piece(part.content[length:])]
            else:
                # `{name}` is usually a template's blank.
                content = part.content if part.quoted else part.content.substitute(_BLANK, UNKNOWN)
                pieces = [_Piece(content, part.quoted)]
            self._spend(sum(2 + len(piece.content) // 16 for piece in pieces))
            yield from pieces

    def _substitution(self, part: Substitution, state: ShellState) -> list[_Piece]:
        script = part.script.text
        if part.arithmetic:
            forget_arithmetic_targets(script, state)
            if (number := arithmetic.value_of(script, state)) is not None:
                return [_Piece(Mapped.derived(str(number), part.origin), quoted=True)]
        elif script.startswith("#") and "\n" not in script:
            return [_Piece(Mapped(), part.quoted)]
        elif (printed := self._run(part.script, state.copy())) is not None:
            content = printed[: len(printed.text.rstrip("\n"))].fixed()
            content = content.through(Read("", part.origin, plain=False))
            return [_Piece(content, part.quoted, splits=not part.quoted)]
        return [_unknown(part.origin, part.quoted)]

    def _parameter(self, part: Parameter, state: ShellState) -> list[_Piece]:
        elements = _lookup(part, state)
        if self._takes_defaults and elements is None and _is_left_to_default(part, state):
            elements = ()
            if not _is_positional(part):
                state.variables[part.name] = Variable(())
        variable = state.variables.get(part.name)
        is_array = variable is not None and (len(variable.elements) > 1 or part.index is not None)
        if self._dialect is not Dialect.BASH and is_array and not _is_list_parameter(part):
            # There, `$name` is the whole array, and its elements count from 1.
            return [self._many(part)]
        if part.operator == "#" and elements is not None and _is_list_parameter(part):
            known = not any(element.many or element.loose for element in elements)
            count = str(len(elements)) if known else UNKNOWN
            content = Mapped.derived(count, part.origin).through(_read(part, is_plain=False))
            return [_Piece(content, quoted=True)]
        if part.operator in ("#", "other"):
            elements = None
        elif part.operator:
            is_set = _is_set(elements, or_empty=not part.operator.startswith(":"))
            if is_set is None and part.operator.endswith("="):
                state.assign(part.name, (Word.unknown(part.origin),))
            if is_set is None and part.operator.endswith("+"):
                return [self._many(part)]
            if is_set is None or (not is_set and part.operator.endswith("?")):
                elements = None
            elif is_set == part.operator.endswith("+"):
                return self._operand(part, state)
            elif not is_set:
                elements = ()
        if elements is None:
            many = _is_list_parameter(part)
            return [self._many(part) if many else _unknown(part.origin, part.quoted)]
        return self._expand(part, elements, variable is not None and variable.inherited)

    def _operand(self, part: Parameter, state: ShellState) -> list[_Piece]:
        if part.operator.endswith("="):
            value = self.scalar(part.operand, part.origin, state)
            state.assign(part.name, (value,))
            return self._expand(part, (value,))
        pieces, read = [_Piece(Mapped(), part.quoted)], _read(part, is_plain=False)
        for piece in self._pieces(part.operand, state):
            content = piece.content.through(read)
            pieces.append(self._value(replace(piece, content=content, element=None)))
        return pieces

    def _expand(
        self, part: Parameter, elements: tuple[Word, ...], inherited: bool = False
    ) -> list[_Piece]:
        as_list = _is_list_parameter(part)
        joined = part.quoted and "*" in (part.name, part.index)
        pieces = [] if as_list and not joined else [_Piece(Mapped(), part.quoted)]
        read = _read(part, is_plain=not (inherited or part.operator or _is_positional(part)))
        for position, element in enumerate(each.through(read) for each in elements):
            self._spend(len({origin.read for origin in element.content.origins}) // 4)
            if position and joined:
                pieces.append(_Piece(Mapped.derived(" ", part.origin), quoted=True))
            whole = element if as_list and not joined else None
            starts_word = bool(position) and not joined
            piece = _Piece(element.content, part.quoted, False, whole, starts_word)
            pieces.append(self._value(piece))
        return pieces

    def _value(self, piece: _Piece) -> _Piece:
        """A variable's value, as this shell treats it where it has no quotes."""
        text = piece.content.text
        if piece.quoted or self._dialect is Dialect.BASH:
            return replace(piece, splits=not piece.quoted)
        if self._dialect is Dialect.TUNED_ZSH and re.search(r"[\s*?]", text):
            word = Word.unknown(piece.content.origins[0], many=True)
            return replace(piece, content=word.content, element=word)
        return replace(piece, quoted=bool(text.strip(UNKNOWN)))

    def _many(self, part: Parameter) -> _Piece:
        word = Word.unknown(part.origin, many=True)
        return _Piece(word.content, part.quoted, element=word)


def forget_arithmetic_targets(expression: str, state: ShellState) -> None:
    if _ARITHMETIC_WRITE.search(expression):
        for name in re.findall(r"(?<![\w$])[A-Za-z_]\w*", expression):
            state.forget(name)


def _is_left_to_default(part: Parameter, state: ShellState) -> bool:
    name = POSITIONAL if _is_positional(part) else part.name
    has_default = part.operator.endswith(("-", "=")) and bool(part.operand) and part.index is None
    return has_default and name not in state.variables and not state.sourced


def _lookup(part: Parameter, state: ShellState) -> tuple[Word, ...] | None:
    """The elements that a parameter selects, or None if they are unknown."""
    if state.script and part.name in ("0", "BASH_SOURCE") and part.index in (None, "0"):
        path = state.script if part.name == "0" else part.origin.file.path
        return (Word(Mapped.derived(path.as_posix(), part.origin), part.origin.span),)
    positional = _is_positional(part)
    variable = state.variables.get(POSITIONAL if positional else part.name)
    if variable is None or part.name == "0" or len(part.name) > 200:
        return None
    elements = variable.elements
    if part.name == "#":
        if any(element.many or element.loose for element in elements):
            return None
        return (Word(Mapped.derived(str(len(elements)), part.origin), part.origin.span),)
    if _is_list_parameter(part):
        return elements
    index = str(int(part.name) - 1) if positional else part.index or "0"
    if not re.fullmatch(r"0|[1-9][0-9]{0,5}", index):
        return None
    if any(element.many or element.loose for element in elements[: int(index) + 1]):
        return None
    return elements[int(index) : int(index) + 1]


def _is_set(elements: tuple[Word, ...] | None, *, or_empty: bool) -> bool | None:
    if elements is None or any(element.many for element in elements):
        return None
    text = " ".join(element.text for element in elements)
    if text and not text.strip(UNKNOWN):
        return None
    return bool(elements) if or_empty else bool(text)


def _read(part: Parameter, *, is_plain: bool) -> Read:
    quoting = (Quoting.DOUBLE if part.quoted else Quoting.BARE, *part.origin.quoting)
    return Read(part.name, part.origin._replace(quoting=quoting), is_plain)


def _has_suffix(part: Part, after: Part | None = None) -> bool:
    if not isinstance(part, Parameter) or not isinstance(after, Literal):
        return False
    is_braced = part.origin.file.text.endswith("}", 0, part.origin.end)
    return not is_braced and _ZSH_SUFFIX.match(after.content.text) is not None


def _is_positional(part: Parameter) -> bool:
    return part.name.isdigit() or part.name in "@*#"


def _is_list_parameter(part: Part) -> bool:
    return isinstance(part, Parameter) and (part.name in "@*" or part.index in ("@", "*"))


def _is_list(raw: RawWord) -> bool:
    return any(map(_is_list_parameter, raw.parts))


def _unknown(origin: Stretch, quoted: bool) -> _Piece:
    return _Piece(Mapped.derived(UNKNOWN, origin), quoted)


def _split(pieces: Iterator[_Piece], usual_separators: bool) -> list[list[_Piece]]:
    groups: list[list[_Piece]] = [[]]
    for piece in pieces:
        if piece.starts_word:
            groups.append([])
        if not piece.splits or not piece.content:
            groups[-1].append(piece)
        elif not usual_separators:
            groups[-1].append(_unknown(piece.content.origins[0], quoted=False))
        else:
            for run in re.finditer(r"([ \t\n]+)|[^ \t\n]+", piece.content.text):
                if run[1]:
                    groups.append([])
                    continue
                whole = piece.element if len(run[0]) == len(piece.content) else None
                groups[-1].append(
                    _Piece(piece.content[run.start() : run.end()], False, True, whole)
                )
    return [group for group in groups if any(piece.content or piece.quoted for piece in group)]


def _word(group: list[_Piece], origin: Stretch) -> Word:
    if any(not piece.quoted and re.search(r"[*?]", piece.content.text) for piece in group):
        return replace(Word.unknown(origin), loose=True)
    content = Mapped.join(
        piece.content.quoted(Quoting.SPLIT) if piece.splits else piece.content for piece in group
    )
    elements = [piece.element for piece in group if piece.element]
    loose = any(not piece.quoted and UNKNOWN in piece.content.text for piece in group)
    word = Word(
        content,
        origin.span,
        many=any(element.many for element in elements),
        loose=loose or any(element.loose for element in elements),
    )
    filled = [piece for piece in group if piece.content]
    if len(filled) != 1:
        return word
    if filled[0].element:
        return replace(word, place=filled[0].element.place, layout=filled[0].element.layout)
    return replace(word, place=filled[0].content.extent(), layout=Spacing.SPLIT)
