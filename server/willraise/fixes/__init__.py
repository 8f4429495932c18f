"""Edits to Python text, and the guesses behind them. Nothing here checks an edit."""
