"""The standard library's view of the disk, the environment and the process.

It never writes to the disk, and takes nothing for granted of the machine that willraise is on.
"""
