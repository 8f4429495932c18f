"""Reading attributes."""

from __future__ import annotations

import types
from functools import partial

from willraise.base.facts import fact
from willraise.engine.effects import forgetting, outside_writes
from willraise.engine.interpreter import calls, handlers
from willraise.engine.loading import modules
from willraise.engine.objects import builtin_members, reflection
from willraise.engine.syntax import mutations
from willraise.engine.syntax.nodes import bound_names, is_for_checkers, is_stub, mangled, unmangled
from willraise.engine.syntax.operations import ANY_NAME
from willraise.engine.values import branching, module_files, pythons
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import OBJECT, class_of
from willraise.engine.values.joins import join
from willraise.engine.values.kinds import (
    EXTENDED,
    NONE,
    OPEN,
    REWRITTEN,
    Bound,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Deferred,
    Function,
    Instance,
    Maybe,
    Module,
    Property,
    Seq,
    StaticMethod,
    Super,
    Table,
    TypeForm,
    Union,
    Unknown,
    Value,
    forced,
    plain,
    string_of,
)
from willraise.engine.values.origins import Assumption, Shared
from willraise.engine.values.raising import Raised, error
from willraise.engine.values.run import Run

_ABSENT = Const("absent")
_METHODS = (Function, ClassMethod, StaticMethod, Builtin)
_ADDED_BY_PYTHON = frozenset(
    {"__notes__", "__weakref__", "__module__", "__annotations__", "__orig_class__", "winerror"}
)
_ADDED_TO_CLASSES = ("_abc_", "_is_protocol", "_is_runtime_protocol")
_OPENINGS = frozenset({OPEN, EXTENDED, REWRITTEN})
_OF_FORMS = ("__origin__", "__args__")
"""What tells a subscripted type from a class."""
RECLASSED = "<reclassed>"
"""The slot of an object whose `__class__` has been assigned."""


def get(run: Run, target: Value, name: str) -> Value:
    """`target.name`."""
    if type(target) is Instance:
        value = target.slots.get(name)
        if type(value) is Const and not target.cls.has_getattribute:
            return value
    elif type(target) is Union:
        return branching.each_option(run, target, lambda option: get(run, option, name))
    value = find(run, target, name)
    if value is None:
        if _is_supplied_elsewhere(run, target, name):
            run.doubts += 1
            return Unknown(why="another module assigns it")
        if not _is_model(target):
            raise missing(run, target, name)
        value = Maybe(Bound(_unknown_member(name), target))
    if type(value) is Maybe:
        run.doubts += 1
        return value.value
    return value


def probe(run: Run, target: Value, name: str) -> Value | None:
    """An attribute as `hasattr` sees it: None if it is absent, a `Maybe` if it may be."""
    if type(target) is Instance:
        value = target.slots.get(name)
        direct = value is not None and type(value) is not Maybe and not isinstance(value, Deferred)
        if direct and not target.cls.has_getattribute:
            return value
    unsure = False

    def read(option: Value) -> Value:
        nonlocal unsure
        value = find(run, option, name)
        if value is None:
            raise missing(run, option, name)
        if type(value) is Maybe:
            unsure = True
            return value.value
        return value

    def absent() -> Value:
        return _ABSENT

    options = target.options if type(target) is Union else (target,)
    outcomes = handlers.outcomes(
        run, lambda: branching.any_of(run, options, read), (AttributeError,), absent
    )
    values = [value for value in outcomes if value is not _ABSENT]
    if not values:
        return None
    return Maybe(values[0]) if unsure or len(outcomes) > 1 else values[0]


def find(run: Run, target: Value, name: str) -> Value | None:
    """An attribute of a value that is no union: None if it is absent, a `Maybe` if it may be."""
    if type(target) is Instance:
        if target.cls.has_getattribute:
            return _through_hooks(run, target, name)
        value = find_plainly(run, target, name)
        if type(value) is Maybe and _is_lacking(run, target, name):
            return None
        if value is None or type(value) is Maybe:
            return _or_fallback(run, target, name, value)
        return value
    if type(target) is Module:
        return modules.attribute(run, target, name)
    if type(target) is Class:
        return _of_class(run, target, name)
    if type(target) is Unknown:
        return _of_unknown(run, target, name)
    if type(target) is Super:
        return _of_super(run, target, name)
    return reflection.attribute(run, target, name)


