"""`os.environ`.

`run.environ` holds what the program has set, with None for a variable that it has removed.
"""

from __future__ import annotations

import re

from willraise.models.declaring import giving, member_of, optional, undecided
from willraise.models.toolkit import (
    CONTENT,
    NONE,
    OTHER_KEYS,
    Arguments,
    Assumption,
    Const,
    Instance,
    Maybe,
    Run,
    Table,
    Union,
    Unknown,
    Value,
    boolean,
    branching,
    class_of,
    containers,
    error,
    is_none,
    join,
    join_all,
    model_class,
    model_table,
    plain,
    spreading,
    string_of,
    subscripts,
    tables,
    unknown_of,
    with_deps,
)

ENVIRON = model_class("os._Environ")
ENVIRON.is_stand_in = True

_OFTEN_SET = re.compile(
    r"""(?x)
    ^(HOME|PATH|USER|USERNAME|USERPROFILE|LOGNAME|SHELL|PWD|LANG|LANGUAGE|TZ|TERM|TMP|TEMP|TMPDIR
      |DISPLAY|EDITOR|HOSTNAME|APPDATA|LOCALAPPDATA|COLUMNS|LINES|CI|VIRTUAL_ENV|PORT)$
    | ^(LC|LD|XDG|CONDA|PYTEST|GITHUB|SSH|AWS|AZURE|GOOGLE|DJANGO)_ | ^PYTHON | (?i:_proxy)$
    | ^(CUDA|NVIDIA|NCCL|ROCM|ROCR|HIP|HSA|TPU|XLA|PJRT|ASCEND|HABANA|NEURON|ZE|OMP|MKL)_
    | ^(SLURM|PBS|LSB|OMPI|PMIX?|MPI|TORCHELASTIC|MASTER|KUBERNETES|LWS|RAY|JPY)_
    | (^|_)(RANK|WORLD_SIZE|VISIBLE_DEVICES|TARGET_DEVICE)$
    | (^|_)(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS|URL|URI|ENDPOINT|REGION|PROJECT|ACCOUNT)(_ID)?$
    """
)
"""Matches the variables that a login, the hardware, a launcher or a deployment usually sets."""


def lookup(run: Run, key: Value) -> Value:
    """A variable's text, None if it is unset, or a union or an unknown if it may be either."""
    name = string_of(key)
    if name is None:
        return Unknown(key.deps, why="an unknown environment variable")
    found = tables.find(run, run.environ, Const(name))
    if found is not None and type(found) is not Maybe:
        return found
    inherited = _inherited(run, name)
    return inherited if found is None else join(plain(found), inherited)


def _inherited(run: Run, name: str) -> Value:
    """What the program finds in a variable that it hasn't set."""
    by_user = run.frame.checked or run.frame.module.users
    # A file that names the variable may set it in a way that we didn't follow.
    named = run.checker is not None and name in run.checker.text
    if not (by_user or named or _OFTEN_SET.search(name)):
        assumed = run.assume(Assumption(f"{name} is unset", variable=name))
        if assumed is not None:
            return Const(None, assumed)
    return Unknown(why=f"{name} comes from the environment")


def _or_default(found: Value, default: Value) -> Value:
    if type(found) is Unknown and found.cls is None:
        is_text = string_of(default) is not None
        return unknown_of(str, found.deps, found.why) if is_text else found
    options = containers.options_of(found)
    return join_all(with_deps(default, one.deps) if is_none(one) else one for one in options)


@model_table.function("os.getenv")
def _getenv(run: Run, arguments: Arguments) -> Value:
    key = arguments.get(0, "key") or Unknown()
    return _or_default(lookup(run, key), optional(arguments, 1, "default"))


@member_of(ENVIRON, "get")
def _get(run: Run, arguments: Arguments) -> Value:
    return _getenv(run, arguments.with_args(arguments.args[1:]))


@member_of(ENVIRON, "__contains__")
def _contains(run: Run, arguments: Arguments) -> Value:
    found = lookup(run, arguments.get(1) or Unknown())
    outcomes = {
        None if class_of(one) is None else not is_none(one) for one in containers.options_of(found)
    }
    return boolean(outcomes.pop() if len(outcomes) == 1 else None, found.deps)


