"""The language server.

This is the only package that knows the protocol. It knows nothing of the engine.
"""


def serve() -> int:
    """Serves one client on standard input and output, and gives the exit status."""
    from willraise.lsp.server import run

    return run()
