"""`willraise server`."""

from __future__ import annotations

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options."""
    parser.add_argument(
        "--stdio", action="store_true", help="accepted because editors pass it; always the case"
    )
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    """Serves until the editor says to stop, or goes away."""
    from willraise.lsp import serve

    return serve()
