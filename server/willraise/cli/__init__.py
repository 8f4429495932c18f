"""The command line.

This is the only package that prints. It knows nothing of the engine.
"""

from willraise.cli.program import main

__all__ = ["main"]
