"""The attributes that a module makes on demand."""

from __future__ import annotations

import ast
from functools import partial
from typing import cast

from willraise.base.facts import Fact
from willraise.engine.effects import module_writes
from willraise.engine.interpreter import calls, expressions, handlers
from willraise.engine.loading import modules, sharing, star_imports
from willraise.engine.objects import attributes
from willraise.engine.syntax import identities, picking, summaries
from willraise.engine.syntax.file_text import FileText
from willraise.engine.syntax.nodes import DEFINITIONS, bound_names, last_name, statements_in
from willraise.engine.values import containers, model_table, module_files
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import boolean, model_class
from willraise.engine.values.kinds import (
    Builtin,
    Class,
    Const,
    Function,
    Instance,
    Maybe,
    Module,
    Unknown,
    Value,
    forced,
    string_of,
)
from willraise.engine.values.origins import Assumption
from willraise.engine.values.run import Run

_DEFINING = (*DEFINITIONS, ast.ClassDef, ast.Assign, ast.AnnAssign)
_MADE: Fact[Value | None] = Fact()
_REFUSED: Fact[bool] = Fact()


def is_named_for_a_member(run: Run, package: Module, child: Module) -> bool:
    """Whether a package that loads names lazily may give a child's namesake in its place."""
    if package.namespace is None or "__getattr__" not in package.namespace.binders:
        return False
    bindings = module_files.bindings_of(run, child)
    binders = bindings.statements_of(child.name.rpartition(".")[2]) if bindings else []
    return any(isinstance(each, (*DEFINITIONS, ast.ClassDef)) for each in binders)


def dynamic(run: Run, module: Module, name: str) -> Value | None:
    """An attribute that the module makes on demand."""
    circular = Maybe(Unknown(why="defined in terms of itself"))
    value = module.derived.keep(_MADE, lambda: _made_on_demand(run, module, name), name, circular)
    if type(value) is sharing.Assumed and not run.strict and value.is_contradicted(run):
        getter = _attribute_hook(run, module)
        if type(getter) is Function and not summaries.of_function(module, getter.node).rebound:
            # The hook keeps nothing, so it sees the variables that the program has set.
            return calls.call(run, getter, Arguments([Const(name)]))
    return value and forced(run, value)


def declared(run: Run, module: Module, name: str) -> Value | None:
    """What a module imports under a name for type checkers, as one that loads it lazily does."""
    assert module.bindings is not None
    found: dict[Value | None, None] = {}
    for block in module.bindings.statements_of(name):
        if not isinstance(block, ast.If) or not _asks_for_checkers(block.test):
            continue
        for node in (each for each in statements_in(block.body) if type(each) is ast.ImportFrom):
            for alias in (each for each in node.names if (each.asname or each.name) == name):
                home = module_files.load(
                    run, module_files.absolute_name(module, node) or "", module
                )
                is_other = type(home) is Module and home is not module
                found[_member(run, cast(Module, home), alias.name) if is_other else None] = None
    return next(iter(found)) if len(found) == 1 else None


def lacks(run: Run, module: Module, name: str) -> bool:
    """Whether the proxy in a package's place refuses a name that its source doesn't list."""
    is_asked_by_user = run.frame.checked or run.frame.module.users
    if run.strict or not is_asked_by_user or name.startswith("_") or _is_listed(run, module, name):
        return False
    is_refused = module.derived.keep(_REFUSED, lambda: _is_refused(run, module, name), name)
    assumption = Assumption(f"{module.name} offers only the names that its source lists")
    return bool(is_refused and run.assume(assumption))


def is_offered_by_proxy(run: Run, package: Module, name: str) -> bool:
    """Whether a package puts a proxy in its own place, and names this for type checkers."""
    assert package.bindings is not None
    is_declared = any(
        isinstance(each, ast.If) and _asks_for_checkers(each.test)
        for each in package.bindings.statements_of(name)
    )
    return is_declared and module_writes.by_own_code(run, package).is_replaced


def _member(run: Run, module: Module, name: str) -> Value | None:
    found = modules.global_of(run, module, name)
    return found if found is not None or module.namespace is None else dynamic(run, module, name)


def _asks_for_checkers(test: ast.expr) -> bool:
    parts = test.values if isinstance(test, ast.BoolOp) and type(test.op) is ast.Or else [test]
    return "TYPE_CHECKING" in map(last_name, parts)


def _is_listed(run: Run, package: Module, name: str) -> bool:
    """Whether a package's own file has a word, or one below it defines or exports that name."""
    if not module_writes.by_own_code(run, package).is_replaced:
        return True
    if name in FileText(package) or modules.submodule(run, package, name) is not None:
        return True
    if _has_a_written_table(package):
        return False
    for file in run.program.sources.mentions(package.file, name):
        module = module_files.module_of(run, file)
        bindings = (
            module_files.bindings_of(run, module) if file.name.startswith(package.name) else None
        )
        binders = statements_in(bindings.statements_of(name)) if bindings else ()
        if any(name in bound_names([each]) for each in binders if isinstance(each, _DEFINING)):
            return True
        if bindings and star_imports.exports(run, module, name):
            return True
    return False


