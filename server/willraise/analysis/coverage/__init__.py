"""Says how much of each call and command was checked, and what stood in the way.

It reads what the checks have noted, and changes no finding.
"""
