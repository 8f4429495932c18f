"""Plain data and text, shared by every layer.

It knows nothing of settings, files on disk or evaluation.
"""