def find_plainly(run: Run, target: Instance, name: str) -> Value | None:
    """An instance's attribute as `object.__getattribute__` finds it."""
    own: Value | None = target.slots.get(name)
    if own is not None and type(own) is not Maybe:
        return forced(run, own)
    if RECLASSED in target.slots:
        return Maybe(Bound(_unknown_member(name), target))
    if name in ("__class__", "__dict__"):
        return target.cls if name == "__class__" else reflection.namespace_view(run, target)
    if type(own) is Maybe and _may_be_set(run, target, name):
        # On the paths that didn't assign it, other code may have.
        own = Maybe(join(own.value, Unknown(why="may have been assigned")))
    found = member(run, target.cls, name)
    if found is not None and type(found) is not Maybe:
        return _over_member(run, target, name, own, found)
    if own is not None:
        return own
    if found is not None:
        has_source = any(base.scope for base in target.cls.mro)
        return Maybe(Bound(_unknown_member(name), target) if has_source else found.value)
    may_be_set = _may_be_set(run, target, name) or _may_be_added(target.cls, name)
    is_hidden = name in _ADDED_BY_PYTHON or _is_private(name)
    return Maybe(_unknown_member(name)) if may_be_set or is_hidden else None


def _over_member(run: Run, target: Instance, name: str, own: Value | None, found: Value) -> Value:
    """An attribute that the class has, and that the instance may have too."""
    inherited = partial(bind, run, found, target, target.cls, name)
    if _is_data_descriptor(run, found):
        return inherited()
    if type(own) is Maybe:
        return branching.either(run, inherited, lambda: own.value)
    if type(found) in _METHODS or not _may_be_set(run, target, name):
        return inherited()
    if not _is_descriptor(run, found):
        return Unknown(why="may have been assigned")
    return branching.either(run, inherited, lambda: Unknown(why="may have been assigned"))


def member(run: Run, cls: Class, name: str, after: Class | None = None) -> Value | None:
    """A class's member, unbound: None if it is absent, a `Maybe` if it can't be told."""
    mro = cls.mro if after is None else cls.mro[cls.mro.index(after) + 1 :]
    unsure = False
    extended: Class | None = None
    for base in mro:
        if REWRITTEN in base.slots and _is_rewritten(base, name):
            return Maybe(_unknown_member(name))
        extended = extended or (base if EXTENDED in base.slots else None)
        unsure = unsure or extended is not None or OPEN in base.slots
        value = _own(run, base, name)
        if value is None and name[:1] == "_" and name == mangled(unmangled(name), base.name):
            value = _own(run, base, unmangled(name)) if name != unmangled(name) else None
        if value is not None:
            if type(value) is Maybe:
                return Maybe(_unknown_member(name))
            value = forced(run, value) if isinstance(value, Deferred) else value
            if extended is not None and base.host is None and not _is_left(run, extended, value):
                return Maybe(_unknown_member(name))
            if type(value) not in _METHODS:
                if base.members_are_told and name[:2] != "__" and type(value) is not Property:
                    return Maybe(_unknown_member(name))
                if base is not mro[0] and _may_be_slot(run, mro[: mro.index(base)], name):
                    return Maybe(_unknown_member(name))
            return value
        may_have = base.foreign or (
            base.host is not None and pythons.may_have(run, base.host, name)
        )
        if base.hides is not None and not base.hides(name):
            may_have = not any(later.defines(name) for later in mro[mro.index(base) :])
        if may_have and name not in _PLAIN_IF_UNKNOWN and not any(name in b.lacks for b in mro):
            return Maybe(_unknown_member(name))
    return Maybe(_unknown_member(name)) if unsure and name not in _PLAIN_IF_UNKNOWN else None


def _is_left(run: Run, cls: Class, value: Value) -> bool:
    """Whether a member is assumed to be as written. An empty method is there to be replaced."""
    function = getattr(value, "function", value)
    if type(function) is Function and is_stub(function.node):
        return False
    return (
        run.assume(Assumption(f"the members that {cls.name} is given by name are new")) is not None
    )


def _own(run: Run, cls: Class, name: str) -> Value | None:
    """The slot content of what a class itself has under a name."""
    value: Value | None = cls.slots.get(name)
    if value is not None:
        return value
    if cls.namespace is None:
        return None if cls.host is None else builtin_members.member(cls.host, name)
    value = cls.namespace.get(run, name)
    # Its `__set_name__` may have put something else in its place.
    return cls.slots.get(name, value) if type(value) is Instance else value


