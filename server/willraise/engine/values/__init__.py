"""Values, the heap that holds them, and the state of one run.

It runs no statement and calls no function. Later layers reach it through `hooks`.
"""
