"""Makes a folder of the cache appear and go in one rename."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.sources.disk.cache import claim_cache, make_private_folder

_WORK_PREFIX = ".work-"
_ABANDONED_AFTER_SECONDS = 6 * 3600


@contextlib.contextmanager
def work_folder(store: Path) -> Iterator[Path]:
    """A hidden folder in a store, deleted afterwards or, after a kill, by a later run."""
    with writing(store):
        claim_cache()
        make_private_folder(store)
        for abandoned in store.glob(_WORK_PREFIX + "*"):
            with contextlib.suppress(OSError):
                if time.time() - os.path.getmtime(abandoned) > _ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(abandoned)
        work = Path(tempfile.mkdtemp(prefix=_WORK_PREFIX, dir=store))
        try:
            yield work
        finally:
            shutil.rmtree(work, ignore_errors=True)


@contextlib.contextmanager
def writing(store: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise WillraiseError(f"can't write to {store}: {cause}") from None


def move_into_place(staged: Path, folder: Path, discarded: Path, manifest: str) -> None:
    """A folder that has its `manifest` is complete."""
    make_private_folder(folder.parent)
    with contextlib.suppress(FileNotFoundError):
        folder.rename(discarded)
    try:
        staged.rename(folder)
    except OSError:
        # Another process may have put the same there in the meantime.
        if not (folder / manifest).is_file():
            raise
