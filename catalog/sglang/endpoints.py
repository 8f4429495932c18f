"""How SGLang's server answers a request. willraise evaluates this file, and never runs it."""

# ruff: noqa: F821

OPENAI = "sglang.srt.entrypoints.openai"


def answer(server, path, body, content_type):
    if path == "/generate":
        generate(body)
        return
    if surely(content_type != "application/json"):
        refuse(400, "Unsupported Media Type: Only 'application/json' is allowed", content_type)
    if path == "/v1/completions":
        request = need(f"{OPENAI}.protocol.CompletionRequest")(**body)
        sample({name: getattr(request, name) for name in ("temperature", "top_p", "top_k")})
        return
    request = need(f"{OPENAI}.protocol.ChatCompletionRequest")(**body)
    limit, wanted = server.context_length, request.max_completion_tokens or request.max_tokens
    if surely(wanted and limit and wanted > limit and not server.allow_auto_truncate):
        message = (
            f"max_completion_tokens is too large: {wanted}. This model supports at most {limit}"
        )
        refuse(400, message, wanted)
    if surely(not request.messages):
        refuse(400, "Messages cannot be empty.", body.get("messages"))
    sample(request.to_sampling_params(stop=[], model_generation_config={}))


def generate(body):
    given = body.get("sampling_params")
    for each in given if surely(isinstance(given, list)) else [given]:
        if surely(isinstance(each, dict)):
            sample(each)


def sample(options):
    need("sglang.srt.sampling.sampling_params.SamplingParams")(**options).verify(unknown())
