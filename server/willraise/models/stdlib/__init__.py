"""The parts of the standard library that are compiled, costly, or depend on the machine.

They know of no installed library, beyond stand-ins for the same interface.
"""
