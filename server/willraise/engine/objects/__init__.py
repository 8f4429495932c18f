"""Python's data model: attributes, classes, operators, items and iteration.

It is in one cycle with `loading` and `interpreter`, and doesn't know what is reported.
"""
