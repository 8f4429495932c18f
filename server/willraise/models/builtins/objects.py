"""The methods of `object`, `type` and exceptions."""

from __future__ import annotations

from willraise.base.findings import Kind
from willraise.models.builtins.wrappers import as_model
from willraise.models.toolkit import (
    NONE,
    NOT_IMPLEMENTED,
    Arguments,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Instance,
    Maybe,
    Property,
    Run,
    Seq,
    Unknown,
    Value,
    attributes,
    boolean,
    calls,
    class_of,
    comparisons,
    conditions,
    construction,
    containers,
    error,
    forgetting,
    host_class,
    is_exact,
    model_table,
    storing,
    string_of,
    strings,
    unknown_of,
)


def _new(run: Run, arguments: Arguments) -> Value:
    cls = arguments.get(0)
    if type(cls) is not Class:
        return Unknown(why="an instance of an unknown class")
    instance = construction.new_instance(run, cls)
    if host_class(BaseException) in cls.mro:
        instance.slots["args"] = containers.make_tuple(run, (*arguments.args[1:], *arguments.more))
    return instance


@model_table.method(object, "__init__")
def _init(run: Run, arguments: Arguments) -> Value:
    if len(arguments.args) > 1 or arguments.keywords:
        run.doubts += 1
    return NONE


@model_table.method(object, "__setattr__")
@as_model
def _setattr(run: Run, target: Value, name: Value, value: Value, /) -> Value:
    text = string_of(name)
    if text is None:
        forgetting.forget(run, target)
    elif type(target) is Instance:
        storing.put_plainly(run, target, text, value)
    else:
        storing.put(run, target, text, value)
    return NONE


@model_table.method(object, "__getattribute__")
@as_model
def _getattribute(run: Run, target: Value, name: Value, /) -> Value:
    text = string_of(name)
    found: Value | None = Maybe(Unknown(why="an attribute of an unknown object"))
    if text is not None and type(target) is Instance:
        found = attributes.find_plainly(run, target, text)
    if found is None:
        raise attributes.missing(run, target, text or "")
    if type(found) is Maybe:
        run.doubts += 1
        return found.value
    return found


@model_table.method(object, "__eq__")
@as_model
def _equal(run: Run, left: Value, right: Value, /) -> Value:
    same = comparisons.identical(left, right)
    return NOT_IMPLEMENTED if same is False else Const(True) if same else Unknown(right.deps)


@model_table.method(object, "__ne__")
@as_model
def _unequal(run: Run, left: Value, right: Value, /) -> Value:
    result = calls.invoke(run, attributes.special(run, left, "__eq__") or Unknown(), right)
    options = containers.options_of(result)
    if any(type(option) is Const and option.value is NotImplemented for option in options):
        return result if len(options) == 1 else Unknown(result.deps)
    outcome = conditions.truth(run, result)
    return boolean(None if outcome is None else not outcome, result.deps)


@model_table.method(object, "__lt__", "__le__", "__gt__", "__ge__")
def _unordered(run: Run, arguments: Arguments) -> Value:
    return NOT_IMPLEMENTED


@model_table.method(object, "__str__")
@as_model
def _str(run: Run, value: Value, /) -> Value:
    return strings.to_repr(run, value)


@model_table.method(object, "__repr__")
@as_model
def _repr(run: Run, value: Value, /) -> Value:
    cls = class_of(value)
    return strings.partly(f"<{cls.name} object>" if cls else strings.GAP, value)


@model_table.method(object, "__hash__")
def _hash(run: Run, arguments: Arguments) -> Value:
    return unknown_of(int)


@model_table.method(type, "__call__")
def _instantiate(run: Run, arguments: Arguments) -> Value:
    cls = arguments.get(0)
    if type(cls) is not Class:
        return calls.call(run, Unknown(why="an unknown class"), arguments)
    return construction.instantiate(run, cls, arguments.with_args(arguments.args[1:]))


@model_table.method(type, "__instancecheck__")
@as_model
def _instance_check(run: Run, cls: Value, value: Value, /) -> Value:
    actual = class_of(value) if getattr(value, "exact", True) else None
    if actual is None or type(cls) is not Class or any(base.foreign for base in actual.mro):
        return unknown_of(bool)
    return Const(cls in actual.mro, value.deps)


