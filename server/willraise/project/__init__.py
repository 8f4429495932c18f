"""What to check: settings, and the files that they select.

It knows nothing of what is in a file, or of the environment's libraries.
"""
