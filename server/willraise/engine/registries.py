"""Deciding whether a name is missing from a container that code elsewhere can add to."""

from __future__ import annotations

import re

from willraise.engine import mutations
from willraise.engine.origins import Assumption, Shared, Written
from willraise.engine.run import Run
from willraise.engine.values import Const, Module, Seq, Table, Value
from willraise.sources import ModuleFile

MAX_FILES = 400


def lacks(run: Run, box: Seq | Table, key: Value) -> bool:
    """Whether an open registry can be taken not to hold a name that the user wrote.

    That is so if only functions called `register...` add to it, and the library neither uses
    that name beside them nor passes them a computed one.
    """
    if box.registry is None or run.strict or type(key) is not Const or type(key.value) is not str:
        return False
    if not any(isinstance(dep, Written) for dep in key.deps):
        return False
    module, name = box.registry
    adders = [function.name for function in mutations.changing_functions(module, name, None)]
    if module.users or not adders or not all("regist" in adder.lower() for adder in adders):
        return False
    if run.checker is not None and any(word in run.checker.text for word in (name, *adders)):
        return False
    texts = _texts_near(run, module, name, adders)
    if texts is None or any(_may_register(text, adders, key.value) for text in texts):
        return False
    assumed = run.assume(Assumption(f"no plugin registers {key.value!r}"))
    return assumed is not None


def changed_elsewhere(run: Run, origin: Shared) -> bool:
    """Whether a module other than its own changes a shared container."""
    key = ("changed elsewhere", origin)
    if key not in run.program.cache:
        sources = run.program.sources
        others = [f for f in sources.mentions(origin.file, origin.name) if f != origin.file]
        run.program.cache[key] = any(
            _changes_import(_text(run, file), origin.name) for file in others[:MAX_FILES]
        )
    if run.checker is not None and run.checker.module.file != origin.file:
        if any(mutations.container_changes(run.checker.text, origin.name)):
            return True
    return bool(run.program.cache[key])


def _changes_import(text: str, name: str) -> bool:
    """Whether a text changes a container that it got from another module."""
    if not any(mutations.container_changes(text, name)):
        return False
    return re.search(rf"^\s*(self\.)?{re.escape(name)}\s*(:[^=\n]+)?=[^=]", text, re.M) is None


def _texts_near(run: Run, module: Module, name: str, adders: list[str]) -> list[str] | None:
    key = ("registry users", module.file, name)
    if key not in run.program.cache:
        mentions = run.program.sources.mentions
        files = dict.fromkeys(f for word in (name, *adders) for f in mentions(module.file, word))
        run.program.cache[key] = tuple(files) if len(files) <= MAX_FILES else None
    found: tuple[ModuleFile, ...] | None = run.program.cache[key]
    return None if found is None else [_text(run, file) for file in found]


def _text(run: Run, file: ModuleFile) -> str:
    return (run.program.sources.files.read_text(file.path) if file.path else None) or ""


def _may_register(text: str, adders: list[str], key: str) -> bool:
    if re.search(rf"""["']{re.escape(key)}["']""", text, re.IGNORECASE):
        return True
    call = (
        rf"(?<!def )(?<![`\w])(?:{'|'.join(adders)})\b(?:\(\s*(?:\w+=)?(.)|[ \t]*\n\s*(class|def))"
    )
    return any(match[2] or match[1] not in "\"')." for match in re.finditer(call, text))
