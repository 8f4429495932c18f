"""Where SGLang's commands lead. willraise evaluates this file, and never runs it."""

# ruff: noqa: F821, SIM905

import argparse
import json
import os

from sglang.srt.server_args import prepare_server_args

# SGLang asks the model hub what kind a model is. With no files to read, these parts of a name and
# these flags are the signs of a diffusion model.
DIFFUSION_NAMES = (
    "-h3 -i2v -image -s2v -t2v -video anima cosmos diffus fastvideo flux helios hidream hunyuan3d "
    "hunyuanimage hunyuanvideo ideogram joyai kandinsky krea lingbot longlive ltx magi- motubrain "
    "pi0 praxis sana sensenova ti2v vidu wan2"
).split()
DIFFUSION_FLAGS = (
    "--backend --cfg-parallel --component- --dit- --enable-cfg --layerwise- --model-id "
    "--model-subfolder --model-variant --num-gpus --output-path --performance-mode --pin-cpu "
    "--pipeline-c --ring- --sp-degree --text-encoder --transformer- --ulysses --use-fsdp --vae-"
).split()
DIFFUSION_CLI = "sglang.multimodal_gen.runtime.entrypoints.cli"
GET_MODEL_PATH = "sglang.cli.utils.get_model_path"
PIPELINE_OPTIONS = ("model_path", "model_variant", "model_subfolder", "backend")


def launch_server(argv):
    server_args = prepare_server_args(argv)
    serving(
        context_length=server_args.context_length,
        allow_auto_truncate=getattr(server_args, "allow_auto_truncate", True),
    )
    if on_disk(f"{server_args.model_path}/config.json") and hasattr(server_args, "model_impl"):
        beside("classes").check_architecture(server_args)
    if hasattr(server_args, "resolve_once"):
        server_args.resolve_once()
    for other_server in ("encoder_only", "grpc_mode", "smg_grpc_mode"):
        if getattr(server_args, other_server, False):
            return
    server_args.check_server_args()
    start_workers(server_args)


def serve(argv):
    if "--dry-run" in argv:
        return
    serve_module, model_type = need("sglang.cli.serve"), "auto"
    if hasattr(serve_module, "_extract_model_type_override"):
        model_type, argv = serve_module._extract_model_type_override(argv)
    if hasattr(serve_module, "_normalize_positional_model_path"):
        argv, _ = serve_module._normalize_positional_model_path(argv)
    if model_type not in ("auto", "llm", "diffusion"):
        return
    model_path = need(GET_MODEL_PATH)(argv)
    if model_type == "llm" or (model_type == "auto" and not is_diffusion(model_path, argv)):
        launch_server(argv)
        return
    start_diffusion(need(f"{DIFFUSION_CLI}.serve.add_multimodal_gen_serve_args"), argv)


def generate(argv):
    need(GET_MODEL_PATH)(argv)
    start_diffusion(need(f"{DIFFUSION_CLI}.generate.add_multimodal_gen_generate_args"), argv)


def from_pretrained(cls, local_mode=True, **options):
    if options.get("server_args") is None and local_mode:
        load_pipeline(options)


def is_diffusion(model_path, argv):
    if any(part in model_path.lower() for part in DIFFUSION_NAMES):
        return True
    if any(word.startswith(tuple(DIFFUSION_FLAGS)) for word in argv):
        return True
    index = os.path.join(model_path, "model_index.json")
    return surely(os.path.exists(index), "the model is an ordinary language model")


def start_diffusion(add_arguments, argv):
    parser = argparse.ArgumentParser(prog="sglang")
    add_arguments(parser)
    args, _ = parser.parse_known_args(argv)
    if not args.config and not any(word.startswith("--pipeline") for word in argv):
        load_pipeline({name: getattr(args, name, None) for name in PIPELINE_OPTIONS})


def load_pipeline(options):
    """What a worker does first, for the one pipeline that picks its weights by variant."""
    path = options.get("model_path")
    backend = options.get("backend")
    if options.get("model_variant") is None:
        return
    if (
        path is None
        or options.get("pipeline_class_name")
        or backend not in (None, "auto", "sglang")
    ):
        return
    if any(part in path.lower() for part in ("-4bit", "-awq", "-gptq")):
        return
    if path.lower().rstrip("/").rpartition("/")[2] != "minimax-h3":
        with open(os.path.join(path, "model_index.json")) as file:
            if not surely(json.load(file).get("_class_name") == "MiniMaxH3Pipeline"):
                return
    cls = need("sglang.multimodal_gen.runtime.pipelines.minimax_h3_pipeline.MiniMaxH3Pipeline")
    pipeline = object.__new__(cls)
    pipeline.model_path = path
    pipeline.server_args = Options(options)
    pipeline._load_config()


class Options:
    """The diffusion server's arguments, of which only these decide which folder is read."""

    def __init__(self, options):
        self.model_variant = options.get("model_variant")
        self.model_subfolder = options.get("model_subfolder")
        self.revision = options.get("revision")
        # Whether merged weights are given can depend on flags that no parser declares.
        self.component_weights_paths = {"transformer": "given"}