def _names_the_file(node: ast.expr) -> bool:
    """As `globals()["__file__"]` does."""
    words = (getattr(each, "id", getattr(each, "value", None)) for each in ast.walk(node))
    return "__file__" in words


def _has_a_written_table(package: Module) -> bool:
    """Whether the proxy gets a table that the package's file fills with literals alone."""
    makers = _proxy_calls(package)
    if len(makers) != 1 or package.namespace is None:
        return False
    tables = {each.id for each in makers[0].args if isinstance(each, ast.Name)}
    tables -= {"__name__", "__file__"}
    parts = (each for each in makers[0].args if not isinstance(each, ast.Name))
    if len(tables) != 1 or not all(map(_names_the_file, parts)):
        return False
    is_bound = False
    for statement in statements_in(package.namespace.body):
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        is_a_block = isinstance(statement, ast.If | ast.Try)
        if (
            tables <= names
            and not is_a_block
            and getattr(statement, "value", None) is not makers[0]
        ):
            if names != tables:
                return False
            is_bound = True
    return is_bound


def _proxy_calls(package: Module) -> list[ast.Call]:
    """Those whose result a package puts into `sys.modules`."""
    return [
        node.value
        for node in statements_in(package.namespace.body if package.namespace else ())
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)
        if last_name(getattr(node.targets[0], "value", node)) == "modules"
    ]


def _is_refused(run: Run, package: Module, name: str) -> bool:
    """Runs the proxy's `__getattr__`, with tables that hold just the names which are listed."""
    assert package.namespace is not None
    scope, refused = package.namespace.scope, Const("refused")
    makers = [call.func for call in _proxy_calls(package)]

    def ask(inner: Run) -> Value:
        cls = expressions.evaluate(inner, makers[0], scope)
        hook = attributes.member(inner, cls, "__getattr__") if type(cls) is Class else None
        if type(hook) is not Function:
            return Unknown()
        arguments = Arguments([_listing(inner, package), Const(name)])
        action = partial(calls.call, inner, hook, arguments)
        return handlers.attempt(inner, action, (AttributeError,), lambda: refused)

    return len(makers) == 1 and sharing.evaluate(run, scope, ask)[0] is refused


def _listing(run: Run, package: Module) -> Instance:
    """Stands for a proxy, and for each table that it has."""

    def contains(run: Run, arguments: Arguments) -> Value:
        name = string_of(arguments.get(1))
        return boolean(None if name is None or _is_listed(run, package, name) else False)

    def pairs(run: Run, _: Arguments) -> Value:
        return containers.make_list(run, [containers.make_tuple(run, [Unknown(), listing])])

    models = {"__contains__": contains, "items": pairs}
    models |= dict.fromkeys(("__getattr__", "keys"), lambda *_: listing)
    members = {name: Builtin(name, model, method=True) for name, model in models.items()}
    listing: Instance = Instance(run.state, model_class("listing", members, complete=True))
    listing.slots["__name__"] = Const(package.name)
    return listing


def _attribute_hook(run: Run, module: Module) -> Value | None:
    """A module's `__getattr__`. One that is rebound is taken to be wrapped, as in a cache."""
    getter = modules.global_of(run, module, "__getattr__")
    return getter.initial if type(getter) is sharing.Rebound else getter


def _made_on_demand(run: Run, module: Module, name: str) -> Value | None:
    assert module.namespace is not None
    is_special = name.startswith("__") and name != "__version__"
    getter = None if is_special else _attribute_hook(run, module)
    if not getter:
        if not modules.is_open(run, module, name):
            return None
        return declared(run, module, name) or _cloned(run, module, name)
    absent = Const("absent")

    def ask(inner: Run) -> Value:
        function = forced(inner, getter)
        return handlers.attempt(
            inner,
            lambda: calls.call(inner, function, Arguments([Const(name)])),
            (AttributeError,),
            lambda: absent,
        )

    value, assumed = sharing.evaluate(run, module.namespace.scope, ask)
    if value is absent:
        return None
    if type(value) is Unknown or absent in containers.options_of(value):
        return declared(run, module, name) or Maybe(
            Unknown(why=f"made by {module.name}.__getattr__")
        )
    sharing.publish(value, module, name)
    return sharing.resting_on(value, assumed)


def _cloned(run: Run, module: Module, name: str) -> Value | None:
    """What a module takes from another, by a function that a model declares to copy modules."""
    for part in picking.parts_naming(module, "globals") if not name.startswith("_") else ():
        match getattr(part.node, "value", None):
            case ast.Call(maker, [ast.Constant(str(other)), ast.Call(ast.Name("globals"))]):
                source = module_files.load(run, other, module)
                names = identities.dotted_names(module, maker)
                if any(each.endswith(tuple(model_table.CLONERS)) for each in names):
                    is_other = type(source) is Module and source is not module
                    return modules.attribute(run, cast(Module, source), name) if is_other else None
    return None
