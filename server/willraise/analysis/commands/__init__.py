"""Checks launch commands, and gives their fixes, hovers and completions.

It takes commands from `launch`, and knows no file's syntax.
"""
