"""Library modules, evaluated a name at a time and shared by all runs.

It is in one cycle with `objects` and `interpreter`, and doesn't know what is reported.
"""
