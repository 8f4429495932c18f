"""What code that isn't followed may have changed.

It reads functions and never runs them.
"""
