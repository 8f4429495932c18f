"""The exact versions that a project's lock and requirements files ask for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from willraise.sources.disk.files import Files
from willraise.sources.environments.distributions import canonical_name, read_toml

_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_REQUIREMENTS_FILE = re.compile(r".*(?:requirements|constraints).*\.(?:txt|in|lock)")
_MAX_REQUIREMENTS_FILES = 200

# Lock files are written by programs and run to megabytes, so they are not parsed whole.
_LOCKED = re.compile(r'^\[\[packages?\]\]\s+name = "([^"]+)"\s+version = "([^"]+)"', re.M)
_PIN = re.compile(
    r"""\s*(?:-\s+)?["']?([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*\(?\s*===?\s*"""
    r"""(\d[\w.!+-]*+)(?!\*)"""
)
_INCLUDE = re.compile(r"\s*(?:-[rc]|--requirement|--constraint)[\s=]*([^\s#]+)")


def read_pins(root: Path, files: Files) -> dict[str, str]:
    """Versions by canonical name. Lock files win, then pyproject.toml, then requirements."""
    pins: dict[str, str] = {}
    for name, version in _locked(root, files):
        pins.setdefault(canonical_name(name), version)
    for requirement in (*_declared(root, files), *_required(root, files)):
        if match := _PIN.match(requirement):
            pins.setdefault(canonical_name(match[1]), match[2])
    return pins


def _locked(root: Path, files: Files) -> Iterator[tuple[str, str]]:
    for name in _LOCK_FILES:
        yield from _LOCKED.findall(files.read_text(root / name) or "")
    if text := files.read_text(root / "Pipfile.lock"):
        import json

        try:
            lock = json.loads(text)
        except (ValueError, RecursionError):
            return
        for section in ("default", "develop"):
            for name, entry in _table(lock, section).items():
                version = _table(entry).get("version")
                if isinstance(version, str) and version.startswith("=="):
                    yield name, version[2:]


def _declared(root: Path, files: Files) -> Iterator[str]:
    pyproject = read_toml(root / "pyproject.toml", files)
    groups = (
        _table(pyproject, "project").get("dependencies"),
        *_table(pyproject, "project", "optional-dependencies").values(),
        *_table(pyproject, "dependency-groups").values(),
    )
    for group in groups:
        if isinstance(group, list):
            yield from (requirement for requirement in group if isinstance(requirement, str))
    for name, wanted in _table(pyproject, "tool", "poetry", "dependencies").items():
        version = _table(wanted).get("version", wanted)
        if isinstance(version, str):
            yield f"{name}=={version.removeprefix('==')}"


def _required(root: Path, files: Files) -> Iterator[str]:
    names = files.list(root) or ()
    paths = [root / name for name in names if _REQUIREMENTS_FILE.fullmatch(name)]
    paths.sort(key=lambda path: path.name != "requirements.txt")
    folder = root / "requirements"
    paths += [folder / name for name in files.list(folder) or () if name.endswith((".txt", ".in"))]
    paths += [root / name for name in ("environment.yml", "environment.yaml") if name in names]
    # Included files join the list while it is read.
    for path in paths:
        for line in (files.read_text(path) or "").splitlines():
            include = _INCLUDE.match(line)
            if include is None:
                yield line
                continue
            included = Path(os.path.abspath(path.parent / include[1]))
            if included not in paths and len(paths) < _MAX_REQUIREMENTS_FILES:
                paths.append(included)


def _table(value: object, *keys: str) -> dict[str, object]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
