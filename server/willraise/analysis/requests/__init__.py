"""Checks the HTTP requests in a document against the server that the project starts for them.

It must not know any server's paths or classes. Those are in the catalog's programs.
"""
