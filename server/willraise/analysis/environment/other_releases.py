"""Signs that a file is meant for another release than the one that was read.

They are looser than requirements, and so only keep a fix from being safe.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from willraise.base.documents import Document, Language, language_of
from willraise.sources import Sources
from willraise.sources.environments.wanted import fits
from willraise.sources.project_files import files_under

_VERSION = r"""["'=]*v?(?P<version>\d+\.\d+(?:\.\d+)?)"""
_SYSTEM_PREFIXES = ("/", "/usr", "/usr/local")


def may_run_another(
    document: Document,
    distribution: str,
    sources: Sources,
    *,
    version: str | None = None,
    names_its_own: bool = False,
) -> bool:
    """Where the code `names_its_own` release, only other files can change that."""
    version = version or sources.version(distribution) or sources.pinned(distribution)
    texts = _related_texts(document, sources)
    if not names_its_own:
        if sources.is_contested(distribution, document.path) or _has_own_python(document, sources):
            return True
        texts = iter((document.text, *texts))
    return version is not None and any(_rules_out(text, distribution, version) for text in texts)


def _has_own_python(document: Document, sources: Sources) -> bool:
    named = re.match(r"#! *(/\S*)/bin/python", document.text)
    prefixes = (*_SYSTEM_PREFIXES, str(sources.environment.prefix))
    return named is not None and os.path.realpath(named[1]) not in map(os.path.realpath, prefixes)


def _related_texts(document: Document, sources: Sources) -> Iterator[str]:
    """Those of the files that set up an image or an environment for this one."""
    own = document.path
    for path in files_under(sources.root, sources.files) or ():
        is_setup = language_of(path, "") in (Language.DOCKERFILE, Language.YAML)
        if path == own or not (is_setup or path.suffix in (".txt", ".toml")):
            continue
        if path.suffix == ".txt" and path.name not in document.text:
            continue
        text = sources.files.read_text(path) or ""
        is_named = own.name in text or path.name in document.text
        if is_named or path.name == "pixi.toml" or _are_merged(own, path):
            yield text


def _are_merged(first: Path, second: Path) -> bool:
    """Compose lays any of its files in a folder over the others."""
    return first.parent == second.parent and "compose" in first.name and "compose" in second.name


def _rules_out(text: str, distribution: str, version: str) -> bool:
    name = re.escape(distribution).replace(r"\-", "[-_]")
    between = r"""(?:\[[^\]]*\]|-\w+|\.git)?["']?\s*(?:newTag)?"""
    for found in re.finditer(rf"(?i)\b{name}{between}(?P<sign>[=:@]|~=|<=?) *{_VERSION}", text):
        sign = found["sign"] if found["sign"][0] in "~<" else "=="
        if not fits(version, sign + found["version"] + ".*" * (sign == "==")):
            return True
    return False
