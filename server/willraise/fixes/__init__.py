"""Edits to Python text and to commands, and the guesses behind them.

Nothing here checks an edit or writes a file.
"""