def _is_rewritten(cls: Class, name: str) -> bool:
    noted = plain(cls.slots[REWRITTEN])
    patterns = noted.value if type(noted) is Const else (ANY_NAME,)
    return name in patterns or (name not in _PLAIN_IF_UNKNOWN and mutations.matches(name, patterns))


def is_rewritten(cls: Class, name: str) -> bool:
    """Whether unfollowed code may have put something else in the place of a member."""
    return any(
        base.defines(name)
        and (base.members_are_told or (REWRITTEN in base.slots and _is_rewritten(base, name)))
        for base in cls.mro
    )


_PLAIN_IF_UNKNOWN = frozenset(
    [
        "__new__",
        "__getattribute__",
        "__setattr__",
        "__delattr__",
        "__init_subclass__",
        "__get__",
        "__set__",
        "__set_name__",
        "__getattr__",
    ]
)
"""The hooks that a class with no source is taken not to have."""


def special(run: Run, target: Value, name: str) -> Value | None:
    """A method such as `__len__`, looked up on the class and bound. A `Maybe` if unsure."""
    cls = class_of(target)
    if cls is None or (type(target) is Instance and RECLASSED in target.slots):
        return Maybe(_unknown_member(name))
    found = member(run, cls, name)
    is_absent = found is None and cls.scope is not None
    if is_absent and (
        mutations.matches(name, _names_given(cls)) or _may_be_slot(run, cls.mro, name)
    ):
        return Maybe(_unknown_member(name))
    if found is None or type(found) is Maybe:
        return found
    return bind(run, found, target, cls, name)


def bind(run: Run, found: Value, target: Value | None, cls: Class, name: str = "") -> Value:
    """A class's member as seen through an instance, or with None through the class."""
    if type(found) is Function or (type(found) is Builtin and found.method):
        return found if target is None else Bound(found, target)
    if type(found) is Property:
        if target is None:
            return found
        value = calls.call(run, found.getter, Arguments([target]))
        if found.cached and type(target) is Instance:
            run.state.write(target, name, value)
        return value
    if type(found) is StaticMethod:
        return found.function
    if type(found) is ClassMethod:
        if _is_descriptor(run, found.function):
            return Unknown(why="what a classmethod does with a descriptor depends on the version")
        return Bound(found.function, cls)
    if type(found) is Instance:
        getter = member(run, found.cls, "__get__")
        if getter is not None:
            return calls.call(run, getter, Arguments([found, target or NONE, cls]))
        if found.cls.scope is not None and any(base.foreign for base in found.cls.mro):
            return Unknown(why="may be a descriptor")
    elif type(found) is Union:
        return branching.each_option(run, found, lambda one: bind(run, one, target, cls, name))
    elif type(found) is Unknown and found.cls is None and found.name is None:
        # It may be a method behind an unknown decorator, which would be given the instance.
        unknown = _unknown_member(name)
        unknown.why = found.why
        return unknown if target is None else Bound(unknown, target)
    return found


def missing(run: Run, target: Value, name: str) -> Raised:
    """The error for an attribute that isn't there."""
    if type(target) is Module:
        owner = f"module {target.name!r}"
    elif type(target) is Class:
        owner = f"type object {target.name!r}"
    else:
        cls = class_of(target)
        owner = f"{cls.name if cls else 'super'!r} object"
    raised = error(run, AttributeError, f"{owner} has no attribute {name!r}", target.deps)
    raised.subject, raised.owner = name, target
    if isinstance(target, Instance | Class | Module) and not run.state.owns(target):
        raised.lacking = target
    elif type(target) is Instance and not run.state.owns(target.cls):
        raised.lacking = target.cls
    return raised


def metaclass_defines(cls: Class, name: str) -> bool:
    """Whether the source of a class's metaclass binds a name."""
    owners = cls.metaclass.mro if cls.metaclass is not None else ()
    return any(base.scope is not None and base.defines(name) for base in owners)


def _is_model(target: Value) -> bool:
    """Whether it is a model's class or a type form, of which only the useful members are known."""
    is_class = type(target) is Class and target.scope is None and target.host is None
    return type(target) is TypeForm or (is_class and not getattr(target, "owner", 0))


def _is_supplied_elsewhere(run: Run, target: Value, name: str) -> bool:
    """Whether another module fills in a blank: a global that is `None`, or only declared."""
    if type(target) is Module and target.namespace and name in target.namespace.binders:
        return outside_writes.is_changed(
            run, Const(None, frozenset({Shared(target.file, "", name)}))
        )
    return type(target) is Const and bool(run.catches) and outside_writes.is_changed(run, target)