@member_of(ENVIRON, "__getitem__")
def _get_item(run: Run, arguments: Arguments) -> Value:
    key = arguments.get(1) or Unknown()
    found = lookup(run, key)
    if string_of(found) is not None:
        return found
    # Code that needs a variable, and has no handler for its absence, is run with it set.
    if is_none(found) and run.catches and not run.frame.checked:
        raise subscripts.key_error(run, found, Const(string_of(key)))
    run.doubts += 1
    return unknown_of(str, found.deps, "comes from the environment")


@member_of(ENVIRON, "__setitem__")
def _set_item(run: Run, arguments: Arguments) -> Value:
    _store(run, arguments.get(1) or Unknown(), arguments.get(2) or Unknown())
    return NONE


@member_of(ENVIRON, "setdefault")
def _set_default(run: Run, arguments: Arguments) -> Value:
    key, default = arguments.get(1, "key") or Unknown(), arguments.get(2, "value") or Unknown()
    found = lookup(run, key)
    if is_none(found):
        _store(run, key, with_deps(default, found.deps))
    elif string_of(found) is None:
        _store(run, key, unknown_of(str, default.deps))
    return lookup(run, key)


@member_of(ENVIRON, "pop", "__delitem__")
def _pop(run: Run, arguments: Arguments) -> Value:
    key, default = arguments.get(1, "key") or Unknown(), arguments.get(2, "default")
    found = lookup(run, key)
    tables.store(run, run.environ, key, NONE)
    return undecided(run, arguments, str) if default is None else _or_default(found, default)


@member_of(ENVIRON, "__ior__")
def _merge(run: Run, arguments: Arguments) -> Value:
    _update(run, arguments)
    return arguments.args[0]


@member_of(ENVIRON, "update")
def _update(run: Run, arguments: Arguments) -> Value:
    for mapping in arguments.args[1:]:
        if type(containers.unwrapped(mapping)) is not Table:
            return _clear(run, arguments)
        for hashed, entry in spreading.as_table(run, mapping).items():
            key = Unknown() if hashed is OTHER_KEYS else entry.key
            _store_if(run, key, entry.value, entry.certain)
    for name, value in arguments.keywords.items():
        _store_if(run, Const(name), plain(value), type(value) is not Maybe)
    return _clear(run, arguments) if arguments.more or arguments.more_keywords else NONE


@member_of(ENVIRON, "clear", "popitem")
def _clear(run: Run, arguments: Arguments) -> Value:
    run.state.write(run.environ, CONTENT, containers.with_other_keys({}, Unknown()))
    return Unknown()


@member_of(ENVIRON, "copy")
def _copy(run: Run, arguments: Arguments) -> Value:
    return Table(run.state, dict, containers.with_other_keys({}, unknown_of(str)))


def _store_if(run: Run, key: Value, value: Value, certain: bool) -> None:
    if certain:
        _store(run, key, value)
    else:
        branching.perhaps(run, lambda: _store(run, key, value))


def _store(run: Run, key: Value, value: Value) -> None:
    cls = class_of(value)
    if type(value) is not Unknown and cls and cls.host and not issubclass(cls.host, str):
        raise error(run, TypeError, f"str expected, not {cls.name}", value.deps)
    known = type(value) is Const or (
        type(value) is Union and all(string_of(one) is not None for one in value.options)
    )
    tables.store(run, run.environ, key, value if known else unknown_of(str, value.deps))


member_of(ENVIRON, "keys", "values", "items", "__iter__")(giving(None))
_environ = Instance(None, ENVIRON)
_environ.published = True
model_table.attribute(_environ, "os.environ")


@model_table.function("dotenv.load_dotenv", "dotenv.main.load_dotenv")
def _load_from_file(run: Run, arguments: Arguments) -> Value:
    """The file may replace the values that the program has set."""
    entries = {key: entry._replace(value=Unknown()) for key, entry in run.environ.entries.items()}
    run.state.write(run.environ, CONTENT, entries)
    return undecided(run, arguments, bool)
