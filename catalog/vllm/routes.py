"""Where vLLM's commands lead. willraise evaluates this file, and never runs it."""

# ruff: noqa: F821

import os
from types import SimpleNamespace

CLI = "vllm.entrypoints.cli"
PARSER_CLASS = (
    "vllm.utils.argparse_utils.FlexibleArgumentParser",
    "vllm.utils.FlexibleArgumentParser",
)
REQUEST_SETTINGS = (
    *("served_model_name", "enable_auto_tool_choice", "tool_call_parser", "chat_template"),
    *("tokenizer", "tokenizer_mode", "max_model_len", "revision", "middleware"),
)
NAME_VARIABLES = ("VLLM_SKIP_MODEL_NAME_VALIDATION", "VLLM_ALLOW_RUNTIME_LORA_UPDATING")


def serve(argv):
    if "--omni" in argv:
        return
    module = need(f"{CLI}.serve")
    command = need(f"{CLI}.serve.ServeSubcommand")()
    args = parse_subcommand(command, ["serve", *argv])
    command.validate(args)
    if getattr(args, "grpc", False):
        return
    headless = getattr(args, "headless", False) or getattr(args, "api_server_count", 1) == 0
    module.run_server = module.run_multi_api_server = start_nothing
    module.run_headless = module.run_dp_supervisor = start_nothing
    module.uvloop = SimpleNamespace(run=start_nothing)
    command.cmd(args)
    if headless:
        start_headless(args)
    elif not getattr(args, "data_parallel_multi_port_external_lb", False):
        start_server(args)


def api_server(argv):
    need("vllm.entrypoints.openai.api_server")
    args = need(f"{CLI}.serve.make_arg_parser")(new_parser("api_server")).parse_args(argv)
    need(f"{CLI}.serve.validate_parsed_serve_args")(args)
    start_server(args)


def run_batch(argv):
    parse_subcommand(need(f"{CLI}.run_batch.RunBatchSubcommand")(), ["run-batch", *argv])


def chat(argv):
    parse_subcommand(need(f"{CLI}.openai.ChatCommand")(), ["chat", *argv])


def complete(argv):
    parse_subcommand(need(f"{CLI}.openai.CompleteCommand")(), ["complete", *argv])


def launch_render(argv):
    parse_part("launch.RenderSubcommand", argv)


def bench_serve(argv):
    # This variable hands the command to a compiled program, which has flags of its own.
    if not surely(os.environ.get("VLLM_USE_RUST_BENCH", "0") != "0"):
        parse_part("benchmark.serve.BenchmarkServingSubcommand", argv)


def bench_latency(argv):
    parse_part("benchmark.latency.BenchmarkLatencySubcommand", argv)


def bench_throughput(argv):
    parse_part("benchmark.throughput.BenchmarkThroughputSubcommand", argv)


def bench_startup(argv):
    parse_part("benchmark.startup.BenchmarkStartupSubcommand", argv)


def bench_mm_processor(argv):
    parse_part("benchmark.mm_processor.BenchmarkMMProcessorSubcommand", argv)


def bench_sweep(argv):
    parse_part("benchmark.sweep.BenchmarkSweepSubcommand", argv)


def new_parser(name):
    return need(*PARSER_CLASS)(prog=name)


def parse_subcommand(command, words):
    parser = new_parser("vllm")
    command.subparser_init(parser.add_subparsers(dest="subparser"))
    return parser.parse_args(words)


def parse_part(name, argv):
    parser = new_parser("vllm")
    need(f"{CLI}.{name}")().add_cli_args(parser)
    parser.parse_args(argv)


def start_server(args):
    adapters = [each.name for each in getattr(args, "lora_modules", None) or ()]
    serving(
        model=getattr(args, "model_tag", None) or args.model,
        adapters=adapters,
        checks_names=not any(name in os.environ for name in NAME_VARIABLES),
        **{name: getattr(args, name, None) for name in REQUEST_SETTINGS},
    )
    if not args.tool_parser_plugin and not getattr(args, "reasoning_parser_plugin", None):
        validate = maybe(
            "vllm.entrypoints.common.cli_args.validate_api_server_args",
            "vllm.entrypoints.launchers.launcher.validate_api_server_args",
            "vllm.entrypoints.openai.api_server.validate_api_server_args",
        )
        if validate is not None:
            validate(args)
        find_reasoning_parser(args)
    configure(args)


def find_reasoning_parser(args):
    """The engine's configuration does this once it has a tokenizer, which is not followed."""
    manager = maybe("vllm.reasoning.ReasoningParserManager")
    if maybe("vllm.reasoning._REASONING_PARSERS_TO_REGISTER") is None:
        return
    name = args.reasoning_parser
    if name and not args.skip_tokenizer_init and name not in manager.list_registered():
        manager.reasoning_parsers = manager.lazy_parsers = {}
        manager.get_reasoning_parser(name)


def start_headless(args):
    # The keyword came some releases after the flag.
    has_keyword = hasattr(args, "data_parallel_hybrid_lb")
    configure(args, **({"headless": True} if has_keyword else {}))


def configure(args, **options):
    context = need("vllm.usage.usage_lib.UsageContext").OPENAI_API_SERVER
    engine_args = need("vllm.engine.arg_utils.AsyncEngineArgs").from_cli_args(args)
    config = engine_args.create_engine_config(usage_context=context, **options)
    start_workers(config, getattr(args, "lora_modules", None))


def start_nothing(args):
    pass
