"""The settings that `generate` starts from. willraise evaluates this file, and never runs it."""

# ruff: noqa: F821

import inspect

UNPACKED = "the unpacked arguments hold only inputs and the usual settings"
CONFIG = "transformers.generation.configuration_utils.GenerationConfig"
VALIDATOR = "transformers.generation.utils:GenerationMixin._validate_model_kwargs"
INPUTS = ("input_ids", "attention_mask")
USUAL = (
    *("do_sample", "num_beams", "num_return_sequences", "diversity_penalty", "max_length"),
    *("max_new_tokens", "temperature", "top_k", "top_p", "bos_token_id", "eos_token_id"),
    *("pad_token_id", "decoder_start_token_id"),
)
"""Those that a checkpoint may set, and on which the validity of another can depend."""


def settings_at(path, options):
    """Keywords of the loader and old keys of config.json can set them too."""
    saved = json_in(path, "generation_config.json")
    if surely(saved is None):
        saved = json_in(path, "config.json")
    config = need(CONFIG)() if surely(isinstance(saved, dict)) else usual_settings()
    for name, value in saved.items() if surely(isinstance(saved, dict)) else ():
        if hasattr(config, name):
            setattr(config, name, value if isinstance(value, int | float) else unknown())
    for name in options:
        if hasattr(config, name):
            setattr(config, name, unknown())
    return config


def usual_settings():
    config = need(CONFIG)()
    for name in USUAL:
        setattr(config, name, unknown())
    return config


def generate(model, *parts, **options):
    """Lets the source run, once it is known which keywords there are."""
    if not is_reached():
        return unknown()(parts, options)
    if surely("" not in options):
        if surely(hasattr(model.generation_config, "do_sample")):
            return NotImplemented
        return unknown()(parts, options)
    if not assuming(UNPACKED):
        return unknown()(parts, options)
    known = {name: value for name, value in options.items() if surely(name != "")}
    if surely(len(parts) < 2 and "generation_config" not in known):
        known["generation_config"] = usual_settings()
        return need("transformers.generation.utils.GenerationMixin").generate(
            model, *parts, **known
        )
    return unknown()(parts, options)


def check_keywords(model, model_kwargs):
    """What is no setting must be a parameter of the model."""
    unused = [
        name
        for name, value in model_kwargs.items()
        if surely(name not in INPUTS and value is not None and is_unused(model, name))
    ]
    if unused:
        suggesting((*vars(need(CONFIG)()), *INPUTS), refuse, unused)


def refuse(unused):
    raise ValueError(f"The following `model_kwargs` are not used by the model: {unused}")


def is_unused(model, name):
    cls = type(model)
    if not surely(cls.__module__.startswith("transformers.models.")):
        is_loaded = surely(getattr(model, "_is_unbuilt", False))
        return is_loaded and modules_naming("transformers", name.removeprefix("decoder_")) == []
    own = f"{cls.__module__}:{cls.__name__}"
    if name in inspect.signature(cls.prepare_inputs_for_generation).parameters:
        return False
    if name in words_in(f"{own}.forward") or name in words_in(VALIDATOR):
        return False
    # An encoder and a decoder have parameters of their own.
    if not surely(cls.__name__.endswith(("ForCausalLM", "LMHeadModel"))):
        return modules_naming("transformers", name.removeprefix("decoder_")) == []
    return "transformers.utils.generic" not in modules_naming("transformers.utils", name)


def decode(model, *parts, logits_processor=None, stopping_criteria=None, streamer=None, **options):
    unknown()(logits_processor, stopping_criteria, streamer)
    return inert()
