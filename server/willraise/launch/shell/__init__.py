"""Follows a shell script far enough to know the commands that it starts.

It runs nothing, and doesn't know which kind of file the script is in.
"""
