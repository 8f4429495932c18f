"""Edits that keep the user's formatting."""
