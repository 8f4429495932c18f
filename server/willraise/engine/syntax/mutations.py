"""Finds, in a module's text, the code that changes a name after it is first bound.

Library function bodies are parsed only when they are called, so this searches the text. A match
in a comment or on another object of the same name only makes a value unknown.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator

from willraise.engine.syntax.module_source import ModuleSource
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    MUTATORS,
    bound_names,
    changed_names,
    is_main_guard,
    last_name,
    parameters_of,
    source_of,
    statements_in,
)

_ASSIGNS = r"\s*(?:[-+*/|&^%]|//)?=(?!=)"
_CHANGE = re.compile(
    rf"(?:\[[^\n]*\])+{_ASSIGNS}|(?:\[[^\n]*\])*\.(?:{'|'.join(MUTATORS)})\(|\s*[-+|&^]=(?!=)"
)
_STORE = re.compile(rf"{_ASSIGNS}|\s*:[^=\n]+=(?!=)|(?:\s*,\s*[\w.]+)+\)?\s*=(?!=)|\) =(?!=)")
_STORED_ATTRIBUTE = re.compile(rf"\.(\w++)(?={_STORE.pattern})")
_QUOTED_WORD = re.compile(r"""["'](\w+)""")
_DECLARATIONS = [
    re.compile(rf"{word}(?<=[ \t]{word})[ \t]+((?:[\w, \t]|\\\r?\n)+)")
    for word in ("global", "nonlocal")
]
_THROUGH_GLOBALS = re.compile(r"""globals\(\)\[["'](\w+)["']\] *=(?!=)""")
_BY_NAME = re.compile(r"globals\(\)(?:\[\w+\] *=[^=]|\.update\()")
_ON_CLASS = re.compile(r"(?:cls|klass|__class__|type\(\w+\)|\b_?[A-Z]\w*)(?:\.|, .)$")
_SETS_ON_CLASS = re.compile(
    r"""setattr\(\s*(cls|type\(self\)|self\.__class__|[A-Z]\w*),\s*[^\s"']"""
)
_IS_SET = re.compile(r"\s*=[^=]")
_SETTLED = (ast.Constant, ast.JoinedStr, ast.Tuple, ast.Name)
_ENDS_VALUE = re.compile(r"[ \t]*(?:[,);#\r\n]|\Z)")
_CACHE = re.compile(r"(?i)cache|memo")
_DEFINED = re.compile(r"(?:def|class) +(\w+)")
CONSTRUCTORS = frozenset({"__init__", "__post_init__", "__new__", "__set_name__"})

Definition = ast.FunctionDef | ast.AsyncFunctionDef


def container_changes(text: str, name: str) -> Iterator[int]:
    """The offsets at which a container called `name` is changed in place."""
    for start in _occurrences(text, name):
        line = text[text.rfind("\n", 0, start) + 1 : start]
        if _CHANGE.match(text, start + len(name)) or line.lstrip().startswith("del "):
            yield start


def count_bindings(text: str, name: str) -> int:
    """How often a text defines a function of this name, or assigns it below the top level."""
    count = 0
    for start in _occurrences(text, name):
        before = text[text.rfind("\n", 0, start) + 1 : start]
        is_target = before.endswith(".") or before.isspace()
        if before.endswith("def ") or (is_target and _IS_SET.match(text, start + len(name))):
            count += 1
    return count


def changing_functions(module: ModuleSource, name: str, within: ast.AST | None) -> list[Definition]:
    """The functions that change a container called `name`, other than constructors."""
    if module.parsed is None:
        return []
    key = ("changes", name, within)
    if key not in module.cache:
        offsets = container_changes(module.parsed.text, name)
        module.cache[key] = _functions_at(module, offsets, within)
    functions: list[Definition] = module.cache[key]
    return functions


def storing_functions(module: ModuleSource, name: str, on_class: bool = False) -> list[Definition]:
    """The functions that assign an attribute called `name`, other than constructors on `self`.

    With `on_class`, only assignments to something that looks like a class count.
    """
    if module.parsed is None:
        return []
    key = ("stores", name, on_class)
    if key not in module.cache:
        text = module.parsed.text
        if "stored" not in module.cache:
            module.cache["stored"] = _stored_attributes(text)
        offsets = module.cache["stored"].get(name, ())
        offsets = [o for o in offsets if not _is_keyword_value(text, o, o + len(name))]
        if on_class:
            offsets = [o for o in offsets if _ON_CLASS.search(text[max(o - 80, 0) : o])]
        module.cache[key] = _functions_at(module, iter(offsets), None)
    functions: list[Definition] = module.cache[key]
    return functions


