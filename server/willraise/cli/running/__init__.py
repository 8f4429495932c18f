"""Gets the result for each of many files: from the cache, from workers, or in this process.

It doesn't know how results are shown.
"""
