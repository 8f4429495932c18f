"""The command line: the only layer that prints."""

from willraise.cli.program import main

__all__ = ["main"]
