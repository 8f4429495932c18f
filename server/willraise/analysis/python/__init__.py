"""Checks a Python document, and words its findings.

It knows nothing of fixes, hovers or launch commands.
"""
