"""Follows a library into its workers: the machine, the model's constructor and the memory.

It must not know any library's names. Those are in the catalog's programs.
"""
