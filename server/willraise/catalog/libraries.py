"""What the catalog knows of a library as a whole, from its library.toml."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from willraise.catalog.tables import Table, read_catalog_file


@dataclass(frozen=True, slots=True)
class Library:
    """A catalogued library."""

    name: str
    """The name that it is imported by."""
    distribution: str
    title: str
    releases: tuple[str, ...]
    """The supported releases, oldest first."""
    source_dependencies: tuple[str, ...]
    """The distributions whose source the analysis of this one reads."""
    folder: Path


def read_library(path: Path) -> Library:
    """Raises BadFileError, with the line at fault."""
    table = Table.parse(path, read_catalog_file(path))
    name = table.text("import-name")
    if not name.isidentifier():
        table.fail("import-name", "must be the name of a top-level package")
    library = Library(
        name=name,
        distribution=table.optional_text("distribution") or name,
        title=table.optional_text("title") or name,
        releases=table.texts("releases", r"\d+(\.\d+)*", "versions"),
        source_dependencies=table.texts("source-dependencies", r"[\w.-]+", "distribution names"),
        folder=path.parent,
    )
    table.finish()
    return library
