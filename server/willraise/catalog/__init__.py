"""Loads and matches catalog entries, routes, release facts and assumptions.

It is data, and knows nothing of the engine.
"""

from willraise.catalog.entries import Entry, Example, Site
from willraise.catalog.libraries import Library
from willraise.catalog.matching import Evidence
from willraise.catalog.remedies import Action, Remedy
from willraise.catalog.store import Catalog
from willraise.catalog.tables import Problem

__all__ = [
    "Action",
    "Catalog",
    "Entry",
    "Evidence",
    "Example",
    "Library",
    "Problem",
    "Remedy",
    "Site",
]
