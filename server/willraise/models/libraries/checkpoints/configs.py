"""`transformers.PreTrainedConfig`.

Only this base class is modelled. The class of each kind of model is read from the installed
source, so its defaults and the values that it derives are that release's own.
"""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from willraise.models.declaring import harmless, member_of, undecided, unfollowed
from willraise.models.libraries.checkpoints import dtypes, loading, ordinary, sections
from willraise.models.toolkit import (
    DEFINITIONS,
    FALSE,
    NONE,
    OBJECT,
    OPEN,
    Arguments,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Effect,
    Fact,
    FileText,
    Function,
    Instance,
    Maybe,
    Module,
    Run,
    Table,
    Unknown,
    Value,
    attributes,
    calls,
    classes,
    construction,
    containers,
    is_none,
    model_class,
    model_table,
    module_files,
    modules,
    mutations,
    plain,
    snippets,
    spreading,
    storing,
    string_of,
    tables,
)

_SOURCE = "transformers.configuration_utils"
_NAMES = ("PreTrainedConfig", "PretrainedConfig")
_ROPE_MIXIN = "transformers.modeling_rope_utils.RotaryEmbeddingConfigMixin"
_TEXT_CONFIGS = ("text_encoder", "decoder", "generator", "text_config")
_RENAMED = {"torch_dtype": "dtype", "rope_scaling": "rope_parameters"}
_DROPPED = re.compile(r"_commit_hash|name_or_path|.*_implementation|num_labels|id2label|label2id")
_GENERATION = frozenset(
    (
        *("max_length", "min_length", "do_sample", "early_stopping", "num_beams", "temperature"),
        *("top_k", "top_p", "typical_p", "repetition_penalty", "length_penalty"),
    )
)
"""The settings that some releases keep and others drop."""

_METHODS = model_class("transformers.PreTrainedConfig", complete=True)


class _Base(NamedTuple):
    cls: Class
    source: Value
    renamed: dict[str, str]
    has_fields: bool


_BASE: Fact[_Base] = Fact()


def base_class(run: Run) -> Class:
    """The model of the base class, with the names that the installed release gives it."""
    return _base(run).cls


def _base(run: Run) -> _Base:
    return run.program.facts.keep(_BASE, lambda: _make_base(run))


def _make_base(run: Run) -> _Base:
    module = module_files.load(run, _SOURCE)
    namespace = modules.namespace_of(run, module) if type(module) is Module else None
    body = namespace.body if namespace else []
    node = next((s for s in body if isinstance(s, ast.ClassDef) and s.name in _NAMES), None)
    text = module.parsed.text if type(module) is Module and module.parsed and node else ""
    mixin = modules.resolve(run, _ROPE_MIXIN) if "RotaryEmbeddingConfigMixin" in text else None
    cls = model_class(f"{_SOURCE}.{_NAMES[0]}", {}, mixin if type(mixin) is Class else OBJECT)
    cls.foreign, cls.construct = node is None, _construct
    cls.on_subclass = sections.declare if "SubConfigSpec" in text else None
    methods = {each.name for each in getattr(node, "body", ()) if isinstance(each, DEFINITIONS)}
    renamed = {old: new for old, new in _RENAMED.items() if old in methods}
    for statement in node.body if node else ():
        if isinstance(statement, DEFINITIONS) and statement.name not in (
            *_RENAMED,
            "__getattribute__",
        ):
            cls.slots[statement.name] = Unknown(why="a member of PreTrainedConfig")
        elif isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            cls.slots[statement.target.id] = _default(statement.value)
    for name in ("__init_subclass__", "__eq__", "__repr__", "name_or_path"):
        cls.slots.pop(name, None)
    cls.slots.update(_METHODS.slots)
    cls.slots.update(push_to_hub=Unknown(), per_layer_config=Unknown(), is_heterogeneous=FALSE)
    cls.slots.update(attribute_map=Table(None, dict, {}), sub_configs=Table(None, dict, {}))
    return _Base(cls, module, renamed, "__post_init__" in methods)


def _default(node: ast.expr | None) -> Value:
    if isinstance(node, ast.Constant):
        return Const(node.value)
    is_empty = isinstance(node, ast.Dict) and not node.keys
    return Table(None, dict, {}) if is_empty else Unknown(cls=OBJECT, why="a default")


def _construct(run: Run, cls: Class, arguments: Arguments) -> Value:
    config = construction.new_instance(run, cls)
    # The real class also validates its fields.
    run.doubts += 1
    calls.call(run, attributes.get(run, config, "__init__"), arguments)
    return config


