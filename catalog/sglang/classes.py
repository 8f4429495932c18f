"""Finds SGLang's class for a checkpoint. willraise evaluates this file, and never runs it."""

# ruff: noqa: F821

import json

MODELS = "sglang.srt.models"
READERS = ("sglang.srt.utils.hf_transformers", "sglang.srt.hf_transformers")


def class_of(config):
    """Each module of models lists its classes in `EntryClass`."""
    names = config.hf_config.architectures
    if not surely(len(names) == 1 and not getattr(config, "is_embedding_gemma", False)):
        return unknown()
    if names[0] == "MixtralForCausalLM" and not surely(config.quantization in (None, "fp8")):
        return unknown()
    likely = f"{MODELS}.{config.hf_config.model_type}"
    cls = entry_class([likely], names[0]) or entry_class(modules_naming(MODELS, names[0]), names[0])
    return cls or unknown()


def check_architecture(settings):
    """This goes by the file, since a configuration of an unknown class can't be followed."""
    is_plain = settings.model_impl == "auto" and settings.json_model_override_args == "{}"
    if not surely(is_plain and not settings.revision):
        return
    with open(f"{settings.model_path}/config.json") as file:
        config = json.load(file)
    names, kind = config.get("architectures"), config.get("model_type")
    if not surely(kind and isinstance(names, list) and len(names) == 1):
        return
    name = names[0]
    if "AutoModel" in (config.get("auto_map") or ()) or entry_class([f"{MODELS}.{kind}"], name):
        return
    # SGLang gives some types of model another architecture as it reads their configuration.
    if modules_naming("sglang.srt", name) or any(modules_naming(each, kind) for each in READERS):
        return
    is_typed = any(
        modules_naming(each, kind) for each in ("sglang.srt", "transformers.models.auto")
    )
    is_absent = modules_naming("transformers.models", name) == []
    if (is_typed or "auto_map" in config) and is_absent and assuming("no plugin adds it"):
        raise ValueError(
            f"Cannot find model module. '{name}' is not a registered model in SGLang or in the"
            " Transformers library, and the config's 'auto_map' has no 'AutoModel'"
        )


def entry_class(modules, name):
    for module in modules:
        listed = maybe(f"{module}.EntryClass") if maybe(module) else None
        for cls in listed if surely(isinstance(listed, list)) else [listed] if listed else []:
            if cls.__name__ == name:
                return cls
    return None
