"""Statements, expressions and calls.

It is in one cycle with `loading` and `objects`, and knows `reuse` and `checking` only as hooks.
"""
