"""Which interpreter, search path and releases a project has.

It never starts an interpreter, and knows nothing of single modules.
"""
