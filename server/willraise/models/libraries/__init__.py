"""The compiled or generated parts of installed libraries.

Whatever can be read from a library's source, or said in the catalog, is not here.
"""
