"""Finds the commands that Python code starts, builds or shows, and edits their words.

It doesn't know what becomes of a command.
"""
