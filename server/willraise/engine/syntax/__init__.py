"""Facts that are read off a module's tree or text.

It knows nothing of values or runs.
"""
