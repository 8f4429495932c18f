"""The engine for one environment, with the catalog's hooks, kept in step with the files.

It makes no finding.
"""
