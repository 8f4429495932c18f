"""What the user can configure."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """The settings of one project, with paths made absolute."""

    python: str | None = None
    extra_search_paths: tuple[Path, ...] = ()
    catalog_paths: tuple[Path, ...] = ()
    ignore: tuple[str, ...] = ()
    infer_receivers: bool = True
    cache: bool = True
