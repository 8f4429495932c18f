"""Remembers how calls came out, so that they need not be evaluated again.

It must change no result, and doesn't know which raises are reported.
"""
