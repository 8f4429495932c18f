"""A partial evaluator of Python source. It does no I/O of its own."""
