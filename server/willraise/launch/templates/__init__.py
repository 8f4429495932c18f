"""Renders Helm's Go templates, and remembers where each character of the result was written.

It doesn't know what the result means. Of Jinja it reads only where the conditions and loops are.
"""
