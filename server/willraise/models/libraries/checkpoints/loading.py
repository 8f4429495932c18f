"""`AutoConfig`, `GenerationConfig` and the class methods that load a configuration."""

from __future__ import annotations

import re

from willraise.models.declaring import member_of, optional, undecided
from willraise.models.libraries.checkpoints import ordinary, refusals
from willraise.models.libraries.checkpoints.refusals import AUTO, REGISTERED
from willraise.models.stdlib.copy import deep_copy
from willraise.models.stdlib.json import file_value
from willraise.models.stdlib.machine import disk, hub_cache
from willraise.models.toolkit import (
    BRANCH_CALL_STEPS,
    NONE,
    OPEN,
    TRUE,
    Arguments,
    Class,
    Const,
    Instance,
    Model,
    Run,
    Table,
    Unknown,
    Value,
    attributes,
    calls,
    classes,
    containers,
    error,
    handlers,
    is_none,
    model_class,
    model_table,
    module_files,
    modules,
    plain,
    storing,
    string_of,
    tables,
)

_PATH = "pretrained_model_name_or_path"
_OTHER_FILES = ("subfolder", "gguf_file", "_configuration_file", "config_file_name", "cache_dir")
_LOADING_OPTIONS = frozenset(
    (
        *(_PATH, "trust_remote_code", "revision", "code_revision", "token", "force_download"),
        *("local_files_only", "hf_overrides", "proxies", *_OTHER_FILES),
    )
)
_GENERATION_CONFIG = model_class("transformers.GenerationConfig")
_MAPPING = model_class("transformers.CONFIG_MAPPING")


def open_config(run: Run, settings: Table, cls: Class | None = None) -> Instance:
    """A configuration whose class isn't known: it has the file's plain values, and maybe more."""
    base = cls or modules.resolve(run, "transformers.PreTrainedConfig")
    assert type(base) is Class
    config = Instance(run.state, base)
    # The defaults of the base class say nothing of the real one.
    config.slots.update({name: Unknown() for name in ("sub_configs", "is_encoder_decoder")})
    for name, entry in settings.entries.items():
        if isinstance(name, str) and name.isidentifier():
            is_converted = "dtype" in name or name.startswith(("rope_", "id2", "label2"))
            is_section = type(entry.value) is Table and name != "quantization_config"
            known = entry.certain and not is_converted and not is_section
            config.slots[name] = entry.value if known else Unknown(why="its class may convert it")
    config.slots.setdefault("dtype", Unknown())
    config.slots[OPEN] = TRUE
    return config


def forget_sections(run: Run, config: Instance) -> None:
    """Makes unknown whatever may have become a configuration of its own."""
    for name, value in list(config.slots.items()):
        if type(value) is Table and name.endswith("_config") and name != "quantization_config":
            run.state.write(config, name, Unknown(why="a section of an unknown class"))
    run.state.write(config, "sub_configs", Unknown())
    run.state.write(config, OPEN, TRUE)


def _place(run: Run, arguments: Arguments, name: str) -> disk.KnownPath | None:
    """Where a call finds the file of this name. The first argument is the folder or the id."""
    folder = arguments.get(0, _PATH) or arguments.get(None, "pretrained_model_name")
    text = disk.text_of(folder)
    if folder is None or text is None or len(arguments.args) > 1:
        return None
    if not all(is_none(optional(arguments, None, option)) for option in _OTHER_FILES):
        return None
    place = disk.locate(run, Const(text, folder.deps), by_id=True)
    if place is None or place.kind != "dir":
        return None
    revision = optional(arguments, None, "revision")
    if hub_cache.is_by_id(place.deps) and not is_none(revision) and string_of(revision) != "main":
        return None
    # The name of the folder is not to blame for what the file holds.
    assumed = frozenset(dep for dep in place.deps if dep not in folder.deps)
    return disk.at(run, place.path / name, assumed)


