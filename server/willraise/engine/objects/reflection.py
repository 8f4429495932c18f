"""The attributes that functions, classes and other built-in kinds of object have by nature."""

from __future__ import annotations

from willraise.base.facts import Fact
from willraise.engine.effects import forgetting, outside_writes
from willraise.engine.objects import attributes, classes
from willraise.engine.syntax import mutations, picking
from willraise.engine.syntax.nodes import last_name
from willraise.engine.values import containers, model_table
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import class_of, has_unknown_bases, unknown_of
from willraise.engine.values.kinds import (
    NONE,
    OPEN,
    Bound,
    Box,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Function,
    Instance,
    Iterator,
    Maybe,
    Module,
    Property,
    StaticMethod,
    TypeForm,
    Unknown,
    Value,
    forced,
)
from willraise.engine.values.origins import Assumption
from willraise.engine.values.run import Run
from willraise.sources.text_index import BASE

_OF_GENERATORS = ("send", "throw", "close", "asend", "athrow", "aclose", "__anext__", "__aiter__")
_IS_ALONE: Fact[bool] = Fact()


def attribute(run: Run, target: Value, name: str) -> Value | None:
    """An attribute of a constant, a container, a function or the like."""
    if type(target) is Function or type(target) is Builtin:
        return _of_function(run, target, name)
    if type(target) is Bound:
        if name in ("__self__", "__func__"):
            return target.receiver if name == "__self__" else target.function
        if type(target.function) is Unknown:
            return attributes.find(run, target.function, name)
        return (
            Maybe(Unknown()) if name == "__call__" else attributes.find(run, target.function, name)
        )
    if type(target) is StaticMethod or type(target) is ClassMethod:
        if name in ("__func__", "__wrapped__"):
            return target.function
        return Maybe(Unknown(why="an attribute of a method"))
    if type(target) is Property:
        return _of_property(target, name)
    if type(target) is TypeForm:
        return _of_type_form(run, target, name)
    cls = class_of(target)
    if name == "__class__" and cls is not None:
        return cls
    if type(target) is Const and name in getattr(target.value, "__dict__", ()):
        return Unknown(target.deps, why="an attribute of a constant")
    found = attributes.special(run, target, name)
    if found is None and type(target) is Iterator and name in _OF_GENERATORS:
        return Maybe(Unknown(why="the kind of an iterator is not known"))
    return found


def class_attribute(run: Run, cls: Class, name: str) -> Value | None:
    """An attribute that every class has; None for other names."""
    if name in ("__name__", "__qualname__", "__module__"):
        facts = {"__name__": cls.name, "__qualname__": cls.qualname, "__module__": cls.module}
        return unknown_of(str) if cls.is_stand_in else Const(facts[name])
    if name in ("__mro__", "__bases__"):
        if has_unknown_bases(cls):
            return unknown_of(tuple)
        return containers.make_tuple(run, cls.mro if name == "__mro__" else cls.bases)
    if name == "__class__":
        return class_of(cls) or Unknown()
    if name == "__dict__":
        return namespace_view(run, cls)
    if name == "__annotations__" and cls.node is not None:
        owners = cls.metaclass.mro if cls.metaclass is not None else ()
        is_prepared = any(base.scope and base.defines("__prepare__") for base in owners)
        return Unknown(why="kept by a metaclass") if is_prepared else _annotations(run, cls)
    return Unknown(why="a docstring") if name == "__doc__" else None


def namespace_view(run: Run, box: Instance | Class) -> Value:
    """An object's `__dict__`, which a model provides."""
    view = model_table.ATTRIBUTES.get("builtins.vars")
    if type(view) is Builtin:
        return view.model(run, Arguments([box]))
    forgetting.forget(run, box)
    return unknown_of(dict)


