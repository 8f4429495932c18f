"""How the Hugging Face libraries read a checkpoint's files.

Weights are never read, and nothing is downloaded.
"""