def gains_members(module: ModuleSource, cls: ast.ClassDef) -> bool:
    """Whether a function gives a class members whose names it computes."""
    key = ("gains members", cls)
    if key not in module.cache:
        text = module.parsed.text if module.parsed else ""
        setters = _SETS_ON_CLASS.finditer(text) if "setattr(" in text else ()
        module.cache[key] = False
        for setter in setters:
            own = None if setter[1] == cls.name else cls
            if own is None or not setter[1][:1].isupper():
                functions = _functions_at(module, iter([setter.start()]), own)
                module.cache[key] |= any(f.name != "__init_subclass__" for f in functions)
    return bool(module.cache[key])


def is_stored_outside(text: str, name: str, on_class: bool = False) -> bool:
    """Whether a text assigns an attribute called `name` to something other than `self`."""
    return any(
        text[start - 1] == "."
        and not text.endswith("self.", 0, start)
        and not (on_class and _ON_CLASS.search(text[max(start - 80, 0) : start]) is None)
        and _STORE.match(text, start + len(name))
        and not _is_keyword_value(text, start, start + len(name))
        for start in _occurrences(text, name)
    )


def rebinding_functions(module: ModuleSource, name: str) -> list[Definition]:
    """The functions that declare `name` global or nonlocal."""
    if module.parsed is None:
        return []
    if "declarations" not in module.cache:
        text = module.parsed.text
        offsets: dict[str, list[int]] = {}
        for match in (match for pattern in _DECLARATIONS for match in pattern.finditer(text)):
            if text[text.rfind("\n", 0, match.start()) + 1 : match.start()].isspace():
                for word in re.findall(r"\w+", match[1]):
                    offsets.setdefault(word, []).append(match.start(1))
        for match in _THROUGH_GLOBALS.finditer(text) if "globals()" in text else ():
            offsets.setdefault(match[1], []).append(match.start(1))
        module.cache["declarations"] = offsets
    found = module.cache["declarations"].get(name)
    return _functions_at(module, iter(found), None) if found else []


def binds_by_name(module: ModuleSource) -> bool:
    """Whether a module's functions assign globals whose names they compute."""
    if "binds by name" not in module.cache:
        text = module.parsed.text if module.parsed else ""
        through_module = "sys.modules[__name__]" in text and "setattr(" in text
        through_dict = "globals()" in text and _BY_NAME.search(text) is not None
        module.cache["binds by name"] = through_module or through_dict
    return bool(module.cache["binds by name"])


def fills_once(module: ModuleSource, function: Definition, name: str) -> bool:
    """Whether a function of no inputs only computes `name` the first time that it is needed."""
    if len(parameters_of(function)) > 1 or module.parsed is None:
        return False
    if parameters_of(function) and parameters_of(function)[0].arg not in ("self", "cls"):
        return function.name == "__getattr__"
    lines = module.parsed.lines
    text = "\n".join(map(lines.line, range(function.lineno, (function.end_lineno or 0) + 1)))
    return re.search(rf"if (not )?(\w+\.)?{re.escape(name)}( is (not )?None)?:", text) is not None


def memoises(module: ModuleSource, function: Definition, name: str) -> bool:
    """Whether a function stores its result in a dict, and returns it from there if it can."""
    text, table = source_of(module, function), re.escape(name)
    stores = re.search(rf"\b{table}\[([\w, ]+)\] *=[^=]", text)
    if stores is None or "regist" in function.name.lower():
        return False
    use = "(?:return|=)" if _CACHE.search(name) else "return"
    reads = rf"{use} (\w+\.)?{table}\[{stores[1]}\]|{table}\.get\(\(?{stores[1]}\b"
    return re.search(reads, text) is not None


def only_empties(module: ModuleSource, function: Definition, name: str) -> bool:
    """Whether all that a function does to a container is to clear it."""
    text = source_of(module, function)
    changes = container_changes(text, name)
    return all(text.startswith(".clear()", start + len(name)) for start in changes)


def searches_made(module: ModuleSource) -> frozenset[tuple[str, str]]:
    """The containers and attributes for whose changes the module has been searched so far."""
    keys = (key for key in module.cache if type(key) is tuple)
    return frozenset(key[:2] for key in keys if key[0] in ("changes", "stores"))


def repeat_search(module: ModuleSource, kind: str, name: str) -> list[Definition]:
    """The functions that one of `searches_made` finds, in another version of the module."""
    if kind == "changes":
        return changing_functions(module, name, None)
    return [*storing_functions(module, name), *storing_functions(module, name, on_class=True)]


def unsettled_globals(module: ModuleSource) -> set[str]:
    """The globals of a user's module that its functions may find in more than one state."""
    reassigned, mutable = _variables(module)
    return reassigned | {name for name in mutable if is_unsettled(module, name)}


def is_unsettled(module: ModuleSource, name: str) -> bool:
    """Whether a name is one of the `unsettled_globals`."""
    reassigned, mutable = _variables(module)
    return name in reassigned or (name in mutable and _is_handed_on(module, name))


