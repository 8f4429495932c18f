"""Loads and matches catalog entries."""
