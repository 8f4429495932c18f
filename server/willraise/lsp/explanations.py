"""The page that a code links to. An entry's own file starts with a screenful of TOML."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from pathlib import Path

from willraise.catalog.reading import read_entry
from willraise.catalog.tables import BadFileError
from willraise.lsp.buffers import stamp
from willraise.lsp.uris import path_of
from willraise.sources.disk.cache import cache_folder, write_atomically

_SUFFIX = ".willraise.md"
"""The VS Code extension has files that end so shown as rendered Markdown."""


def address_of(url: str) -> str:
    """A copy in the cache of just the explanation in a catalog's page, or else that page."""
    source = path_of(url)
    if source is None:
        return url
    try:
        name, text = _page(source, stamp(source))
        copy = cache_folder() / "explanations" / hashlib.sha256(text).hexdigest()[:12] / name
        if not copy.is_file():
            write_atomically(copy, text)
    except OSError:
        return url
    return copy.as_uri()


@lru_cache(maxsize=256)
def _page(source: Path, stamp: object) -> tuple[str, bytes]:
    try:
        entry = read_entry(source)
    except BadFileError:
        # The page of a kind of mistake is no entry, and is all explanation.
        return source.stem + _SUFFIX, source.read_bytes()
    text = f"# {entry.code}\n\n{entry.title}.\n\n{entry.body.strip()}\n"
    if entry.references:
        text += "\n## References\n\n" + "".join(f"- <{each}>\n" for each in entry.references)
    return entry.code + _SUFFIX, text.encode()
