"""Writes the facts of an installed release: its entry points' keywords, and its server's flags.

    ENV/bin/python extract_facts.py LIBRARY_FOLDER OUTPUT_FOLDER

Both libraries build their keywords and flags at import time, so the release is imported and
asked. A field's declared choices or bounds are kept only if a value outside them really raises.
"""

import argparse
import importlib.metadata
import inspect
import json
import os
import pkgutil
import sys
import tempfile
import tomllib
import types
import typing
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import Cut, find_harness
from isolation import isolate

Facts = dict[str, Any]
_PLAIN = (type(None), bool, int, float, str)
_BOUNDS = {"gt": 0, "ge": -1, "lt": 0, "le": 1}
_POSITIONAL = 12
_NONSENSE = "no_such_thing"


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    library = tomllib.loads((folder / "library.toml").read_text())
    harness = find_harness(library["import-name"])
    isolate(getattr(harness, "VARIABLES", {}))
    warnings.simplefilter("ignore")
    version = importlib.metadata.version(library.get("distribution", library["import-name"]))
    target = output.resolve() / f"{version}.json"
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["HOME"] = temporary
        os.chdir(temporary)
        if harness:
            harness.prepare()
        calls: dict[str, Facts] = {}
        for entry_point in library.get("entry-points", ()):
            if facts := _call_facts(entry_point, calls, harness):
                calls[entry_point["paths"][0]] = facts
        has_server = hasattr(harness, "server_parser")
        flags = list(_flag_facts(harness.server_parser())) if has_server else []
        others = getattr(harness, "other_flags", list)()
    release = {"format": 1, "calls": calls, "flags": flags, "other-flags": others}
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(_layout(release) + "\n")


def _call_facts(entry_point: Facts, calls: dict[str, Facts], harness: Any) -> Facts | None:
    path = entry_point["paths"][0]
    try:
        callee = pkgutil.resolve_name(entry_point["paths"][-1])
    except (ImportError, AttributeError):
        return None
    parameters = [p for p in inspect.signature(callee).parameters.values() if p.name != "self"]
    keywords: dict[str, Facts] = {}
    for parameter in parameters:
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            keywords[parameter.name] = _default(parameter)
    facts: Facts = {
        "positional": [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD][
            :_POSITIONAL
        ],
        "open": any(p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in parameters),
        "keywords": keywords,
    }
    if like := entry_point.get("like"):
        # Only what it adds to the other is stored.
        shared = calls[like]["keywords"]
        extra = getattr(harness, "extra_keywords", lambda path: ())(path)
        own = {name: keyword for name, keyword in keywords.items() if name not in shared}
        required = {name: keyword for name, keyword in keywords.items() if "required" in keyword}
        facts["keywords"] = own | required | {name: {} for name in extra if name not in shared}
        facts["open"] = False
    elif inspect.isclass(callee):
        _add_constraints(callee, facts, getattr(harness, "probe", lambda *_: None)(path, callee))
    if hasattr(callee, "__pydantic_validator__"):
        facts["exception"] = "ValidationError"
        facts["open"] = callee.__pydantic_config__.get("extra") != "forbid"
    return facts


def _default(parameter: inspect.Parameter) -> Facts:
    default = parameter.default
    if default is parameter.empty:
        return {"required": True}
    if type(default).__name__ == "FieldInfo":
        default = default.default
    return {"default": default} if type(default) in _PLAIN else {}


