"""Tells the user what each project's environment has, and offers to fetch what it lacks.

It knows the results of checks, and not how they are made or shown.
"""
