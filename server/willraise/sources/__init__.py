"""Finds the environment, maps module names to files, and parses them. Nothing is run."""

from willraise.sources.environment import Environment
from willraise.sources.files import Files
from willraise.sources.modules import ModuleFile
from willraise.sources.parsing import Parsed
from willraise.sources.project import Sources

__all__ = ["Environment", "Files", "ModuleFile", "Parsed", "Sources"]
