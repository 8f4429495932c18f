"""What `from_pretrained` makes of a checkpoint. willraise evaluates this file, and never runs it.

The model is of its real class and has its configuration, but none of its layers is built.
"""

# ruff: noqa: F821

ORDINARY = "the model is an ordinary language model"
OTHER_FILES = ("subfolder", "gguf_file", "revision", "cache_dir", "state_dict")
WRITERS = ("AutoModelForCausalLM", "AutoModelForSeq2SeqLM")
"""The classes whose models all have the usual `generate`."""
GENERATING = "transformers.generation.utils.GenerationMixin"
DTYPES = ("auto", "float", "bfloat", "half", "double", "int", "uint", "complex", "torch.")
"""How the names start that a release may take for a dtype."""
FITTERS = ("transformers.integrations", "transformers.quantizers", "accelerate")
"""The packages that put attributes on a model as it is loaded."""
LOADERS = (
    "transformers.models.auto.auto_factory:_BaseAutoModelClass.from_pretrained",
    "transformers.models.auto.configuration_auto:AutoConfig.from_pretrained",
    "transformers.modeling_utils:PreTrainedModel.from_pretrained",
    *(
        f"transformers.configuration_utils:{name}.{method}"
        for name in ("PreTrainedConfig", "PretrainedConfig")
        for method in ("from_pretrained", "get_config_dict", "_get_config_dict", "from_dict")
    ),
)
"""A keyword that none of these names goes to the configuration, or else to the constructor."""
EVERYDAY = (
    *("trust_remote_code", "device_map", "dtype", "torch_dtype", "attn_implementation", "token"),
    *("quantization_config", "config", "revision", "cache_dir", "low_cpu_mem_usage", "use_cache"),
    *("num_labels", "id2label", "label2id", "pad_token_id", "bos_token_id", "eos_token_id"),
)
"""These need no search. Whether `use_cache` is taken depends on the model."""


def from_auto(auto, pretrained_model_name_or_path, *parts, **options):
    path = pretrained_model_name_or_path
    config = config_at(path, options)
    may_be_remote = options.get("trust_remote_code") and not surely(
        config is not None and not hasattr(config, "auto_map")
    )
    if not surely(not (may_be_remote or parts or options.get("output_loading_info"))):
        return elsewhere(options)
    check_dtype(options.get("dtype") or options.get("torch_dtype"))
    if config is None:
        return ordinary(auto, options)
    return loaded(class_for(auto, config), config, path, options)


def from_class(cls, pretrained_model_name_or_path=None, *parts, **options):
    path = pretrained_model_name_or_path
    if not surely(cls.__module__.startswith("transformers.models.")):
        return elsewhere(options)
    if not surely(not (parts or options.get("output_loading_info"))):
        return elsewhere(options)
    config = config_at(path, options)
    # A class reads any checkpoint as one of its own kind.
    if config is not None and surely(cls.__module__.split(".")[2] == family_of(config)):
        return loaded(cls, config, path, options)
    return unbuilt(cls, lacks)


def from_config(auto, config, **options):
    if not surely(is_built_in(config) and not options.get("trust_remote_code")):
        return elsewhere(config, options)
    return unbuilt(class_for(auto, config), lacks, config=config)


def unbuilt(cls, lacks, **attributes):
    return blank(cls, lacks, _is_unbuilt=True, **attributes)


def elsewhere(*given):
    """Code that isn't read makes the model."""
    return unknown()(*given)


def config_at(path, options):
    """The configuration, if it is certainly that of a built-in model. Else None."""
    config = options.get("config")
    is_plain = config is None and not any(options.get(name) for name in OTHER_FILES)
    if surely(is_plain and json_in(path, "config.json") is not None):
        trust = options.get("trust_remote_code")
        config = need("transformers.AutoConfig").from_pretrained(path, trust_remote_code=trust)
        for name, value in options.items():
            if name not in ("dtype", "torch_dtype") and hasattr(config, name):
                setattr(config, name, value if isinstance(value, int | float) else unknown())
    return config if surely(is_built_in(config)) else None


def is_built_in(config):
    return type(config).__module__.startswith("transformers.models.")


def family_of(config):
    return type(config).__module__.split(".")[2]


def class_for(auto, config):
    names, kind = auto._model_mapping.class_names, config.model_type
    if surely(kind not in names and not shares_its_class(config, names)):
        raise ValueError(
            f"Unrecognized configuration class {type(config)} for this kind of AutoModel:"
            f" {auto.__name__}."
        )
    name, family = names.get(kind), family_of(config)
    # The class may take a section of the configuration, or be one of several.
    if not surely(isinstance(name, str) and not config.sub_configs):
        return unknown()
    return maybe(f"transformers.models.{family}.modeling_{family}.{name}") or unknown()


def shares_its_class(config, names):
    """Whether another model type with the same class of configuration has a model."""
    classes = need("transformers.models.auto.configuration_auto.CONFIG_MAPPING_NAMES")
    return any(classes.get(kind) == type(config).__name__ for kind in names)


def loaded(cls, config, path, options):
    model = unbuilt(cls, lacks, config=config, name_or_path=path)
    left = {
        name: value
        for name, value in options.items()
        if surely(name not in EVERYDAY and not hasattr(config, name) and is_passed_on(name))
    }
    construct(cls.__init__, model, config, left)
    if surely(options.get("generation_config") is None and issubclass(cls, need(GENERATING))):
        model.generation_config = beside("generation").settings_at(path, options)
    return model


def construct(constructor, model, config, left):
    if left:
        suggesting((*EVERYDAY, *words_in(*LOADERS)), binds, constructor, model, config, **left)


def is_passed_on(name):
    return name not in words_in(*LOADERS)


def ordinary(auto, options):
    """A model of which no file is known."""
    if not assuming(ORDINARY):
        return elsewhere(options)
    base = need("transformers.modeling_utils.PreTrainedModel")
    for name in options:
        if surely(name not in EVERYDAY and is_passed_on(name) and is_no_setting(name, auto)):
            construct(Model.__init__, None, None, {k: v for k, v in options.items() if k == name})
    if not surely(auto.__name__ in WRITERS):
        return unbuilt(some_subclass(base), lacks_anywhere)
    mixin = need(GENERATING)
    bases = (base,) if surely(mixin in base.__mro__) else (base, mixin)
    settings = beside("generation").settings_at(unknown(), options)
    return unbuilt(some_subclass(*bases), lacks_anywhere, generation_config=settings)


class Model:
    def __init__(self, config):
        pass


def is_no_setting(name, auto):
    """No built-in configuration has it. Only a language model's constructor takes nothing else."""
    homes = [home.rpartition(".")[2] for home in modules_naming("transformers", name)]
    kinds = (
        ("configuration_", "modeling_rope")
        if auto.__name__ in WRITERS
        else ("configuration_", "modeling_")
    )
    return not any(home.startswith(kinds) and home != "modeling_utils" for home in homes)


def check_dtype(name):
    """A string is looked up in torch, which has none of the short names."""
    if surely(isinstance(name, str) and not name.startswith(DTYPES)):
        raise AttributeError(f"module 'torch' has no attribute {name!r}")


def lacks(model, name):
    cls = type(model)
    return is_never_set(cls, name) and name not in words_in(
        f"{cls.__module__}:{cls.__name__}.__init__"
    )


def is_never_set(cls, name):
    return not any(assigns(where, name) for where in (cls, *FITTERS))


def lacks_anywhere(model, name):
    return is_never_set(type(model), name) and modules_naming("transformers.models", name) == []
