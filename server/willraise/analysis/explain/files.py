"""Picks the files of a library that are worth parsing."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from willraise.analysis.explain.logs import LoggedFrame
from willraise.sources import Sources

_FILES_PARSED = 12
_PHRASES = 40
_FILE_LIMIT = 4 << 20


def package_of(frame: LoggedFrame) -> str | None:
    """The installed package that a frame is in."""
    match = re.search(r"(?:site|dist)-packages/(\w+)", frame.file)
    return match[1] if match else None


def local_file(sources: Sources, frame: LoggedFrame) -> Path | None:
    """This environment's copy of a frame's file."""
    parts = frame.file.removesuffix(".py").split("/")[-20:]
    for start in range(len(parts) - 1):
        if all(map(str.isidentifier, parts[start:])):
            module = sources.find(".".join(parts[start:]).removesuffix(".__init__"))
            if module and module.path:
                return module.path
    path = sources.root / frame.file
    return path if frame.file.endswith(".py") and os.path.isfile(path) else None


def files_with(sources: Sources, packages: Sequence[str], *texts: str) -> list[Path]:
    """The files that hold one of some texts."""
    wanted = [text.encode(errors="replace") for text in texts]
    return [path for path, data in _contents(sources, packages) if any(t in data for t in wanted)]


def likely_files(sources: Sources, packages: Sequence[str], message: str) -> list[Path]:
    """The files that hold the most of the message's rarer phrases."""
    words = message.split()
    pairs = [f"{first} {second}" for first, second in pairwise(words)]
    names = [word for word in words if "_" in word and word.isidentifier()]
    texts = list(dict.fromkeys([*names, *pairs] or words))[:_PHRASES]
    phrases = [text.encode(errors="replace") for text in texts]
    found = {
        path: [phrase for phrase in phrases if phrase in data]
        for path, data in _contents(sources, packages)
    }
    counts = Counter(phrase for each in found.values() for phrase in each)
    weights = {
        path: sum(math.log(1 + len(found) / counts[phrase]) for phrase in each)
        for path, each in found.items()
        if each
    }
    return sorted(weights, key=lambda path: -weights[path])[:_FILES_PARSED]


def _contents(sources: Sources, packages: Sequence[str]) -> Iterator[tuple[Path, bytes]]:
    folders = [f for name in packages if (found := sources.find(name)) for f in found.folders]
    for path in sorted(path for folder in folders for path in _python_files(folder)):
        try:
            yield path, path.read_bytes() if path.stat().st_size < _FILE_LIMIT else b""
        except OSError:
            continue


def _python_files(folder: Path) -> Iterator[Path]:
    for parent, children, names in os.walk(folder):
        children[:] = [name for name in children if name not in ("test", "tests", "__pycache__")]
        paths = (Path(parent, name) for name in names if name.endswith(".py"))
        yield from filter(Path.is_file, paths)
