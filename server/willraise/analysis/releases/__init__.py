"""Serves the maintainer who adds a release: reads what it accepts, and tries the routes on it.

It runs no library, and nothing that checks a file imports it.
"""
