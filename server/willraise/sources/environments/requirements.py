"""What the lock, project and requirements files of a folder, or a script's metadata, ask for."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from willraise.base.documents import is_notebook
from willraise.base.errors import WillraiseError
from willraise.sources.disk.decoding import MAX_FILE_BYTES, decode
from willraise.sources.disk.files import Files
from willraise.sources.environments import demands
from willraise.sources.environments.distributions import (
    canonical_name,
    parse_toml,
    read_toml,
    table_at,
)
from willraise.sources.environments.locks import LOCK_FILES, Lock
from willraise.sources.environments.wanted import UNPUBLISHED, Demand, Wanted, combine
from willraise.sources.parsing.cpython import parse_strictly

_REQUIREMENTS_FILE = re.compile(r".*(?:requirements|constraints).*\.(?:txt|in|lock)")
_CONDA_FILES = ("environment.yml", "environment.yaml")
_MAX_REQUIREMENTS_FILES = 200
_MAX_DEMANDS = 50
_INCLUDE = re.compile(r"\s*(?:-[rc]|--requirement|--constraint)[\s=]*([^\s#]+)")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_NOTEBOOK_INSTALL = re.compile(rb"""(?:"|\\n) *[%!][\w {}./-]*?pip3? install((?:[^"\\]|\\")*)""")
_SCRIPT_BLOCK = re.compile(r"^# /// script\n((?:#(?: .*)?\n)+)# ///$", re.M)


class Requirements:
    """Answers for one distribution at a time. A lock file that names it has the last word."""

    def __init__(
        self, locks: Sequence[Lock], declared: Iterable[Demand], python: tuple[int, int]
    ) -> None:
        self._locks = locks
        self._python = python
        self._declared: dict[str, list[Demand]] = {}
        for demand in dict.fromkeys(declared):
            self._declared.setdefault(demand.name, []).append(demand)
        self._answers: dict[str, Wanted | None] = {}

    def names(self) -> list[str]:
        """The distributions of which something is said."""
        return sorted({*self._declared, *(name for lock in self._locks for name in lock.names())})

    def wanted(self, distribution: str) -> Wanted | None:
        """The releases that are left open; None if the distribution isn't named."""
        name = canonical_name(distribution)
        if name not in self._answers:
            locked = (lock.demands_on(name) for lock in self._locks)
            found = next(filter(None, locked), None) or self._declared.get(name, [])
            self._answers[name] = combine(found[:_MAX_DEMANDS], self._python)
        return self._answers[name]


def of_folder(folder: Path, root: Path, files: Files, python: tuple[int, int]) -> Requirements:
    """Reads the files in one folder of the project at `root`."""
    reader = _Reader(folder, root, files)
    return Requirements(reader.locks(), reader.declared(), python)


def of_script(path: Path, text: str, files: Files, python: tuple[int, int]) -> Requirements | None:
    """Reads a script's inline metadata (PEP 723), and the lock file that uv keeps beside it."""
    block = _SCRIPT_BLOCK.search("\n".join(line.rstrip() for line in text.splitlines()))
    if block is None:
        return _of_own_installs(path, text, files, python)
    metadata = parse_toml(re.sub(r"(?m)^# ?", "", block[1]).partition("\n///\n")[0])
    origin = f"the metadata of {path.name}"
    declared = [*_of_uv(metadata, origin), *_listed(metadata.get("dependencies"), origin)]
    if isinstance(pythons := metadata.get("requires-python"), str):
        declared += demands.of_line(f"python{pythons}", origin)
    lock = path.with_name(path.name + ".lock")
    return Requirements([Lock(lock, lock.name, files)], declared, python)


def _of_own_installs(
    path: Path, text: str, files: Files, python: tuple[int, int]
) -> Requirements | None:
    """The versions that a notebook installs as it is saved, or that a `#!` line has uv install."""
    words: list[str] = []
    if is_notebook(path):
        lines = _NOTEBOOK_INSTALL.findall(files.read_bytes(path, MAX_FILE_BYTES) or b"")
        words = b" ".join(lines).decode(errors="replace").split()
    elif text.startswith("#!"):
        words = re.findall(r"--with[ =](\S+)", text.partition("\n")[0])
    bounded = [word.strip("\\\"'") for word in words if re.search("[=<]", word) and word[0] != "-"]
    declared = [demand for word in bounded for demand in demands.of_line(word, path.name)]
    return Requirements([], declared, python) if declared else None


