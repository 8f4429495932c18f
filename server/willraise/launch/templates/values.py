"""The values of a template, and the functions of Helm that charts build commands with."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from willraise.launch.mapped import UNKNOWN, Mapped, Stretch


@dataclass(frozen=True, slots=True)
class Scalar:
    """A string, or a number or a boolean as it is written."""

    text: Mapped
    is_string: bool = True


class Unknown:
    """Any value."""


ANY = Unknown()
Value: TypeAlias = "Scalar | Unknown | bool | list[Value] | dict[str, Value] | None"
_DIRECTIVE = re.compile(r"%.?")


def truth(value: Value) -> bool | None:
    """As Go has it; None if it isn't known."""
    if isinstance(value, Scalar):
        text = value.text.text
        if text and not text.strip(UNKNOWN):
            return None
        return bool(text) if value.is_string else text.lower() not in ("false", "0", "0.0")
    return None if isinstance(value, Unknown) else bool(value)


def shown(value: Value, at: Stretch) -> Mapped:
    """What a value prints as. Helm reads numbers as floats, and prints large ones with an `e`."""
    if isinstance(value, Scalar):
        is_large = not value.is_string and re.fullmatch(r"-?\d{7,}", value.text.text)
        return Mapped.derived(UNKNOWN, at) if is_large else value.text
    if isinstance(value, bool):
        return Mapped.derived(str(value).lower(), at)
    return Mapped() if value is None else Mapped.derived(UNKNOWN, at)


def member(owner: Value, name: Value) -> Value:
    """A mapping's value for a key."""
    key = name.text.value if isinstance(name, Scalar) else None
    if isinstance(owner, dict) and key is not None:
        return owner.get(key, owner.get(UNKNOWN))
    return None if owner is None else ANY


def call(name: str, arguments: list[Value], at: Stretch) -> Value:
    """The result of one of Helm's functions. That of any other is unknown."""
    match name, arguments:
        case ("toString", [value]) | ("print", [value]):
            return Scalar(shown(value, at))
        case (
            ("required", [_, value]) | ("tpl", [value, _]) | ("int" | "int64" | "deepCopy", [value])
        ):
            return value
        case "quote", [value]:
            return Scalar(_quoted(shown(value, at), at) if value is not None else Mapped())
        case "squote", [value]:
            return Scalar(
                Mapped.join((Mapped.derived("'", at), shown(value, at), Mapped.derived("'", at)))
            )
        case "toYaml", [value]:
            return Scalar(Mapped.join(_separated(_yaml_lines(value, at), "\n", at)))
        case "toJson", [list(items)]:
            inner = _separated((_quoted(shown(item, at), at) for item in items), ",", at)
            return Scalar(Mapped.join((Mapped.derived("[", at), *inner, Mapped.derived("]", at))))
        case "indent" | "nindent", [Scalar(width), value] if re.fullmatch(r"\d{1,2}", width.text):
            margin = Mapped.derived(" " * int(width.text), at)
            lines = (margin + line for line in shown(value, at).lines())
            return Scalar(Mapped.join((Mapped.derived("\n" * (name == "nindent"), at), *lines)))
        case "trim", [Scalar(text)]:
            return Scalar(text[len(text) - len(text.text.lstrip()) : len(text.text.rstrip())])
        case "join", [Scalar(separator), list(items)]:
            return Scalar(
                Mapped.join(_separated((shown(i, at) for i in items), separator.text, at))
            )
        case "printf", [Scalar(template), *_]:
            return _formatted(template, arguments[1:], at)
        case "list", [*_]:
            return arguments
        case "append", [list(items), value]:
            return [*items, value]
        case "concat", [list(first), list(second)]:
            return [*first, *second]
        case "dict", [*_] if all(isinstance(key, Scalar) for key in arguments[::2]):
            keys = (shown(key, at).text for key in arguments[::2])
            return dict(zip(keys, arguments[1::2], strict=False))
        case "index" | "get", [owner, key]:
            return member(owner, key)
    return _decided(name, arguments)


def _decided(name: str, arguments: list[Value]) -> Value:
    truths = [truth(each) for each in arguments]
    match name, arguments:
        case "default", [fallback, value] if truths[1] is not None:
            return value if truths[1] else fallback
        case "ternary", [yes, no, _] if truths[2] is not None:
            return yes if truths[2] else no
        case "not" | "empty", [_] if truths[0] is not None:
            return not truths[0]
        case "and" | "or" | "coalesce", [_, *_]:
            ending = name != "and"
            index = next((i for i, each in enumerate(truths) if each is not (not ending)), -1)
            is_known = truths[index] is not None
            return (
                arguments[index] if is_known else False if not ending and False in truths else ANY
            )
        case "hasKey", [dict(owner), Scalar(key)] if UNKNOWN not in (*owner, *key.text):
            return key.text in owner
        case "eq" | "ne", [left, right]:
            texts = (_comparable(left), _comparable(right))
            return (
                ANY
                if any(UNKNOWN in each for each in texts)
                else (len({*texts}) == 1) == (name == "eq")
            )
    return ANY


def _comparable(value: Value) -> str:
    if isinstance(value, Scalar):
        return value.text.text if value.is_string else value.text.text.lower()
    return str(value).lower() if value is None or isinstance(value, bool) else UNKNOWN


def _formatted(template: Mapped, values: list[Value], at: Stretch) -> Value:
    waiting = list(values)

    def filled(match: re.Match[str], origin: Stretch) -> Mapped:
        if match[0] == "%%":
            return Mapped.derived("%", origin)
        value = waiting.pop(0) if waiting else ANY
        return shown(value if match[0] in ("%s", "%v", "%d") else ANY, at)

    is_plain = all(each[1:] in tuple("%svdq") for each in _DIRECTIVE.findall(template.text))
    return Scalar(template.expand(_DIRECTIVE, filled)) if is_plain else ANY


def _quoted(text: Mapped, at: Stretch) -> Mapped:
    def escaped(match: re.Match[str], origin: Stretch) -> Mapped:
        spelt = "\\n" if match[0] == "\n" else f"\\{match[0]}"
        return Mapped(spelt, (origin, origin))

    quote = Mapped.derived('"', at)
    return quote + text.expand(re.compile(r'["\\\n]'), escaped) + quote


def _separated(texts: Iterable[Mapped], separator: str, at: Stretch) -> list[Mapped]:
    return [each for text in texts for each in (Mapped.derived(separator, at), text)][1:]


def _yaml_lines(value: Value, at: Stretch) -> list[Mapped]:
    if isinstance(value, Unknown) or not value:
        return [Mapped.derived("[]", at) if value == [] else shown(value, at)]
    if not isinstance(value, list | dict):
        return [_quoted(shown(value, at), at)]
    heads = [f"{key}:" for key in value] if isinstance(value, dict) else ["-"] * len(value)
    lines = []
    for head, item in zip(heads, value.values() if isinstance(value, dict) else value, strict=True):
        lines.append(Mapped.derived(head, at))
        lines += (Mapped.derived("  ", at) + line for line in _yaml_lines(item, at))
    return lines
