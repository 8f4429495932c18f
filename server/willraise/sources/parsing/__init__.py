"""Python text as trees: whole, outlined, broken or being edited.

It doesn't know where a module is found or what its statements do.
"""
