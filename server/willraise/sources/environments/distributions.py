"""The versions of distributions, from their metadata or from a checkout's files."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from willraise.sources.disk.files import Files
from willraise.sources.environments.search_path import Ownership, SearchFolder

_METADATA_VERSION = re.compile(r"^Version:[ \t]*(\S+)", re.M)
_ASSIGNED_VERSION = re.compile(
    r"""^(?:version *= *)?__version__(?: *: *str)? *= *(?:version *= *)?["'](\d[^"'\n]*)["']""",
    re.M,
)


class Copy(NamedTuple):
    """Where a distribution is, and its version if that is known."""

    entry: SearchFolder
    version: str | None


def canonical_name(distribution: str) -> str:
    """The form in which package indexes compare names."""
    return re.sub(r"[-_.]+", "-", distribution).lower()


def locate(distribution: str, entries: Iterable[SearchFolder], files: Files) -> Copy | None:
    """The copy of a distribution that wins on a search path."""
    name = canonical_name(distribution)
    for entry in entries:
        if entry.origin is Ownership.STDLIB:
            continue
        if metadata := metadata_in(entry.folder, name, files):
            return Copy(entry, _recorded_version(metadata, files))
        package = entry.folder / name.replace("-", "_")
        if files.kind(package / "__init__.py") == "file":
            return Copy(entry, _checkout_version(package, name, files))
    return None


def metadata_in(folder: Path, distribution: str, files: Files) -> Path | None:
    """A distribution's `.dist-info` or `.egg-info` in a folder."""
    wanted = canonical_name(distribution)
    for name in files.list(folder) or ():
        if name.endswith((".dist-info", ".egg-info")) and name[:1].lower() == wanted[:1]:
            stem = name.rpartition(".")[0]
            if canonical_name(re.split(r"-(?=\d)", stem)[0]) == wanted:
                return folder / name
    return None


def packages_of(folder: Path, distribution: str, files: Files) -> list[str]:
    """The top-level packages that a distribution has installed in a folder."""
    metadata = metadata_in(folder, distribution, files)
    record = files.read_text(metadata / "RECORD") if metadata else None
    return sorted(set(re.findall(r"(?m)^(\w+)/.*\.py,", record or "")))


def modules_of(folder: Path, distribution: str, files: Files) -> tuple[str, ...]:
    """The top-level names under which a distribution in a folder may be imported."""
    metadata = metadata_in(folder, distribution, files)
    record = files.read_text(metadata / "RECORD") if metadata else None
    names = re.findall(r"(?m)^(\w+)(?:/.*)?\.py,", record or "")
    return tuple(sorted({*names, canonical_name(distribution).replace("-", "_")}))


def _recorded_version(metadata: Path, files: Files) -> str | None:
    for path in (metadata / "METADATA", metadata / "PKG-INFO", metadata):
        if files.kind(path) == "file":
            head = files.read_bytes(path, 8192, head=True) or b""
            if match := _METADATA_VERSION.search(head.decode("utf-8", "replace")):
                return match[1]
    in_name = re.search(r"-(\d[^-]*)", metadata.stem)
    return in_name[1] if in_name else None


def _checkout_version(package: Path, name: str, files: Files) -> str | None:
    for file_name in ("_version.py", "version.py", "__init__.py"):
        match = _ASSIGNED_VERSION.search(files.read_text(package / file_name) or "")
        # Zeros are what projects write when the build has not filled in the version.
        if match and not match[1].startswith("0.0.0"):
            return match[1]
    for folder in package.parents[:2]:
        project = read_toml(folder / "pyproject.toml", files).get("project")
        if isinstance(project, dict) and canonical_name(str(project.get("name"))) == name:
            version = project.get("version")
            return version if isinstance(version, str) else None
    return None


def read_toml(path: Path, files: Files) -> dict[str, object]:
    """A TOML file's table, which is empty if the file is missing or malformed."""
    return parse_toml(files.read_text(path) or "")


def parse_toml(text: str) -> dict[str, object]:
    """A text's table, which is empty if it is malformed."""
    if not text:
        return {}
    import tomllib

    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError):
        return {}


def table_at(value: object, *keys: str) -> dict[str, object]:
    """The table that some keys lead to, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
