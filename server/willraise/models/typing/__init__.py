"""Annotations, the forms of `typing`, and abstract base classes.

It doesn't know which classes make fields of their annotations.
"""