def _is_descriptor(run: Run, value: Value) -> bool:
    if type(value) is Instance:
        return member(run, value.cls, "__get__") is not None
    return type(value) in (Property, ClassMethod, StaticMethod)


def _is_data_descriptor(run: Run, value: Value) -> bool:
    if type(value) is Instance and _is_descriptor(run, value):
        return any(member(run, value.cls, hook) for hook in ("__set__", "__delete__"))
    return type(value) is Property and not value.cached


def _may_be_slot(run: Run, classes: tuple[Class, ...], name: str) -> bool:
    """Whether `__slots__` may list a name, which makes it an attribute of the class too."""
    for base in classes:
        slots = (
            base.own_member(run, "__slots__") if base.scope and base.defines("__slots__") else None
        )
        if slots is not None:
            listed = slots.items if type(slots) is Seq else [slots]
            if not {unmangled(name), None}.isdisjoint(map(string_of, listed)):
                return True
    return False


def _is_private(name: str) -> bool:
    """Whether a name is one that Python mangles, in code whose class we don't know."""
    return name[:2] == "__" and name[-2:] != "__"


def _unknown_member(name: str) -> Unknown:
    value = Unknown(why=f"the attribute {name} is not known")
    value.label = name
    return value


def _may_be_set(run: Run, target: Instance, name: str) -> bool:
    if OPEN in target.slots:
        return target.cls.settable is None
    if run.state.owns(target) or not target.published:
        return False
    if outside_writes.is_stored_here(run, name):
        return True
    scopes = (base.scope for base in target.cls.mro if base.scope is not None)
    return any(mutations.storing(scope.module, name) for scope in scopes)


def _may_be_added(cls: Class, name: str) -> bool:
    """Whether a class declares a member for type checkers, or a function beside it assigns one."""
    return mutations.matches(name, _names_given(cls)) or any(
        mutations.storing_on_class(base.scope.module, name)
        or name in bound_names(filter(is_for_checkers, base.node.body))
        for base in cls.mro
        if base.scope is not None and base.node is not None and base.namespace is not None
    )


@fact
def _names_given(cls: Class) -> list[str]:
    """Patterns for the members that functions give a shared class under computed names."""
    return [
        pattern
        for base in cls.mro
        if base.scope is not None and base.node is not None and base.namespace is not None
        for pattern in mutations.names_given_to(base.scope.module, base.node)
    ]


def _is_lacking(run: Run, target: Instance, name: str) -> bool:
    """Asks an object that the catalog made. That takes a search, so only the user's code does."""
    lacks = target.slots.get(OPEN)
    if type(lacks) is not Function or not (run.frame.checked or run.frame.module.users):
        return False
    if name[:1] == "_" or name in target.slots or outside_writes.is_stored_here(run, name):
        return False
    for base in target.cls.mro:
        is_unread = base.foreign and (base.hides is None or base.hides(name))
        if is_unread or base.defines(name) or not _OPENINGS.isdisjoint(base.slots):
            return False
    answer = calls.enter(run, calls.new_frame(run, lacks, Arguments([target, Const(name)])))
    return type(answer) is Const and answer.value is True


def _or_fallback(run: Run, target: Instance, name: str, found: Value | None) -> Value | None:
    hook = member(run, target.cls, "__getattr__")
    if hook is None:
        return found
    if found is not None:
        return found if OPEN not in target.slots else Maybe(_unknown_member(name))
    try:
        return calls.call(run, hook, Arguments([target, Const(name)]))
    except Raised as raised:
        if target.published and raised.lacking is None:
            raised.subject, raised.lacking = raised.subject or name, target
        raise


def _through_hooks(run: Run, target: Instance, name: str) -> Value:
    def ask(hook: str) -> Value:
        function = member(run, target.cls, hook) or Unknown()
        return calls.call(run, function, Arguments([target, Const(name)]))

    if member(run, target.cls, "__getattr__") is None:
        return ask("__getattribute__")
    return handlers.attempt(
        run, lambda: ask("__getattribute__"), (AttributeError,), lambda: ask("__getattr__")
    )


