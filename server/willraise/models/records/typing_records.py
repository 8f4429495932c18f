"""`NamedTuple` and `TypedDict`."""

from __future__ import annotations

from functools import partial

from willraise.models.members import argument, flag, methods, python_version
from willraise.models.records import record_fields
from willraise.models.records.record_fields import Field
from willraise.models.toolkit import (
    OPEN,
    TRUE,
    Arguments,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Fact,
    Instance,
    Property,
    Run,
    Seq,
    StaticMethod,
    Unknown,
    Value,
    binding,
    boolean,
    calls,
    construction,
    containers,
    error,
    has_unknown_bases,
    host_class,
    is_exact,
    iteration,
    model_class,
    modules,
    subscripts,
)
from willraise.models.typing.forms import export
from willraise.models.typing.hints import body_annotations, own_annotations

NAMED_TUPLE = model_class("typing.NamedTuple", {}, host_class(tuple), complete=True)
TYPED_DICT = model_class("typing.TypedDict", {}, host_class(dict), complete=True)
IS_TOTAL: Fact[bool] = Fact()


def _on_named_tuple(run: Run, cls: Class, keywords: dict[str, Value]) -> Value | None:
    cls.bases = tuple(host_class(tuple) if base is NAMED_TUPLE else base for base in cls.bases)
    cls.mro = tuple(base for base in cls.mro if base is not NAMED_TUPLE)
    annotations = own_annotations(run, cls)
    if annotations is None or not all(each.certain for each in annotations.values()):
        return Unknown(why="a named tuple with unknown fields")
    fields = [
        Field(a, default=record_fields.body_value(run, cls, n)) for n, a in annotations.items()
    ]
    add_fields(run, cls, fields)
    return None


def add_fields(run: Run, cls: Class, fields: list[Field]) -> None:
    """Makes a subclass of `tuple` a named tuple."""
    names = [field.name for field in fields]
    for index, name in enumerate(names):
        cls.slots[name] = Property(Builtin(name, partial(_item, index)))
    cls.slots.update(
        methods(
            cls.name,
            _asdict=partial(_as_dict, names),
            _replace=partial(_replace, names),
            __repr__=record_fields.represent,
        ),
        __new__=StaticMethod(Builtin("__new__", partial(_new, cls, fields))),
        _make=ClassMethod(Builtin("_make", partial(_make, len(names)))),
        _field_defaults=containers.make_dict(run, {f.name: f.default for f in fields if f.default}),
    )
    cls.slots["_fields"] = cls.slots["__match_args__"] = Seq(None, tuple, tuple(map(Const, names)))


def _new(owner: Class, fields: list[Field], run: Run, arguments: Arguments) -> Value:
    by_name = {field.name: field for field in fields}
    values = binding.bind(
        run,
        f"{owner.name}.__new__",
        record_fields.signature_of(fields, ("<cls>",)),
        arguments,
        lambda name: by_name[name].default_value(run),
        record_fields.declaration(owner),
    )
    return _instance(run, values["<cls>"], [values[name] for name in by_name])


def _instance(run: Run, cls: Value, items: list[Value]) -> Value:
    if type(cls) is not Class:
        return Unknown(why="a named tuple of an unknown class")
    instance = construction.new_instance(run, cls)
    instance.payload = containers.make_tuple(run, items)
    return instance


def _item(index: int, run: Run, arguments: Arguments) -> Value:
    items = containers.unwrapped(argument(arguments, 0))
    if type(items) is not Seq:
        return Unknown(items.deps, why="a field of an unknown named tuple")
    return subscripts.get_item(run, items, Const(index))


def _as_dict(names: list[str], run: Run, arguments: Arguments) -> Value:
    return containers.make_dict(run, {n: _item(i, run, arguments) for i, n in enumerate(names)})


def _replace(names: list[str], run: Run, arguments: Arguments) -> Value:
    record, changes = argument(arguments, 0), arguments.keywords
    if type(record) is not Instance or not arguments.exact:
        run.doubts += 1
        return Unknown(arguments.deps, why="a named tuple with unknown changes")
    if others := [name for name in changes if name not in names]:
        problem = TypeError if python_version(run) >= (3, 13) else ValueError
        message = f"Got unexpected field names: {others}"
        raise error(run, problem, message, arguments.name_deps(others[0]))
    items = [changes.get(name) or _item(i, run, arguments) for i, name in enumerate(names)]
    return _instance(run, record.cls, items)


def _make(count: int, run: Run, arguments: Arguments) -> Value:
    source = argument(arguments, 1, "iterable")
    items = iteration.elements(run, source)
    if not is_exact(items) or iteration.is_unordered(source):
        run.doubts += 1
        items = tuple(Unknown(source.deps) for _ in range(count))
    if len(items) != count:
        raise error(run, TypeError, f"Expected {count} arguments, got {len(items)}", source.deps)
    return _instance(run, argument(arguments, 0), list(items))


def _construct_named_tuple(run: Run, cls: Class, arguments: Arguments) -> Value:
    return Unknown(why="a named tuple made by a call")


def _on_typed_dict(run: Run, cls: Class, keywords: dict[str, Value]) -> None:
    cls.facts.put(IS_TOTAL, bool(flag(run, keywords.get("total"), True)))
    cls.slots[OPEN] = TRUE
    if len(cls.mro) > len(TYPED_DICT.mro) + 1:
        # Unlike other classes, it has its bases' annotations as its own.
        cls.slots["__annotations__"] = modules.Provided(partial(_all_annotations, cls))


def _all_annotations(cls: Class, run: Run) -> Value:
    if has_unknown_bases(cls):
        return Unknown(why="inherited from an unknown class")
    merged = {n: a.raw(run) for base in cls.mro[::-1] for n, a in body_annotations(base).items()}
    return containers.make_dict(run, merged)


def _construct_typed_dict(run: Run, cls: Class, arguments: Arguments) -> Value:
    if cls is TYPED_DICT:
        return Unknown(why="a typed dict made by a call")
    return calls.call(run, host_class(dict), arguments)


def _is_typeddict(run: Run, arguments: Arguments) -> Value:
    cls = argument(arguments, 0, "tp")
    if type(cls) is Class and (TYPED_DICT in cls.mro or not has_unknown_bases(cls)):
        return boolean(TYPED_DICT in cls.mro[1:])
    return boolean(None if type(cls) in (Class, Unknown) or containers.children_of(cls) else False)


NAMED_TUPLE.on_subclass, NAMED_TUPLE.construct = _on_named_tuple, _construct_named_tuple
TYPED_DICT.on_subclass, TYPED_DICT.construct = _on_typed_dict, _construct_typed_dict
export("NamedTuple", NAMED_TUPLE)
export("TypedDict", TYPED_DICT)
export("is_typeddict", Builtin("typing.is_typeddict", _is_typeddict))