@member_of(_METHODS, "__init__")
def _init(run: Run, arguments: Arguments) -> Value:
    config = arguments.args[0]
    if type(config) is not Instance or len(arguments.args) > 1 or not arguments.exact:
        return unfollowed(run, arguments)
    if not _base(run).has_fields:
        return _finish(run, arguments)
    rest = dict(arguments.keywords)
    for cls in reversed(config.cls.mro):
        # A class with a constructor of its own has set its fields by now.
        is_generated = type(cls.slots.get("__init__")) is Builtin
        if cls.node is None or (cls.defines("__init__") and not is_generated):
            continue
        for name, field in classes.annotated_names(cls).items():
            if name in arguments.keywords:
                storing.put(run, config, name, rest.pop(name, arguments.keywords[name]))
            elif isinstance(field.value, ast.Constant):
                # It is assigned, since `attribute_map` may keep it under another name.
                storing.put(run, config, name, Const(field.value.value))
            elif field.value is not None:
                storing.put(run, config, name, Unknown(why="a computed default"))
    hook = attributes.get(run, config, "__post_init__")
    return calls.call(run, hook, Arguments([], rest))


@member_of(_METHODS, "__post_init__")
def _finish(run: Run, arguments: Arguments) -> Value:
    config, given = arguments.args[0], dict(arguments.keywords)
    if type(config) is not Instance or not arguments.exact or "per_layer_config" in given:
        return unfollowed(run, arguments)
    write = run.state.write
    write(config, "_name_or_path", given.get("name_or_path", Unknown()))
    write(config, "name_or_path", config.slots["_name_or_path"])
    if "rope_scaling" in _base(run).renamed:
        given = _convert_rope(run, config, given)
    for name, value in given.items():
        if name in _GENERATION or _DROPPED.fullmatch(name) or type(value) is Maybe:
            stored = _stored_name(run, config, name) or name
            write(config, stored, config.slots.get(stored) or Maybe(Unknown(why="may be dropped")))
        else:
            storing.put(run, config, name, value)
    for name in ("id2label", "label2id"):
        write(config, name, Unknown(why="made from the number of labels"))
    for name in ("dtype", "torch_dtype"):
        if dtype := string_of(config.slots.get(name)):
            write(config, name, dtypes.named(dtype))
    sections.make(run, config)
    return NONE


def _convert_rope(run: Run, config: Instance, given: dict[str, Value]) -> dict[str, Value]:
    if "rope_parameters" in given:
        run.state.write(config, "rope_parameters", plain(given.pop("rope_parameters")))
    has_field = attributes.member(run, config.cls, "rope_parameters") is not None
    if not has_field and "rope_parameters" not in config.slots:
        if "rope_scaling" in given:
            for name in given.keys() & {"rope_scaling", "rope_theta"}:
                given[name] = Maybe(Unknown(why="releases differ in how they convert it"))
        return given
    rest = calls.invoke_method(run, config, "convert_rope_params_to_dict", **given)
    if type(rest) is Table and all(entry.certain for entry in rest.entries.values()):
        return {str(name): entry.value for name, entry in rest.entries.items()}
    run.state.write(config, "rope_parameters", Unknown(why="its conversion was not followed"))
    return {name: value for name, value in given.items() if not name.startswith("rope_")}


def _stored_name(run: Run, config: Instance, name: str) -> str | None:
    """The name under which an attribute is kept; None if that isn't known."""
    mapping = attributes.member(run, config.cls, "attribute_map")
    found = tables.find(run, mapping, Const(name)) if type(mapping) is Table else Unknown()
    if found is not None:
        return string_of(found)
    return _base(run).renamed.get(name, name)


@member_of(_METHODS, "__setattr__")
def _set(run: Run, arguments: Arguments) -> Value:
    config, name = arguments.args[0], string_of(arguments.get(1))
    stored = _stored_name(run, config, name) if type(config) is Instance and name else None
    if stored is None or type(config) is not Instance or len(arguments.args) != 3:
        return unfollowed(run, arguments)
    storing.put_plainly(run, config, stored, arguments.args[2])
    return NONE


