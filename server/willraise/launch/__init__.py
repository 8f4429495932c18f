"""Finds launch commands in shell text, container files, Markdown and argv lists."""
