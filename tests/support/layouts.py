"""Lays out projects and Python environments as files. None of the interpreters can run."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from willraise.sources import Sources

SITE = ".venv/lib/python3.12/site-packages"


def lay_out(root: Path, files: Mapping[str, str | bytes]) -> Path:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def project(root: Path, files: Mapping[str, str | bytes], **options: object) -> Sources:
    """A project with a `.venv`, whose packages are the files below `SITE`."""
    (root / SITE).mkdir(parents=True, exist_ok=True)
    lay_out(root, {".venv/pyvenv.cfg": "version = 3.12.1\n", **files})
    return Sources(root, **options)


def place_of(sources: Sources, name: str, importer: str | None = None) -> str | None:
    """The file that an import leads to, relative to the project where it is inside it."""
    module = sources.find(name, sources.identify(sources.root / importer) if importer else None)
    if module is None:
        return None
    if module.path is None:
        return "compiled" if module.compiled else "namespace"
    return module.path.as_posix().removeprefix(sources.root.as_posix() + "/")
