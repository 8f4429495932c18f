"""Verdicts from the catalog alone, on libraries whose source is not there.

It doesn't know which document a call or command is in.
"""
