"""Fetches libraries' Python files, and models' small files, into the cache.

This is the only code that uses the network. It knows nothing of checking.
"""

from willraise.sources.fetch.store import (
    FetchResult,
    Progress,
    add_sources,
    list_sources,
    remove_sources,
)

__all__ = ["FetchResult", "Progress", "add_sources", "list_sources", "remove_sources"]
