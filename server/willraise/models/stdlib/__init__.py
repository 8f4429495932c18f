"""The parts of the standard library that are compiled, costly, or depend on the machine."""