def _settings(run: Run, place: disk.KnownPath | None) -> Table | None:
    text = disk.content(run, place) if place is not None and place.kind == "file" else None
    if place is None or text is None:
        return None
    value = file_value(run, place.path, text.value, place.deps)
    if type(value) is not Table or "configuration_files" in value.entries:
        return None
    return value


def _config_at(run: Run, place: disk.KnownPath | None) -> Table | None:
    settings = _settings(run, place)
    text = disk.content(run, place) if place and place.kind == "file" and not settings else None
    if place is not None and text is not None:
        refusals.check_json(run, place.path, text)
    return settings


def _get_config_dict(run: Run, arguments: Arguments) -> Value:
    given = arguments.with_args(arguments.args[1:])
    settings = _config_at(run, _place(run, given, "config.json")) or ordinary.settings(run)
    if settings is None:
        return undecided(run, arguments)
    return containers.make_tuple(run, (settings, Unknown(why="the unused options")))


def _from_dict(run: Run, arguments: Arguments) -> Value:
    cls, settings = arguments.get(0), arguments.get(1, "config_dict")
    if type(cls) is not Class or type(settings) is not Table:
        return undecided(run, arguments)
    return _configured(run, cls, settings, arguments)


def _from_pretrained(run: Run, arguments: Arguments) -> Value:
    cls, given = arguments.get(0), arguments.with_args(arguments.args[1:])
    settings = _settings(run, _place(run, given, "config.json"))
    if type(cls) is not Class or settings is None:
        return undecided(run, arguments)
    own = string_of(attributes.member(run, cls, "model_type"))
    # Another class looks for a section of its own in the file.
    if own != _model_type(settings) or string_of(attributes.member(run, cls, "base_config_key")):
        return undecided(run, arguments)
    return _configured(run, cls, settings, given)


@model_table.function("transformers.AutoConfig.from_pretrained")
def _auto_from_pretrained(run: Run, arguments: Arguments) -> Value:
    place, folder = _place(run, arguments, "config.json"), arguments.get(0, _PATH) or Unknown()
    settings = _config_at(run, place)
    if place is not None and place.kind is None and not hub_cache.is_by_id(place.deps):
        refusals.check_loadable(run, Table(run.state, dict, {}, place.deps), folder, arguments)
    if settings is None:
        return ordinary.config(run, arguments, _LOADING_OPTIONS) or undecided(run, arguments)
    refusals.check_loadable(run, settings, folder, arguments)
    model_type = _model_type(settings)
    if model_type is None:
        return undecided(run, arguments)
    trust = optional(arguments, None, "trust_remote_code")
    is_remote = "auto_map" in settings.entries and (type(trust) is not Const or trust.value)
    is_replaced = not {model_type, None}.isdisjoint(run.notes.get(REGISTERED))
    # AutoConfig takes such a checkpoint for one of another type.
    is_retyped = model_type == "mistral" and "layer_types" in settings.entries
    cls = None if is_remote or is_replaced or is_retyped else class_of_type(run, model_type)
    tables.store(run, settings, Const("name_or_path"), folder)
    return _configured(run, cls, settings, arguments)


@model_table.function("transformers.AutoConfig.register")
def _register(run: Run, arguments: Arguments) -> Value:
    model_type = string_of(arguments.get(0, "model_type"))
    run.notes.set(REGISTERED, run.notes.get(REGISTERED) | {model_type})
    run.doubts += 1
    return NONE


def _configured(run: Run, cls: Class | None, settings: Table, options: Arguments) -> Value:
    """An instance of `cls` made from a file's settings, which the other keywords override."""
    overrides = {
        name: plain(value)
        for name, value in options.keywords.items()
        if name not in _LOADING_OPTIONS and name != "config_dict"
    }
    if options.more_keywords or "return_unused_kwargs" in overrides:
        return undecided(run, options)
    config = instance_of(run, cls, settings) if cls is not None else None
    if type(config) is not Instance:
        # A class with sections may move the file's values into them.
        if cls is not None and "sub_configs" in " ".join(classes.member_names(cls)):
            return undecided(run, options)
        run.doubts += 1
        config = open_config(run, settings)
    elif "architectures" not in settings.entries and "architectures" not in config.slots:
        # The file is to blame for what it lacks.
        default = attributes.member(run, config.cls, "architectures")
        if default is not None and is_none(default):
            run.state.write(config, "architectures", Const(None, settings.deps))
    if cls is not None and config.cls is cls and cls.module.startswith("transformers.models."):
        _check_rope(run, config)
    for name, value in overrides.items():
        present = attributes.probe(run, config, name)
        if present is not None:
            is_plain = type(present) is Const and type(options.keywords[name]) is Const
            storing.put(run, config, name, value if is_plain else Unknown(value.deps))
    return config


