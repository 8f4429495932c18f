"""The language server. This is the only package that knows the protocol."""


def serve() -> int:
    """Serves one client on standard input and output, and gives the exit status."""
    from willraise.lsp.server import run

    return run()
