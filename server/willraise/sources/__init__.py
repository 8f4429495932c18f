"""Finds the environment, maps module names to files, and parses them. Nothing is run."""