def is_final(run: Run, cls: Class, name: str) -> bool:
    """Whether a method can be assumed not to be overridden, there being one of that name."""
    owner = next((b for b in cls.mro if name in b.slots or _binds(b, name)), None)
    if owner is None or owner.scope is None or cls.scope is None:
        return False
    module = cls.scope.module
    methods = picking.functions_called(owner.scope.module, name)
    marks = (last_name(mark) for one in methods for mark in getattr(one, "decorator_list", ()))
    if module.parsed is None or "abstractmethod" in marks:
        return False
    home = owner.scope.module

    def is_alone() -> bool:
        others = set(run.program.sources.definitions(module.file, name, most=3))
        others -= {module.file, home.file}
        return not others and _bindings_in(module, name) <= (home is module)

    if not cls.facts.keep(_IS_ALONE, is_alone, name) or outside_writes.is_stored_here(run, name):
        return False
    return run.assume(Assumption(f"no subclass overrides {cls.name}.{name}")) is not None


def has_heirs(run: Run, cls: Class) -> bool:
    """Whether a class's own package derives another from it."""
    sources, word = run.program.sources, BASE + cls.name
    return cls.scope is not None and bool(sources.definitions(cls.scope.module.file, word, most=1))


def _bindings_in(module: Module, name: str) -> int:
    """How often a module defines a method of this name, or assigns one in any other way."""
    count = len(mutations.search(module, ("binds", name)))
    return count + len({*mutations.storing(module, name), *mutations.storing_outside(module, name)})


def _annotations(run: Run, cls: Class) -> Value:
    names = classes.annotated_names(cls)
    table = containers.make_dict(run, {n: classes.annotation_value(run, cls, n) for n in names})
    if run.state.owns(cls):
        # A decorator may add to it before the class becomes a dataclass.
        run.state.write(cls, "__annotations__", table)
        cls.facts.put(classes.ANNOTATIONS_AS_WRITTEN, table.entries)
    return table


def _binds(cls: Class, name: str) -> bool:
    return cls.namespace is not None and name in cls.namespace.binders


def _of_function(run: Run, function: Function | Builtin, name: str) -> Value | None:
    own: Value | None = function.slots.get(name)
    if own is not None:
        return own if type(own) is Maybe else forced(run, own)
    if isinstance(function, Function):
        qualname, module = function.qualname, function.scope.module.name
    else:
        module, _, qualname = function.name.rpartition(".")
    facts = {"__name__": qualname.rpartition(".")[2], "__qualname__": qualname}
    if name in facts:
        return Const(facts[name])
    if name == "__module__" and isinstance(function, Function):
        return Const(module)
    if name == "__call__":
        return function
    if name == "__get__":
        return Builtin("function.__get__", lambda _, arguments: _bound(function, arguments))
    if name == "__wrapped__" and isinstance(function, Function) and OPEN not in function.slots:
        return None
    value = Unknown(why=f"the attribute {name} of a function")
    value.label = name
    return value if name in ("__doc__", "__dict__", "__code__", "__defaults__") else Maybe(value)


def _bound(function: Box, arguments: Arguments) -> Value:
    receiver = arguments.get(0)
    if type(receiver) is Const and receiver.value is None:
        return function
    return (
        Bound(function, receiver) if type(receiver) in (Instance, Class) and receiver else Unknown()
    )


def _of_property(target: Property, name: str) -> Value:
    if name == "fget":
        return target.getter
    if name == "fset":
        return target.setter or NONE
    if name not in ("getter", "setter", "deleter"):
        return Maybe(Unknown(why="an attribute of a property"))

    def replace(_: Run, arguments: Arguments) -> Value:
        function = arguments.get(0) or Unknown()
        getter = function if name == "getter" else target.getter
        return Property(getter, function if name == "setter" else target.setter, target.cached)

    return Builtin(f"property.{name}", replace)


def _of_type_form(run: Run, form: TypeForm, name: str) -> Value | None:
    if name == "type" and getattr(form.origin, "name", None) == "InitVar":
        return form.args[0] if form.args else Unknown()
    if name == "__args__" and not form.args and not form.from_typing:
        return containers.make_tuple(run, ())
    hook = model_table.METHODS.get((TypeForm, name))
    if type(hook) is Builtin:
        value = hook.model(run, Arguments([form]))
        return None if value is NONE else value
    if name == "__args__":
        return containers.make_tuple(run, form.args)
    if name == "__origin__":
        return form.origin
    if type(form.origin) is Class and name[:1] != "_":
        return attributes.find(run, form.origin, name)
    return Maybe(Unknown(why="an attribute of a type"))
