"""A partial evaluator of Python source.

It does no I/O of its own, names no library, and imports no model.
"""
