"""Brings one release from an index into a folder."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

import httpx2
from packaging.requirements import Requirement

from willraise.base.errors import WillraiseError
from willraise.sources.fetch.download import (
    RangedFile,
    RangesRefusedError,
    Report,
    download_whole,
    open_wheel,
)
from willraise.sources.fetch.index_settings import read_index_settings
from willraise.sources.fetch.package_index import Wheel, connect, find_wheel, without_passwords
from willraise.sources.fetch.unpacking import extent_of, members_to_keep, unpack


class Fetcher:
    """A connection to the user's package indexes."""

    def __init__(self, prefix: Path | None) -> None:
        self._settings = read_index_settings(prefix)
        self._client = connect(self._settings)

    def close(self) -> None:
        """Closes the connections."""
        self._client.close()

    def find(self, requirement: Requirement) -> Wheel:
        """The wheel to fetch for a requirement."""
        return find_wheel(self._client, self._settings, requirement)

    def fetch(
        self, wheel: Wheel, site: Path, report: Report, poll: Callable[[], None]
    ) -> tuple[int, int]:
        """Writes a wheel's Python files into a new folder, and gives their count and size."""
        scratch = site.with_name("download.whl")
        try:
            try:
                return _extract(open_wheel(self._client, wheel.link, scratch, report), site, poll)
            except RangesRefusedError:
                whole = download_whole(self._client, wheel.link, scratch, report)
                return _extract(whole, site, poll)
        except (WillraiseError, httpx2.HTTPError, httpx2.InvalidURL) as error:
            cause = without_passwords(str(error)) or type(error).__name__
        except (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
            cause = f"it is not a valid wheel ({error})"
        finally:
            scratch.unlink(missing_ok=True)
        raise WillraiseError(f"can't fetch {wheel.link.filename}: {cause}")


def _extract(file: IO[bytes] | RangedFile, site: Path, poll: Callable[[], None]) -> tuple[int, int]:
    with file, ZipFile(file) as archive:
        members = members_to_keep(archive)
        if isinstance(file, RangedFile):
            file.prefetch(extent_of(member.entry) for member in members if member.entry)
        return unpack(archive, members, site, poll)
