"""Remembers how a file's units came out, so that a keystroke runs few of them.

It must change no finding, and knows nothing of the catalog.
"""
