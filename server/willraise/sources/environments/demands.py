"""Reads one requirement, as pip, conda or Poetry spells it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from willraise.sources.environments.distributions import canonical_name
from willraise.sources.environments.wanted import UNPUBLISHED, Demand

_LONGEST_LINE = 4000
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*\])?\s*+(@.*|\(?[<>=!~][^/]*|)")
_EDITABLE = re.compile(r"(?:-e|--editable)[\s=]*")
_EGG = re.compile(r"[#&]egg=([A-Za-z0-9][\w.-]*)")
_ARCHIVE = re.compile(r"([\w.-]+?)-v?\d.*\.(?:whl|tar\.gz|zip)")
_CONDA = re.compile(r"(?:\S+::)?([\w.-]++)\s*(?:(=?)(\d[\w.*]*)([= ]\S+)?|([<>=!~].*))?")
_CLAUSE = re.compile(r"(\^|~=?|[<>!=]=*)?\s*v?(\d[\w.!+*-]*)")
_ADDRESS_KEYS = ("git", "url", "path", "file", "workspace")


def of_line(line: str, origin: str) -> Iterator[Demand]:
    """A line of a requirements file, or a string of a list of dependencies."""
    text, _, marker = line[:_LONGEST_LINE].partition(" --")[0].partition(";")
    editable = _EDITABLE.match(text.strip())
    text = text.strip()[editable.end() if editable else 0 :]
    match = None if _ARCHIVE.fullmatch(text) else _REQUIREMENT.fullmatch(text)
    if match and re.match(r"=\d", match[2]):
        # `conda list --export` writes these.
        yield from of_conda(text, origin)
    elif match:
        has_address = editable or match[2].startswith("@")
        specifier = UNPUBLISHED if has_address else re.sub(r"[\s()]", "", match[2])
        yield Demand(canonical_name(match[1]), (specifier,), origin, marker.strip())
    elif not text.startswith("-") and (name := _name_at(text)):
        yield Demand(canonical_name(name), (UNPUBLISHED,), origin, marker.strip())


def of_conda(line: str, origin: str) -> Iterator[Demand]:
    """A conda package, where `name=1.2` means any 1.2."""
    match = _CONDA.fullmatch(line[:_LONGEST_LINE].strip())
    if match is None:
        return
    name, equals, version, build, ranges = match.groups()
    if version and equals and not build:
        version = version.rstrip(".*") + ".*"
    yield Demand(canonical_name(name), _choices(version or ranges or ""), origin)


def of_table(name: str, value: object, origin: str) -> Iterator[Demand]:
    """An entry of a table of dependencies, as in Poetry, a Pipfile or uv's sources."""
    for each in value if isinstance(value, list) else [value]:
        table = each if isinstance(each, dict) else {"version": each}
        version = table.get("version")
        if any(table.get(key) for key in _ADDRESS_KEYS):
            choices: tuple[str, ...] = (UNPUBLISHED,)
        else:
            choices = _choices(version) if isinstance(version, str) else ("",)
        yield Demand(canonical_name(name), choices, origin, _marker_of(table))


def _name_at(address: str) -> str | None:
    """What a requirement with no name installs, going by its address."""
    path = re.sub(r"[#?].*|\[[^\]]*\]$", "", address).replace("\\", "/")
    if named := _EGG.search(address) or _ARCHIVE.fullmatch(path.rpartition("/")[2]):
        return named[1]
    if "://" in path and not path.startswith("file:"):
        repository = path.split("/", 3)[-1].partition("@")[0].partition("/archive/")[0]
        return repository.rstrip("/").rpartition("/")[2].removesuffix(".git")
    # A repository may keep its package in such a folder.
    folders = [part for part in path.split("/") if part.strip(".") not in ("", "python", "src")]
    return folders[-1] if folders else None


def _choices(constraint: str) -> tuple[str, ...]:
    alternatives = re.split(r"\|\|?", constraint[:_LONGEST_LINE])
    return tuple(",".join(_clause(*m) for m in _CLAUSE.findall(each)) for each in alternatives)


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return (operator if operator.strip("=") else "==") + version
    numbers = [int(part) for part in re.split(r"[^\d.]", version)[0].split(".") if part]
    first_not_zero = next((i for i, number in enumerate(numbers) if number), len(numbers) - 1)
    kept = first_not_zero if operator == "^" else min(1, len(numbers) - 1)
    return f">={version},<{'.'.join(map(str, (*numbers[:kept], numbers[kept] + 1)))}"


def _marker_of(table: dict[str, object]) -> str:
    parts = [table.get("markers") or table.get("marker")]
    if isinstance(platform := table.get("platform"), str):
        parts.append(f"sys_platform == {platform!r}")
    if isinstance(python := table.get("python"), str):
        parts.append(" or ".join(map(_python_marker, filter(None, _choices(python)))))
    return " and ".join(f"({part})" for part in parts if part and isinstance(part, str))


def _python_marker(specifier: str) -> str:
    return " and ".join(
        f"python_{'full_' if version.count('.') > 1 else ''}version {operator} {version!r}"
        for operator, version in _CLAUSE.findall(specifier)
    )
