"""Flags calls and launch commands that will raise."""
