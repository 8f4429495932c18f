"""How vLLM's server answers a request. willraise evaluates this file, and never runs it."""

# ruff: noqa: F821

import json
import os
from types import SimpleNamespace

OPENAI = "vllm.entrypoints.openai"
CLASSES = {
    "/v1/chat/completions": ("chat_completion", "ChatCompletionRequest"),
    "/v1/completions": ("completion", "CompletionRequest"),
}
TOKENIZER = "tokenizer_config.json"
TEMPLATE_FILES = (
    *("chat_template.jinja", "chat_template.json", "additional_chat_templates"),
    *("processor_config.json", "preprocessor_config.json"),
)
# With no files to read, these parts of a name are the signs of a model with its own chat format.
OWN_FORMATS = ("stral", "xtral", "gpt-oss", "gpt_oss")


def answer(server, path, body, content_type):
    if surely(server.middleware):
        return
    if surely(content_type != "application/json"):
        refuse(400, "Unsupported Media Type: Only 'application/json' is allowed", content_type)
    package, name = CLASSES[path]
    request = need(f"{OPENAI}.{package}.protocol.{name}", f"{OPENAI}.protocol.{name}")(**body)
    check_name(server, request.model)
    if package == "chat_completion" and not has_own_format(server):
        check_tools(server, request, body)
        check_template(server, request)
    if not surely(hasattr(request, "build_tok_params")):
        return
    if surely((server.max_model_len or 0) > 0):
        request.build_tok_params(SimpleNamespace(max_model_len=server.max_model_len))
    if surely(not request.use_beam_search):
        wanted = getattr(request, "max_completion_tokens", None)
        wanted = request.max_tokens if wanted is None else wanted
        request.to_sampling_params(unknown() if wanted is None else wanted, {})


def check_name(server, name):
    served = [*(server.served_model_name or [server.model]), *server.adapters]
    if surely(server.checks_names and name and name not in served):
        listed = ", ".join(served)
        refuse(404, f"The model `{name}` does not exist. The server has: {listed}", name, served)


def has_own_format(server):
    if not surely(server.tokenizer_mode in ("auto", "hf", "slow") and not server.tokenizer):
        return True
    if not surely(all(part not in server.model.lower() for part in OWN_FORMATS)):
        return True
    if on_disk(f"{server.model}/config.json"):
        is_mistral = on_disk(f"{server.model}/params.json") or on_disk(
            f"{server.model}/tekken.json"
        )
        return is_mistral or not surely(read(server, "config.json").get("model_type") != "gpt_oss")
    return not assuming("the model is an ordinary language model")


def check_tools(server, request, body):
    choice, blamed = request.tool_choice, body.get("tool_choice", body.get("tools"))
    if not surely(not server.enable_auto_tool_choice and choice not in (None, "none")):
        return
    if surely(choice == "auto"):
        flags = "--enable-auto-tool-choice and --tool-call-parser"
        refuse(400, f'"auto" tool choice requires {flags} to be set', blamed)
    if surely(choice == "required" and not server.tool_call_parser):
        refuse(400, 'tool_choice="required" requires --tool-call-parser to be set', blamed)


def check_template(server, request):
    """Only for a plain tokenizer whose files are all known, and with no built-in template."""
    if not surely(not (server.chat_template or server.revision or request.chat_template)):
        return
    if not (on_disk(f"{server.model}/config.json") and on_disk(f"{server.model}/{TOKENIZER}")):
        return
    if not surely(not any(os.path.exists(f"{server.model}/{name}") for name in TEMPLATE_FILES)):
        return
    config, tokenizer = read(server, "config.json"), read(server, TOKENIZER)
    if not surely("chat_template" not in tokenizer and "auto_map" not in tokenizer):
        return
    special = modules_naming("vllm.transformers_utils.chat_templates", config["model_type"])
    special += modules_naming("vllm.config", config["architectures"][0])
    if surely(not special):
        refuse(400, "You must provide a chat template if the tokenizer does not define one")


def read(server, name):
    with open(f"{server.model}/{name}") as file:
        return json.load(file)
