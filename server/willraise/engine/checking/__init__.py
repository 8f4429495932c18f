"""Runs a file's units, and turns the raises that are certain into failures with a blame.

It knows nothing of the catalog, of wording or of fixes.
"""
