"""Fixes, hovers, completion and guards for Python documents.

It asks by checking an edited text, and decides no finding.
"""
