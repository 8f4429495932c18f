"""The files that hold shell text or argument lists: Dockerfiles, YAML and Markdown.

What the shell does is left to `launch.shell`.
"""
