"""Finds launch commands, with the place at which each character was written.

It doesn't know what a program does with its arguments.
"""
