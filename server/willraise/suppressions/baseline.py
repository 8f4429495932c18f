"""The findings that a project has accepted for now, and the file that lists them."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from pathlib import Path

from willraise.base.documents import Document
from willraise.base.errors import WillraiseError
from willraise.base.findings import Finding
from willraise.base.text import Text

FORMAT = 1

Known = Counter[tuple[Path, str]]
"""How many findings each file has with each fingerprint."""


@dataclass(frozen=True, order=True, slots=True)
class _Entry:
    path: str
    """From the baseline's own folder, with forward slashes."""
    code: str
    """For the reader. A finding that gets a more exact code is still the same one."""
    fingerprint: str
    count: int


def with_fingerprints(document: Document, findings: Sequence[Finding]) -> list[Finding]:
    """Each goes by its kind, the text that it marks, and the text of its line without blanks.

    The message is left out, since libraries and willraise both reword theirs.
    """
    text = Text(document.path, document.text) if findings else Text(document.path, "")

    def fingerprint(finding: Finding) -> str:
        parts = (finding.kind.value, text.slice(finding.span), text.line(finding.span.line))
        bare = "\n".join("".join(part.split()).rstrip("\\,") for part in parts)
        return hashlib.sha256(bare.encode("utf-8", "replace")).hexdigest()[:16]

    return [replace(each, fingerprint=fingerprint(each)) for each in findings]


def new_ones(findings: Iterable[Finding], known: Known) -> list[Finding]:
    """Where a file has more of one fingerprint than are known, the last ones count as new."""
    seen: Known = Counter()
    new = []
    for finding in sorted(findings, key=lambda each: each.span):
        key = (finding.span.path, finding.fingerprint)
        seen[key] += 1
        if seen[key] > known[key]:
            new.append(finding)
    return new


@lru_cache(maxsize=4)
def known_in(path: Path, text: str) -> Known:
    """What a baseline's text lists. Raises WillraiseError."""
    known: Known = Counter()
    for entry in _entries(path, text):
        known[_file_of(path, entry), entry.fingerprint] += entry.count
    return known


def updated(
    path: Path, text: str | None, findings: Iterable[Finding], checked: Collection[Path]
) -> str:
    """A baseline's text after a check. The files that weren't checked keep their entries."""
    old = _entries(path, text) if text is not None else []
    files = ((entry, _file_of(path, entry)) for entry in old)
    entries = [entry for entry, file in files if file not in checked and os.path.lexists(file)]
    counts = Counter((_name_of(f.span.path, path), f.code, f.fingerprint) for f in findings)
    entries += (_Entry(*key, count) for key, count in counts.items())
    rows = (
        {"path": each.path, "code": each.code, "fingerprint": each.fingerprint, "count": each.count}
        for each in sorted(entries)
    )
    lines = ",".join(f"\n    {json.dumps(row)}" for row in rows)
    return f'{{\n  "format": {FORMAT},\n  "findings": [{lines}\n  ]\n}}\n'


def _entries(path: Path, text: str) -> list[_Entry]:
    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise WillraiseError(f"{path}: this willraise reads only baselines of format {FORMAT}")
        entries = [_Entry(**row) for row in data["findings"]]
        for each in entries:
            if [*map(type, astuple(each))] != [str, str, str, int]:
                raise TypeError
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        where = f"{path}:{error.lineno}" if isinstance(error, json.JSONDecodeError) else path
        raise WillraiseError(
            f"{where}: not a baseline; restore it, or delete it and pass --update-baseline"
        ) from error
    return entries


def _file_of(baseline: Path, entry: _Entry) -> Path:
    return Path(os.path.normpath(baseline.parent / entry.path))


def _name_of(file: Path, baseline: Path) -> str:
    is_near = file.anchor == baseline.anchor
    return Path(os.path.relpath(file, baseline.parent) if is_near else file).as_posix()
