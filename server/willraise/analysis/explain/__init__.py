"""Explains an error message or a log, from a library's source and the catalog.

It evaluates nothing.
"""
