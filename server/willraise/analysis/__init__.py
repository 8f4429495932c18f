"""The one API under the command line and the server: a document in, findings out."""

from willraise.analysis.workspace import Workspace

__all__ = ["Workspace"]
