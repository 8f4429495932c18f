"""The comments and settings that silence findings.

It works on text that doesn't parse, and doesn't know how a finding came about.
"""
