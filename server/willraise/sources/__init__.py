"""Finds the environment, maps module names to files, and parses them.

It runs nothing, and knows nothing of values or findings.
"""

from willraise.sources.disk.files import Files
from willraise.sources.environments.interpreters import Environment
from willraise.sources.modules import ModuleFile
from willraise.sources.parsing.tolerant import Parsed
from willraise.sources.project import Sources

__all__ = ["Environment", "Files", "ModuleFile", "Parsed", "Sources"]