def _variables(module: ModuleSource) -> tuple[set[str], set[str]]:
    """The globals that the top level binds more than once, and those that may be mutable."""
    if "variables" not in module.cache:
        body = module.parsed.tree.body if module.parsed else []
        counts: Counter[str] = Counter()
        mutable: set[str] = set()
        for statement in body:
            if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.For):
                names = set(bound_names([statement]))
                counts.update(names)
                if isinstance(statement, ast.Assign | ast.AnnAssign):
                    mutable.update(() if isinstance(statement.value, _SETTLED) else names)
        reassigned = {name for name, count in counts.items() if count > 1}
        for statement in filter(is_main_guard, body):
            reassigned.update(bound_names([statement]))
            reassigned.update(name for name in changed_names(statement) if name in counts)
        module.cache["variables"] = reassigned, mutable
    found: tuple[set[str], set[str]] = module.cache["variables"]
    return found


def _is_handed_on(module: ModuleSource, name: str) -> bool:
    """Whether a function gives a global another name, or passes it to the module's own code."""
    assert module.parsed is not None
    text, body = module.parsed.text, module.parsed.tree.body
    places = (o for o in _occurrences(text, name) if _ENDS_VALUE.match(text, o + len(name)))
    lines = (module.parsed.lines.position(offset)[0] for offset in places)
    for statement in dict.fromkeys(_statement_of_definition(body, line) for line in lines):
        for node in ast.walk(statement) if statement else ():
            values: list[ast.expr | None] = []
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.Return):
                values = [node.value]
            elif isinstance(node, ast.Call):
                values = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg)]
            if any(type(value) is ast.Name and value.id == name for value in values) and (
                not isinstance(node, ast.Call) or last_name(node) in _DEFINED.findall(text)
            ):
                return True
    return False


def _statement_of_definition(body: list[ast.stmt], line: int) -> ast.stmt | None:
    """The outermost function around a line, or else the statement of a class that holds it."""
    for statement in statements_in(s for s in body if s.lineno <= line <= (s.end_lineno or 0)):
        if statement.lineno <= line <= (statement.end_lineno or 0):
            if isinstance(statement, DEFINITIONS):
                return statement
            if isinstance(statement, ast.ClassDef):
                inner = (s for s in statement.body if s.lineno <= line <= (s.end_lineno or 0))
                return next(inner, None)
    return None


def _is_keyword_value(text: str, start: int, end: int) -> bool:
    """In `f(default=Config.size, help="")`, what follows `size` looks like a tuple's assignment."""
    before = text[max(start - 80, 0) : start]
    return text.startswith(",", end) and re.search(r"\w=[\w.]+\Z", before) is not None


def _stored_attributes(text: str) -> dict[str, list[int]]:
    """The offsets at which each name is assigned as an attribute, or quoted after `setattr`."""
    places = {found.start(1): found[1] for found in _STORED_ATTRIBUTE.finditer(text)}
    for call in re.finditer("setattr", text):
        for found in _QUOTED_WORD.finditer(text, call.end(), call.start() + 400):
            if found.start(1) <= call.start() + 60:
                places[found.start(1)] = found[1]
    offsets: dict[str, list[int]] = {}
    for offset in sorted(places):
        offsets.setdefault(places[offset], []).append(offset)
    return offsets


def _occurrences(text: str, name: str) -> Iterator[int]:
    start = text.find(name) if name else -1
    while start >= 0:
        before, after = text[start - 1 : start], text[start + len(name) : start + len(name) + 1]
        if not (before.isalnum() or before == "_" or after.isalnum() or after == "_"):
            yield start
        start = text.find(name, start + len(name))


def _functions_at(
    module: ModuleSource, offsets: Iterator[int], within: ast.AST | None
) -> list[Definition]:
    assert module.parsed is not None
    text = module.parsed.text
    functions = []
    for offset in offsets:
        line, _ = module.parsed.lines.position(offset)
        if within is not None and not (
            getattr(within, "lineno", 0) <= line <= getattr(within, "end_lineno", 0)
        ):
            continue
        function = _function_at(module.parsed.tree.body, line)
        if function is None or function in functions:
            continue
        if function.name in CONSTRUCTORS and text[max(offset - 5, 0) : offset] == "self.":
            continue
        functions.append(function)
    return functions


def _function_at(body: list[ast.stmt], line: int) -> Definition | None:
    around = [s for s in body if s.lineno <= line <= (s.end_lineno or 0)]
    for statement in statements_in(around):
        if not statement.lineno <= line <= (statement.end_lineno or 0):
            continue
        if isinstance(statement, DEFINITIONS):
            return statement
        if isinstance(statement, ast.ClassDef):
            return _function_at(statement.body, line)
    return None
