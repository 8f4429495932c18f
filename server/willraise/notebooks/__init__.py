"""A notebook's cells as documents, and findings as places in cells.

It checks nothing itself.
"""
