"""Command-line parsers.

They are given words, and know nothing of shells or of where a command was written.
"""