@model_table.method(type, "mro")
@as_model
def _mro(run: Run, cls: Value, /) -> Value:
    return calls.invoke(run, host_class(list), attributes.get(run, cls, "__mro__"))


def _exception_init(run: Run, arguments: Arguments) -> Value:
    receiver = arguments.get(0)
    if type(receiver) is not Instance:
        return NONE
    keywords = [name for name, value in arguments.keywords.items() if type(value) is not Maybe]
    takes_keywords = (ImportError, AttributeError, NameError)
    mro = receiver.cls.mro
    if host_class(OSError) in mro and any(b.scope and b.defines("__new__") for b in mro):
        return NONE  # It is then initialised in `__new__`.
    if keywords and not any(base.host in takes_keywords for base in mro):
        message = f"{receiver.cls.name}() takes no keyword arguments"
        raised = error(run, TypeError, message, arguments.name_deps(keywords[0]))
        raised.kind, raised.subject = Kind.UNKNOWN_ARGUMENT, keywords[0]
        raise raised
    run.state.write(
        receiver, "args", containers.make_tuple(run, (*arguments.args[1:], *arguments.more))
    )
    return NONE


def _exception_str(run: Run, exception: Value, /) -> Value:
    args = exception.slots.get("args") if type(exception) is Instance else None
    if type(args) is not Seq or not is_exact(args.items):
        return strings.partly(strings.GAP, exception)
    assert type(exception) is Instance
    if len(args.items) > 1:
        text = strings.to_repr(run, args)
        special = any(
            base.host in (OSError, UnicodeError, SyntaxError) for base in exception.cls.mro
        )
        return strings.partly(strings.shown(text), text) if special else text
    if not args.items:
        return Const("")
    quoted = host_class(KeyError) in exception.cls.mro
    if quoted and type(args.items[0]) is Unknown and args.items[0].text:
        return strings.partly(repr(args.items[0].text), args.items[0])
    return strings.to_repr(run, args.items[0]) if quoted else strings.to_str(run, args.items[0])


@model_table.method(BaseException, "__repr__")
@as_model
def _exception_repr(run: Run, exception: Value, /) -> Value:
    args = exception.slots.get("args") if type(exception) is Instance else None
    if type(args) is not Seq or type(exception) is not Instance or len(args.items) != 1:
        return strings.partly(strings.GAP, exception)
    inner = strings.to_repr(run, args.items[0])
    return strings.concatenate([Const(f"{exception.cls.name}("), inner, Const(")")])


@model_table.method(BaseException, "with_traceback")
def _with_traceback(run: Run, arguments: Arguments) -> Value:
    return arguments.args[0]


@model_table.method(BaseException, "add_note")
def _add_note(run: Run, arguments: Arguments) -> Value:
    return NONE


def _exit_code(run: Run, exception: Value, /) -> Value:
    args = exception.slots.get("args") if type(exception) is Instance else None
    if type(args) is Seq and is_exact(args.items) and len(args.items) < 2:
        return args.items[0] if args.items else NONE
    return Unknown()


def _register_exceptions(cls: type[BaseException]) -> None:
    """Builtin exceptions each have their own `__new__` and `__init__`, which all do the same."""
    model_table.METHODS[cls, "__new__"] = Builtin(f"{cls.__name__}.__new__", _new)
    model_table.method(cls, "__init__")(_exception_init)
    if "__str__" in vars(cls):
        model_table.method(cls, "__str__")(as_model(_exception_str))
    for subclass in cls.__subclasses__():
        if subclass.__module__ == "builtins":
            _register_exceptions(subclass)


model_table.METHODS[object, "__new__"] = Builtin("object.__new__", _new)
model_table.METHODS[object, "__init_subclass__"] = ClassMethod(
    Builtin("object.__init_subclass__", _init)
)
model_table.METHODS[SystemExit, "code"] = Property(
    Builtin("code", as_model(_exit_code)), cached=True
)
_register_exceptions(BaseException)
