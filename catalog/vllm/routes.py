"""Where vLLM's commands lead. willraise evaluates this file, and never runs it."""

from types import SimpleNamespace

from vllm.engine.arg_utils import AsyncEngineArgs
from vllm.entrypoints.cli import serve as serve_module
from vllm.usage.usage_lib import UsageContext
from vllm.utils.argparse_utils import FlexibleArgumentParser


def serve(argv):
    if "--omni" in argv:
        return
    parser = FlexibleArgumentParser(prog="vllm")
    command = serve_module.ServeSubcommand()
    command.subparser_init(parser.add_subparsers(dest="subparser"))
    args = parser.parse_args(["serve", *argv])
    command.validate(args)
    if getattr(args, "grpc", False):
        return
    headless = args.headless or args.api_server_count == 0
    serve_module.run_server = serve_module.run_multi_api_server = start_nothing
    serve_module.run_headless = serve_module.run_dp_supervisor = start_nothing
    serve_module.uvloop = SimpleNamespace(run=start_nothing)
    command.cmd(args)
    if headless:
        start_headless(args)
    elif not getattr(args, "data_parallel_multi_port_external_lb", False):
        start_server(args)


def api_server(argv):
    parser = serve_module.make_arg_parser(FlexibleArgumentParser(prog="api_server"))
    args = parser.parse_args(argv)
    serve_module.validate_parsed_serve_args(args)
    start_server(args)


def start_server(args):
    if not args.tool_parser_plugin and not getattr(args, "reasoning_parser_plugin", None):
        from vllm.entrypoints.openai.api_server import validate_api_server_args

        validate_api_server_args(args)
        find_reasoning_parser(args)
    engine_args = AsyncEngineArgs.from_cli_args(args)
    engine_args.create_engine_config(usage_context=UsageContext.OPENAI_API_SERVER)


def find_reasoning_parser(args):
    """The engine's configuration does this once it has a tokenizer, which is not followed."""
    from vllm.reasoning import ReasoningParserManager as Manager

    name = args.reasoning_parser
    if name and not args.skip_tokenizer_init and name not in Manager.list_registered():
        Manager.reasoning_parsers = Manager.lazy_parsers = {}
        Manager.get_reasoning_parser(name)


def start_headless(args):
    engine_args = AsyncEngineArgs.from_cli_args(args)
    engine_args.create_engine_config(usage_context=UsageContext.OPENAI_API_SERVER, headless=True)


def start_nothing(args):
    pass