def _check_rope(run: Run, config: Instance) -> None:
    """Raises the `KeyError` for a missing RoPE parameter, which the constructor lets through."""
    parameters = config.slots.get("rope_parameters")
    kind = parameters.entries.get("rope_type") if type(parameters) is Table else None
    if kind is not None and string_of(kind.value) not in (None, "default"):
        handlers.attempt(
            run,
            lambda: calls.invoke_method(run, config, "validate_rope"),
            (ValueError, TypeError, AttributeError),
            Unknown,
        )


def instance_of(run: Run, cls: Class, settings: Table) -> Value | None:
    """What a class makes of some settings, if that can be followed."""
    copy = deep_copy(run, settings)
    if type(copy) is not Table or not all(entry.certain for entry in copy.entries.values()):
        return None
    given = Arguments([], {str(name): entry.value for name, entry in copy.entries.items()})

    def construct() -> Value:
        return calls.call(run, cls, given)

    return calls.within(
        run,
        BRANCH_CALL_STEPS,
        lambda: handlers.outcomes(run, construct, (Exception,), Unknown, doubts=False)[0],
    )


def _model_type(settings: Table) -> str | None:
    entry = settings.entries.get("model_type")
    return string_of(entry.value) if entry else None


def class_of_type(run: Run, model_type: str) -> Class | None:
    """The installed configuration class of a model type, found without running the tables."""
    sources, text = run.program.sources, refusals.mapping_text(run)
    names = re.findall(rf'\(\s*"{re.escape(model_type)}",\s*"([\w-]+)",?\s*\)', text)
    class_name = next((name for name in names if name.endswith("Config")), None)
    for folder in dict.fromkeys(name.replace("-", "_") for name in (model_type, *names)):
        source = f"transformers.models.{folder}.configuration_{folder}"
        if class_name and folder.isidentifier() and sources.find(source) is not None:
            cls = modules.resolve(run, f"{source}.{class_name}")
            return cls if type(cls) is Class else None
    return None


@member_of(_MAPPING, "__getitem__")
def _look_up(run: Run, arguments: Arguments) -> Value:
    model_type = string_of(arguments.get(1))
    known = model_type is not None and not run.notes.get(REGISTERED)
    return (known and class_of_type(run, model_type or "")) or undecided(run, arguments)


@model_table.function("transformers.GenerationConfig.from_pretrained")
def _generation_config(run: Run, arguments: Arguments) -> Value:
    place = _place(run, arguments, "generation_config.json")
    if place is not None and place.kind is None and run.catches and not run.frame.checked:
        raise error(run, OSError, f"{place.path.parent} has no {place.path.name}", place.deps)
    settings = _settings(run, place)
    if settings is None or not _LOADING_OPTIONS.issuperset(arguments.keywords):
        return undecided(run, arguments)
    return open_config(run, settings, _GENERATION_CONFIG)


CLASS_METHODS: dict[str, Model] = {
    "get_config_dict": _get_config_dict,
    "from_dict": _from_dict,
    "from_pretrained": _from_pretrained,
}

_mapping = Instance(None, _MAPPING)
_mapping.published = True
for _module in ("transformers", AUTO, f"{AUTO}.configuration_auto"):
    model_table.attribute(_mapping, f"{_module}.CONFIG_MAPPING")
    model_table.attribute(
        module_files.external("transformers.AutoConfig", True), f"{_module}.AutoConfig"
    )
