"""The way to the disk: bytes as text, unsaved buffers, and the cache.

It doesn't know what a file means.
"""