@member_of(_METHODS, "__getattr__")
def _get(run: Run, arguments: Arguments) -> Value:
    config, name = arguments.args[0], string_of(arguments.get(1))
    stored = _stored_name(run, config, name) if type(config) is Instance and name else None
    if stored is None or name is None:
        return undecided(run, arguments)
    if stored != name:
        return attributes.get(run, config, stored)
    source = _base(run).source
    is_stored = type(source) is Module and mutations.is_stored(source, name)
    assigned = is_stored and name not in _RENAMED.values()
    if ordinary.may_have(config, name) or assigned or name in _GENERATION:
        return undecided(run, arguments)
    raise attributes.missing(run, config, name)


@member_of(_METHODS, "update")
def _update(run: Run, arguments: Arguments) -> Value:
    entries = spreading.as_table(run, arguments.get(1, "config_dict") or Unknown())
    if not all(entry.certain and string_of(entry.key) for entry in entries.values()):
        return unfollowed(run, arguments)
    for name, entry in entries.items():
        storing.put(run, arguments.args[0], str(name), entry.value)
    return NONE


@member_of(_METHODS, "get_text_config")
def _get_text_config(run: Run, arguments: Arguments) -> Value:
    config = arguments.args[0]
    unknown = Unknown(why="the text section of a configuration")
    if type(config) is not Instance:
        return unknown
    unknown.aliases = (config,)
    found = [config.slots.get(n) or attributes.member(run, config.cls, n) for n in _TEXT_CONFIGS]
    sections = [one for one in found if one is not None and not is_none(one)]
    is_whole = OPEN not in config.slots or "num_attention_heads" in config.slots
    is_split = getattr(config.slots.get("is_encoder_decoder", FALSE), "value", True)
    if len(arguments.values()) > 1 and (sections or is_split):
        return unknown
    if not sections and is_whole:
        return config
    return sections[0] if len(sections) == 1 and type(sections[0]) is Instance else unknown


@member_of(_METHODS, "to_dict", "to_diff_dict")
def _to_dict(run: Run, arguments: Arguments) -> Value:
    return Table(run.state, dict, containers.with_other_keys({}, Unknown(why="a copy")))


@member_of(_METHODS, "validate_rope")
def _validate_rope(run: Run, arguments: Arguments) -> Value:
    """Runs the installed check, for one set of parameters that asks for scaling."""
    config = arguments.args[0]
    parameters = config.slots.get("rope_parameters") if type(config) is Instance else None
    kind = parameters.entries.get("rope_type") if type(parameters) is Table else None
    if kind is None or string_of(kind.value) in (None, "default"):
        return undecided(run, arguments)
    check = attributes.member(run, base_class(run).mro[1], "validate_rope")
    return calls.call(run, check, arguments) if check else undecided(run, arguments)


member_of(_METHODS, "validate", "to_json_string")(undecided)
for _name, _model in loading.CLASS_METHODS.items():
    _METHODS.slots[_name] = ClassMethod(Builtin(f"PreTrainedConfig.{_name}", _model))
model_table.attribute(
    Const("config.json"), "transformers.utils.CONFIG_NAME", "transformers.CONFIG_NAME"
)
model_table.attribute(base_class, *(f"{m}.{n}" for m in ("transformers", _SOURCE) for n in _NAMES))


@model_table.function("transformers.utils.auto_docstring", "huggingface_hub.dataclasses.strict")
def _leave_as_is(run: Run, arguments: Arguments) -> Value:
    """A decorator that changes nothing that is modelled, with or without options."""
    decorated = arguments.get(0)
    if type(decorated) is Class:
        _declare_fields(run, decorated)
    if decorated is not None and type(decorated) in (Class, Function, Unknown):
        return decorated
    return Builtin("decorator", _leave_as_is)


def _declare_fields(run: Run, cls: Class) -> None:
    """Gives a class's generated constructor its signature, if its module asks for one."""
    module = cls.scope.module if cls.scope else None
    if module is None or "signature" not in FileText(module):
        return
    base = base_class(run)
    own = cls.mro[: cls.mro.index(base)] if base in cls.mro and _base(run).has_fields else ()
    if not own or any(each.defines("__init__") for each in own):
        return
    names = dict.fromkeys(name for each in own for name in classes.annotated_names(each))
    declared = ast.parse(f"lambda self, {''.join(f'{name}=None, ' for name in names)}: None")
    constructor = Builtin("PreTrainedConfig.__init__", _init, method=True)
    constructor.slots["__wrapped__"] = snippets.run_snippet(run, module, declared, {})
    cls.slots["__init__"] = constructor


harmless(Effect.WRAPS, _METHODS.name, "get_text_config")
harmless(Effect.READS, _METHODS.name, "to_dict to_diff_dict to_json_string validate validate_rope")