class _Reader:
    def __init__(self, folder: Path, root: Path, files: Files) -> None:
        self._folder = folder
        self._root = root
        self._files = files
        self._names = files.list(folder) or ()
        self._read: set[Path] = set()

    def locks(self) -> list[Lock]:
        return [Lock(path, self._origin(path), self._files) for path in self._present(*LOCK_FILES)]

    def declared(self) -> Iterator[Demand]:
        for name, read in (
            ("pyproject.toml", self._pyproject),
            ("requirements.txt", self._requirements),
            ("Pipfile", self._pipfile),
            ("setup.cfg", self._setup_cfg),
            ("setup.py", self._setup_py),
        ):
            for path in self._present(name):
                yield from read(path)
        others = self._present(*filter(_REQUIREMENTS_FILE.fullmatch, self._names))
        for folder in self._present("requirements"):
            names = self._files.list(folder) or ()
            others += [folder / name for name in names if name.endswith((".txt", ".in"))]
        for path in others:
            yield from _optional(self._requirements(path))
        for path in self._present(*_CONDA_FILES):
            yield from _optional(self._conda(path))

    def _pyproject(self, path: Path) -> Iterator[Demand]:
        document, origin = read_toml(path, self._files), self._origin(path)
        yield from _of_uv(document, origin)
        yield from _listed(table_at(document, "project").get("dependencies"), origin)
        poetry = table_at(document, "tool", "poetry")
        yield from _tabled(table_at(poetry, "dependencies"), origin)
        for keys in (
            ("project", "optional-dependencies"),
            ("dependency-groups",),
            ("tool", "pdm", "dev-dependencies"),
        ):
            for group in table_at(document, *keys).values():
                yield from _optional(_listed(group, origin))
        groups = (table_at(group, "dependencies") for group in table_at(poetry, "group").values())
        for table in (table_at(poetry, "dev-dependencies"), *groups):
            yield from _optional(_tabled(table, origin))

    def _pipfile(self, path: Path) -> Iterator[Demand]:
        document, origin = read_toml(path, self._files), self._origin(path)
        yield from _tabled(table_at(document, "packages"), origin)
        yield from _optional(_tabled(table_at(document, "dev-packages"), origin))

    def _setup_cfg(self, path: Path) -> Iterator[Demand]:
        import configparser

        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(self._files.read_text(path) or "")
        except configparser.Error:
            return
        yield from self._lines(parser.get("options", "install_requires", fallback=""), path)
        if parser.has_section("options.extras_require"):
            for lines in parser["options.extras_require"].values():
                yield from _optional(self._lines(lines, path))

    def _setup_py(self, path: Path) -> Iterator[Demand]:
        """Only strings are read: in the arguments, or in a variable that is passed whole."""
        tree = parse_strictly(self._files.read_text(path) or "")
        nodes = list(ast.walk(tree)) if tree else []
        assignments = (node for node in nodes if isinstance(node, ast.Assign))
        assigned = {ast.dump(each.targets[0]): each.value for each in assignments}
        for node in nodes:
            if isinstance(node, ast.keyword) and node.arg in ("install_requires", "extras_require"):
                variable = ast.dump(ast.Name(getattr(node.value, "id", ""), ast.Store()))
                lists = ast.walk(assigned.get(variable, node.value))
                items = (item for each in lists if isinstance(each, ast.List) for item in each.elts)
                texts = [item.value for item in items if isinstance(item, ast.Constant)]
                yield from _optional(_listed(texts, self._origin(path)))

    def _conda(self, path: Path) -> Iterator[Demand]:
        import yaml

        from willraise.sources.disk.yaml_loader import BoundedLoader

        data = self._files.read_bytes(path, MAX_FILE_BYTES) or b""
        try:
            text = decode(data, python=False, any_bytes=True).text.encode("utf-8", "replace")
            packages = table_at(yaml.load(text, BoundedLoader)).get("dependencies")
        except (WillraiseError, yaml.YAMLError, ValueError, RecursionError):
            return
        for package in packages if isinstance(packages, list) else ():
            if isinstance(package, str):
                yield from demands.of_conda(package, self._origin(path))
            elif isinstance(lines := table_at(package).get("pip"), list):
                yield from self._lines("\n".join(x for x in lines if isinstance(x, str)), path)

    def _requirements(self, path: Path) -> Iterator[Demand]:
        if path not in self._read and len(self._read) < _MAX_REQUIREMENTS_FILES:
            self._read.add(path)
            yield from self._lines(self._files.read_text(path) or "", path)

    def _lines(self, text: str, path: Path) -> Iterator[Demand]:
        origin = self._origin(path)
        lines = (_COMMENT.sub("", line) for line in text.splitlines())
        for line in "\n".join(lines).replace("\\\n", "").split("\n"):
            if include := _INCLUDE.match(line):
                yield from self._requirements(Path(os.path.abspath(path.parent / include[1])))
            else:
                yield from demands.of_line(line, origin)

    def _present(self, *names: str) -> list[Path]:
        return [self._folder / name for name in names if name in self._names]

    def _origin(self, path: Path) -> str:
        inside = path.is_relative_to(self._root)
        return path.relative_to(self._root).as_posix() if inside else path.name


def _of_uv(document: dict[str, object], origin: str) -> Iterator[Demand]:
    settings = table_at(document, "tool", "uv")
    sources = _tabled(table_at(settings, "sources"), origin)
    yield from (each for each in sources if each.choices == (UNPUBLISHED,))
    for key in ("override-dependencies", "constraint-dependencies"):
        yield from _listed(settings.get(key), origin)
    yield from _optional(_listed(settings.get("dev-dependencies"), origin))


def _listed(lines: object, origin: str) -> Iterator[Demand]:
    for line in lines if isinstance(lines, list) else ():
        yield from demands.of_line(line, origin) if isinstance(line, str) else ()


def _tabled(table: dict[str, object], origin: str) -> Iterator[Demand]:
    for name, value in table.items():
        yield from demands.of_table(name, value, origin)


def _optional(found: Iterable[Demand]) -> Iterator[Demand]:
    return (each._replace(optional=True) for each in found)