def _of_class(run: Run, cls: Class, name: str) -> Value | None:
    if name[:2] == "__" and name not in cls.slots:
        fact = reflection.class_attribute(run, cls, name)
        if fact is not None:
            return fact
    if cls.metaclass is not None and metaclass_defines(cls, name):
        found = member(run, cls.metaclass, name)
        if type(found) is Property and not found.cached:
            return bind(run, found, cls, cls.metaclass, name)
    found = member(run, cls, name)
    if found is not None:
        return found if type(found) is Maybe else bind(run, found, None, cls, name)
    found = special(run, cls, name)
    if found is not None:
        return found
    hook = member(run, cls.metaclass, "__getattr__") if cls.metaclass else None
    if hook is not None:
        return calls.call(run, hook, Arguments([cls, Const(name)]))
    may_exist = (name[:1] == "_" and "__" in name and name not in _OF_FORMS) or _may_be_added(
        cls, name
    )
    may_exist = may_exist or name.startswith(_ADDED_TO_CLASSES) or _may_be_slot(run, cls.mro, name)
    return Maybe(_unknown_member(name)) if may_exist else None


def _of_unknown(run: Run, target: Unknown, name: str) -> Value | None:
    cls = target.cls
    if target.own is not None and type(kept := target.own.slots.get(name)) is Table:
        return kept
    if cls is not None and (target.exact or not run.strict):
        if name == "__class__" and target.exact:
            return Unknown() if cls.is_one_of_many else cls
        found = member(run, cls, name)
        if type(found) is Function and _may_be_hidden(cls, name):
            found = Maybe(found)
        if type(found) in (Function, Builtin, StaticMethod, ClassMethod):
            assert found is not None
            if target.exact or reflection.is_final(run, cls, name):
                if (
                    type(found) is ClassMethod
                    and not target.exact
                    and reflection.has_heirs(run, cls)
                ):
                    return Bound(found.function, Unknown(why="the class may be a subclass"))
                return bind(run, found, target, cls, name)
        elif type(found) is Property and target.exact and not found.cached:
            return bind(run, found, target, cls, name)
        elif found is None and target.exact and cls.host not in (None, types.ModuleType):
            return None
    if target.name is not None:
        dotted = f"{target.name}.{name}"
        model = modules.modelled(dotted)
        if model is not None:
            return forced(run, model)
        return Maybe(module_files.external(dotted, target.native))
    value = Unknown(target.deps, why=target.why)
    value.label, value.native = name, target.native
    if target.own is not None and name in target.own.slots:
        value.aliases = forgetting.mutable_boxes([plain(target.own.slots[name])])
    if run.frame.checked or target.own is not None:
        value.holder = target
    if target.aliases:
        value.aliases = _aliases_of_attribute(target.aliases, name)
    return Maybe(value)


def _may_be_hidden(cls: Class, name: str) -> bool:
    """Whether a class's own code may give an instance an attribute in the place of a method."""
    homes = {base.scope.module for base in cls.mro if base.scope is not None}
    return any(mutations.is_stored(module, name) for module in homes)


def _aliases_of_attribute(aliases: tuple[Value, ...], name: str) -> tuple[Value, ...]:
    """What an attribute of one of these objects may be, or be a part or a method of."""
    parts = (each.slots.get(name, each) if type(each) is Instance else each for each in aliases)
    return forgetting.mutable_boxes(map(plain, parts))


def _of_super(run: Run, proxy: Super, name: str) -> Value | None:
    receiver = proxy.receiver
    on_class = type(receiver) is Class and proxy.start in receiver.mro
    cls = receiver if on_class else class_of(receiver)
    if type(cls) is not Class or proxy.start not in cls.mro:
        cls = proxy.start
    if type(receiver) is Unknown and not (receiver.cls and receiver.exact):
        # A subclass may put another base after this one.
        following = cls.mro[cls.mro.index(proxy.start) + 1 :]
        if following[:1] == (OBJECT,) or run.strict or member(run, cls, name, proxy.start) is None:
            return Maybe(_unknown_member(name))
    found = member(run, cls, name, after=proxy.start)
    if found is None and any(base.foreign for base in cls.mro):
        found = Maybe(_unknown_member(name))
    if found is None:
        own = {"__thisclass__": proxy.start, "__self__": receiver, "__self_class__": Unknown()}
        return own.get(name)
    if type(found) is Maybe:
        return Maybe(Bound(found.value, receiver))
    if type(found) in (Property, Function) and type(receiver) is Unknown and receiver.cls is None:
        return Unknown(why="the receiver may be a class")
    return bind(run, found, None if on_class else receiver, cls, name)
