"""Applies fixes until none is left, and saves or shows the result.

It doesn't decide which fix is safe.
"""
