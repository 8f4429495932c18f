"""The sections of a configuration that are configurations themselves, such as `vision_config`."""

from __future__ import annotations

from willraise.models.libraries.checkpoints import loading
from willraise.models.libraries.checkpoints.refusals import REGISTERED
from willraise.models.toolkit import (
    Class,
    Instance,
    Run,
    Table,
    Unknown,
    Value,
    attributes,
    calls,
    containers,
    modules,
    string_of,
)

_DECLARED = "sub_configs_defaults"
_SPECIFICATION = "transformers.configuration_utils.SubConfigSpec"


def declare(run: Run, cls: Class, keywords: dict[str, Value]) -> None:
    """Wraps the classes that a subclass lists for its sections, as the base class does."""
    declared = cls.own_member(run, _DECLARED) if cls.defines(_DECLARED) else None
    if type(declared) is Table and all(isinstance(key, str) for key in declared.entries):
        wrap = modules.resolve(run, _SPECIFICATION)
        parts = {str(name): entry.value for name, entry in declared.entries.items()}
        wrapped = {
            n: calls.invoke(run, wrap, v) if type(v) is Class else v for n, v in parts.items()
        }
        cls.slots[_DECLARED] = containers.make_dict(run, wrapped)


def make(run: Run, config: Instance) -> None:
    """Turns the sections that a class declares into configurations, as newer releases do."""
    declared = attributes.member(run, config.cls, _DECLARED)
    if declared is None or (type(declared) is Table and not declared.entries):
        return
    if type(declared) is not Table or not all(isinstance(key, str) for key in declared.entries):
        loading.forget_sections(run, config)
        return
    classes = {
        str(name): _slot(each.value, "config_class") for name, each in declared.entries.items()
    }
    run.state.write(config, "sub_configs", containers.make_dict(run, classes))
    for name, entry in declared.entries.items():
        section = config.slots.get(str(name))
        if type(section) is Table:
            cls = _class_of(run, entry.value, section) if name != "backbone_config" else None
            made = loading.instance_of(run, cls, section) if cls else None
            section = made if type(made) is Instance else loading.open_config(run, section)
        run.state.write(config, str(name), section if type(section) is Instance else Unknown())


def _class_of(run: Run, specification: Value, section: Table) -> Class | None:
    cls = _slot(specification, "config_class")
    if type(cls) is Class:
        return cls
    stated = section.entries.get("model_type")
    model_type = string_of(stated.value if stated else _slot(specification, "model_type"))
    is_automatic = getattr(cls, "name", None) == "transformers.AutoConfig"
    if not is_automatic or not {model_type, None}.isdisjoint(run.notes.get(REGISTERED)):
        return None
    return loading.class_of_type(run, model_type) if model_type else None


def _slot(specification: Value, name: str) -> Value:
    found: Value | None = specification.slots.get(name) if type(specification) is Instance else None
    return found or Unknown()
