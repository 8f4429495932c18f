"""Has the engine evaluate an entry's condition on the options of one call or command."""

from __future__ import annotations

import ast
import builtins
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from willraise.catalog import Entry
from willraise.engine.interpreter import snippets
from willraise.engine.loading import modules
from willraise.engine.objects import tables
from willraise.engine.values import containers, module_files
from willraise.engine.values.kinds import NONE, Const, Maybe, Table, Unknown, Value, string_of
from willraise.engine.values.notes import FOLDERS
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import OutOfSteps, Run, Stop

log = logging.getLogger("willraise")

_STEPS = 50_000
_FILE_LIMIT = 4 << 20
_JSON_DEPTH = 8
_MODULE = snippets.snippet_module("<catalog>")


@dataclass(frozen=True)
class Given:
    """What the user passes, by keyword or by a flag's destination."""

    values: Mapping[str, Value]
    """A `Maybe` is passed on some paths only."""
    is_open: bool = False
    """Whether there may be others."""
    environ: Value | None = None
    """The environment variables, if they are not those of the running program."""
    checkpoint: str | None = None
    """The option that names the model's folder."""
    defaults: Mapping[str, object] = field(default_factory=dict)

    def certain(self, name: str) -> Value | None:
        """The value of an option that is passed on every path."""
        value = self.values.get(name)
        return None if type(value) is Maybe else value


def holds(run: Run, entry: Entry, condition: str, given: Given, option: str | None) -> bool:
    """Whether a condition is certainly true. Whatever it writes is undone."""
    code, names = _prepared(condition)
    variables = {
        name: _variable(run, entry, given, option, name)
        for name in names
        if name in given.values or name in given.defaults or name not in vars(builtins)
    }
    state = run.state
    mark, pending, catches = state.mark(), len(state.pending), len(run.catches)
    saved = run.limit, run.guard, run.speculation, run.doubts, run.comparisons, run.dropped
    run.limit, run.comparisons, run.dropped = min(run.limit, run.steps + _STEPS), [], []
    try:
        result = snippets.run_snippet(run, _MODULE, code, variables)
        compared = run.comparisons
    except (Raised, OutOfSteps, Stop, RecursionError):
        return False
    finally:
        del state.pending[pending:], run.catches[catches:]
        state.suspend(mark)
        run.limit, run.guard, run.speculation, run.doubts, run.comparisons, run.dropped = saved
    if type(result) is not Const or result.value is not True:
        return False
    run.comparisons += compared
    return True


def mentions_each_option(condition: str) -> bool:
    """Whether a condition is about one option at a time."""
    return not {"value", "option"}.isdisjoint(_prepared(condition)[1])


def checkpoint_file(run: Run, given: Given, name: str) -> Value:
    """A JSON file in the model's folder; None if it can't be read."""
    folder = string_of(given.certain(given.checkpoint or ""))
    if not folder or "\0" in folder:
        return NONE
    files = run.program.sources.files
    paths = [base / folder for base in run.notes.get(FOLDERS)] or [Path(folder)]
    found = next((p for p in paths if p.is_absolute() and files.kind(p) == "dir"), None)
    data = files.read_bytes(found / name, _FILE_LIMIT) if found else None
    try:
        return NONE if data is None else _value_of(run, json.loads(data))
    except (ValueError, RecursionError):
        log.info("%s in %s is not JSON", name, found)
        return NONE


def _value_of(run: Run, data: object, depth: int = 0) -> Value:
    """Parsed JSON as a value of the engine."""
    if not isinstance(data, dict | list):
        return Const(data)
    if depth > _JSON_DEPTH:
        return Unknown(why="nested too deeply")
    if isinstance(data, list):
        return containers.make_list(run, (_value_of(run, item, depth + 1) for item in data))
    return containers.make_dict(run, {k: _value_of(run, v, depth + 1) for k, v in data.items()})


@lru_cache(maxsize=1024)
def _prepared(condition: str) -> tuple[ast.Module, frozenset[str]]:
    # Without the handler, an arm that raises would just end, and leave the other arm certain.
    code = ast.parse(
        f"try:\n _outcome = True if ({condition}) else False\nexcept:\n _outcome = False\n_outcome"
    )
    names = frozenset(node.id for node in ast.walk(code) if isinstance(node, ast.Name))
    return code, names - {"_outcome"}


def _variable(run: Run, entry: Entry, given: Given, option: str | None, name: str) -> Value:
    if name == "given":
        return _given_names(run, given)
    if name == "option":
        return Const(option)
    if name == "environ":
        return given.environ or modules.resolve(run, "os.environ")
    if name == "re":
        return module_files.load(run, "re")
    if name == "config" or name in entry.files:
        return checkpoint_file(run, given, entry.files.get(name, "config.json"))
    key = option or name if name == "value" else name
    if (value := given.certain(key)) is not None:
        return value
    if given.is_open or key in given.values:
        return Unknown(why="may be among the unknown options")
    return Const(given.defaults.get(key))


def _given_names(run: Run, given: Given) -> Value:
    names = (Const(name) if given.certain(name) else Maybe(Const(name)) for name in given.values)
    entries = tables.make_set(run, names).entries
    if given.is_open:
        entries = containers.with_other_keys(entries, Unknown(why="unknown options"))
    return Table(run.state, set, entries)