def _add_constraints(callee: type, facts: Facts, probe: Any) -> None:
    """`probe` is the classes that declare the fields, and a function that applies keywords."""
    owners, apply = probe or ([callee], callee)
    if _raised(apply, {}):
        return
    for name, keyword in facts["keywords"].items():
        declaring = [owner for owner in owners if name in getattr(owner, "__pydantic_fields__", ())]
        if len(declaring) != 1 or _is_rewritten(declaring[0], name):
            continue
        field = declaring[0].__pydantic_fields__[name]
        if choices := _choices(field.annotation):
            wrong = {_NONSENSE, *(choice.swapcase() for choice in choices[:1])} - set(choices)
            raised = {_raised(apply, {name: value}) for value in wrong}
            if raised == {"ValidationError"}:
                keyword["choices"] = choices
        for item in field.metadata:
            for relation, step in _BOUNDS.items():
                bound = getattr(item, relation, None)
                if bound is None:
                    continue
                # A value just outside a bound, such as 0 or -1, often stands for "automatic".
                wrong_numbers = (
                    bound + step,
                    bound + (step or (-1 if relation == "gt" else 1)) * 2,
                )
                if all(_raised(apply, {name: n}) == "ValidationError" for n in wrong_numbers):
                    keyword[relation] = bound


def _is_rewritten(owner: Any, name: str) -> bool:
    """Whether a validator sees the value first, and so may accept more than the type says."""
    validators = owner.__pydantic_decorators__.field_validators.values()
    return any(name in each.info.fields and each.info.mode != "after" for each in validators)


def _choices(annotation: Any) -> list[str]:
    """The strings that a type accepts, if it accepts only certain ones and no other kind."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return [member for member in members if isinstance(member, str)]
    if origin not in (typing.Union, types.UnionType):
        return []
    others = [each for each in members if typing.get_origin(each) is not typing.Literal]
    if any(each is not type(None) and each.__module__ != "torch" for each in others):
        return []
    return [choice for member in members for choice in _choices(member)]


def _raised(apply: Callable[..., object], keywords: Facts) -> str | None:
    try:
        apply(**keywords)
    except Cut:
        return None
    except Exception as error:
        return type(error).__name__
    return None


def _flag_facts(parser: argparse.ArgumentParser) -> Iterator[Facts]:
    for action in parser._actions:
        # A parser can accept spellings that the action leaves out of the help.
        spellings = [name for name, each in parser._option_string_actions.items() if each is action]
        names = list(dict.fromkeys([*action.option_strings, *spellings]))
        flag: Facts = {"names": names, "dest": action.dest}
        if action.nargs is not None:
            flag["nargs"] = action.nargs
        if action.type in (int, float):
            flag["type"] = action.type.__name__
        elif action.type not in (None, str):
            flag["type"] = "other"
        choices = list(action.choices or ())
        if choices and flag.get("type") != "other" and all(type(c) in _PLAIN for c in choices):
            flag["choices"] = sorted(choices, key=str)
        if type(action.default) in _PLAIN[1:] and action.default != argparse.SUPPRESS:
            flag["default"] = action.default
        if isinstance(action, argparse.BooleanOptionalAction):
            flag["action"] = "boolean"
            flag["off"] = [name for name in names if not _stored_by(parser, action, name)]
        elif isinstance(action, argparse._StoreConstAction) and type(action.const) in _PLAIN:
            flag["const"] = action.const
        elif type(action) is not argparse._StoreAction:
            flag["action"] = "other"
        if action.required:
            flag["required"] = True
        yield flag


def _stored_by(parser: argparse.ArgumentParser, action: argparse.Action, name: str) -> object:
    namespace = argparse.Namespace()
    action(parser, namespace, [], name)
    return getattr(namespace, action.dest)


def _layout(value: Any, depth: int = 0) -> str:
    """JSON with one keyword or flag on a line, so that a release's changes read well in a diff."""
    indent = "\n" + " " * (depth + 1)
    if depth == 1 and isinstance(value, list) and value:
        return "[" + ",".join(indent + json.dumps(item) for item in value) + "\n ]"
    if depth < 4 and isinstance(value, dict) and value:
        items = (f"{indent}{json.dumps(k)}: {_layout(v, depth + 1)}" for k, v in value.items())
        return "{" + ",".join(items) + "\n" + " " * depth + "}"
    return json.dumps(value)


if __name__ == "__main__":
    main()
