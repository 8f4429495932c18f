"""The functions with which a stand-in makes a library's object without running its constructor."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from willraise.analysis.environment.programs import ROUTE_MODULE, files_naming, helpers
from willraise.base.facts import fact
from willraise.engine.effects import outside_writes
from willraise.engine.interpreter import calls
from willraise.engine.objects import classes
from willraise.engine.syntax import mutations
from willraise.engine.syntax.nodes import body_nodes, parameters_of
from willraise.engine.values import containers, module_files
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import boolean
from willraise.engine.values.kinds import (
    NONE,
    OPEN,
    TRUE,
    Bound,
    Class,
    Const,
    Function,
    Instance,
    Module,
    Seq,
    Unknown,
    Value,
    is_none,
    plain,
    string_of,
)
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Run
from willraise.sources import Parsed


def blank(run: Run, arguments: Arguments) -> Value:
    """`blank(cls, lacks, name=value, ...)`: an instance that may have other attributes too."""
    cls, lacks = arguments.get(0), arguments.get(1)
    if type(cls) is not Class:
        return Unknown(why="an object of a class that can't be read")
    instance = Instance(run.state, cls)
    frame = run.frame
    while frame.caller is not None and not (frame.checked or frame.module.users):
        node, frame = frame.call_node, frame.caller
        if node is not None and (frame.checked or frame.module.users):
            instance.deps = frame.origin(node, None)
    instance.slots.update({name: plain(value) for name, value in arguments.keywords.items()})
    instance.slots[OPEN] = TRUE if lacks is None or is_none(lacks) else lacks
    return instance


def unfinished(run: Run, arguments: Arguments) -> Value:
    """`unfinished(instance)`: it may have any attribute, as its constructor is cut short."""
    if type(instance := arguments.get(0)) is Instance:
        run.state.write(instance, OPEN, TRUE)
    return NONE


def some_subclass(run: Run, arguments: Arguments) -> Value:
    """`some_subclass(base, ...)`: a class with these bases, whose name and others aren't known."""
    bases = [base for base in arguments.args if type(base) is Class]
    if not bases or len(bases) < len(arguments.args):
        return Unknown(why="a subclass of a class that can't be read")
    real = (base for base in bases if base.scope and not base.module.endswith(ROUTE_MODULE))
    named = next(real, bases[0])
    cls = classes.create(run, named.name, named.module, [*bases])
    cls.is_stand_in = True
    return cls


def is_reached(run: Run, arguments: Arguments) -> Value:
    """`is_reached()`: whether the user's operation gets here under no unknown condition."""
    return Const(not run.speculation)


def binds(run: Run, arguments: Arguments) -> Value:
    """`binds(function, ...)`: raises if it wouldn't take these arguments, and runs none of it."""
    callee, given = arguments.get(0), arguments.with_args(arguments.args[1:])
    if type(callee) is Bound:
        given, callee = given.after(callee.receiver), callee.function
    if type(callee) is Function:
        calls.new_frame(run, callee, given)
    return NONE


def suggesting(run: Run, arguments: Arguments) -> Value:
    """`suggesting(names, function, ...)`: calls it. A keyword that it refuses may mean one."""
    names, function, *rest = arguments.args
    try:
        return calls.call(run, function, arguments.with_args(rest))
    except Raised as raised:
        items = names.items if type(names) is Seq else ()
        raised.candidates += tuple(filter(None, map(string_of, items)))
        raise


def words_in(run: Run, arguments: Arguments) -> Value:
    """`words_in(path, ...)`: the parameters, strings and assigned attributes of these functions."""
    words: set[str] = set()
    for home, _, qualname in ((string_of(each) or "").partition(":") for each in arguments.args):
        module = module_files.load(run, home)
        if type(module) is Module and module_files.bindings_of(run, module) and module.parsed:
            words |= _words_of(module.parsed, qualname)
    return containers.make_tuple(run, map(Const, sorted(words))) if words else Unknown()


@fact
def _words_of(parsed: Parsed, qualname: str) -> set[str]:
    found: list[ast.AST] = [parsed.tree]
    for name in qualname.split("."):
        statements = (each for node in found for each in getattr(node, "body", ()))
        found = [each for each in statements if getattr(each, "name", None) == name]
    functions = [each for each in found if isinstance(each, ast.FunctionDef)]
    parts = [part for each in functions for node in body_nodes(each) for part in ast.walk(node)]
    stores = (part for part in parts if isinstance(getattr(part, "ctx", None), ast.Store))
    texts = (part.value for part in parts if isinstance(part, ast.Constant))
    return {
        *(parameter.arg for each in functions for parameter in parameters_of(each)),
        *(part.attr for part in stores if isinstance(part, ast.Attribute)),
        *(text for text in texts if isinstance(text, str) and text.isidentifier()),
    }


def assigns(run: Run, arguments: Arguments) -> Value:
    """`assigns(where, name)`: whether a package, or a class's modules, may set that attribute.

    With None it asks the same of the checked file.
    """
    where, name = arguments.get(0), string_of(arguments.get(1))
    if name is not None and is_none(where):
        return Const(outside_writes.is_stored_here(run, name))
    modules = None if name is None else _modules_of(run, where, name)
    if modules is None or name is None:
        return boolean(None)
    return Const(any(mutations.is_stored(module, name) for module in modules))


def _modules_of(run: Run, where: Value | None, word: str) -> Iterable[Module] | None:
    if type(where) is Class:
        return dict.fromkeys(base.scope.module for base in where.mro if base.scope is not None)
    package = string_of(where)
    files = files_naming(run, package or "", word) or ()
    modules = (module_files.module_of(run, file) for file in files)
    return (each for each in modules if module_files.bindings_of(run, each)) if package else None


def json_in(run: Run, arguments: Arguments) -> Value:
    """`json_in(folder, name)`: what a model's JSON file holds, or None if it has no such file."""
    from willraise.models.stdlib.json import file_value
    from willraise.models.stdlib.machine import disk

    folder, name = arguments.get(0) or Unknown(), string_of(arguments.get(1))
    place = disk.locate(run, folder, by_id=True)
    if place is not None and place.kind == "dir" and name:
        # The name of the folder is not to blame for what the file holds.
        file = disk.at(run, place.path / name, place.deps - folder.deps)
        if file is not None and file.kind is None:
            return Const(None, file.deps)
        if file is not None and (text := disk.content(run, file)) is not None:
            return file_value(run, file.path, text.value, file.deps)
    return Unknown(why="the model's files can't be read")


HELPERS = helpers(
    blank, unfinished, some_subclass, is_reached, binds, suggesting, words_in, assigns, json_in
)
