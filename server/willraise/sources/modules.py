"""Maps module names to files as the import system would, and files back to names."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from willraise.sources.disk.files import Files
from willraise.sources.environments.releases import FetchedReleases
from willraise.sources.environments.search_path import Ownership, SearchFolder, SearchPath

_COMPILED_FILE = re.compile(r"([^.]+)(?:\.[^.]+)?\.(?:so|pyd)")
_PROJECT_FILES = ("pyproject.toml", "setup.py")
_NOT_LIBRARIES = (Ownership.PROJECT, Ownership.STDLIB)

# The standard library puts these into `sys.modules` under a second name.
_ALIASES = {"os.path": "posixpath", "collections.abc": "_collections_abc"}


@dataclass(frozen=True, slots=True)
class ModuleFile:
    """Where a module is. `path` is None if it is compiled, built in or a namespace package."""

    name: str
    path: Path | None
    folders: tuple[Path, ...] = ()
    compiled: bool = False
    first_party: bool = False
    stdlib: bool = False

    def __hash__(self) -> int:
        return hash(self.name)


class Finder:
    """Finds modules on one search path. Its answers hold until a folder's listing changes."""

    def __init__(
        self,
        root: Path,
        search_path: SearchPath,
        fetched: FetchedReleases,
        files: Files,
        hidden: Collection[str] = (),
        has_other_python: bool = False,
    ) -> None:
        """`hidden` are top-level modules whose copies in the environment are not to be found.

        With `has_other_python`, the project's files get no source for the standard library.
        """
        self._has_other_python = has_other_python
        self._hidden = hidden
        self.search_path = search_path
        self._root = root
        self._fetched = fetched
        self._files = files
        self._contents: dict[Path, dict[str, list[str]]] = {}
        self._found: dict[tuple[str, Path | None], ModuleFile | None] = {}
        self._children: dict[tuple[ModuleFile, str], ModuleFile | None] = {}
        self._identities: dict[Path, ModuleFile] = {}
        self._origins = dict(search_path.shared)
        self._names_by_place = {place: name for name, (place, _) in search_path.placed.items()}
        self._bases: dict[Path, Path] = {}
        self._entries: dict[Path, tuple[SearchFolder, ...]] = {}

    def find(self, name: str, importer: ModuleFile | None) -> ModuleFile | None:
        """The module that `import name` gives in the importer."""
        return self._find(name, self._folder_of(importer))

    def identify(self, path: Path) -> ModuleFile:
        """The module that a file is."""
        if path not in self._identities:
            self._identities[path] = self._identify(path)
        return self._identities[path]

    def is_installed(self, folder: Path) -> bool:
        """Whether only an installer changes what is in a folder."""
        holder = self._library_holding(folder / "__init__.py")
        return holder is not None and holder.origin in (Ownership.INSTALLED, Ownership.STDLIB)

    def _identify(self, path: Path) -> ModuleFile:
        if placed := self._placed_holding(path):
            prefix, (base, origin) = placed
        else:
            prefix = ""
            holder = self._library_holding(path)
            base, origin = holder or (self._base_of(path.parent), Ownership.PROJECT)
        below = (path.parent / path.stem).relative_to(base).parts
        # A dot in a script's name does not put it into a package.
        parts = [*filter(None, [prefix]), *(part.replace(".", "_") for part in below)]
        if path.name == "__init__.py" and len(parts) > 1:
            return _module(".".join(parts[:-1]), path, (path.parent,), origin)
        return _module(".".join(parts), path, (), origin)

    def _placed_holding(self, path: Path) -> tuple[str, SearchFolder] | None:
        """The name and place of the editable module or package that a file belongs to."""
        if not self._names_by_place:
            return None
        for place in (path.parent / path.stem, *path.parents):
            if name := self._names_by_place.get(place):
                return name, self.search_path.placed[name]
        return None

    def _folder_of(self, importer: ModuleFile | None) -> Path | None:
        if importer is None or not importer.first_party:
            return None
        if importer.path is not None:
            return importer.path.parent
        return importer.folders[0] if importer.folders else self._root

    def _find(self, name: str, folder: Path | None) -> ModuleFile | None:
        key = name, folder
        if key in self._found:
            return self._found[key]
        parent_name, _, last = name.rpartition(".")
        if not last or name.count(".") > 100:
            return None
        if "." not in name:
            found = self._top_level(name, folder)
        elif parent := self._find(parent_name, folder):
            found = self._child(parent, last)
            if found is None and parent.stdlib and name in _ALIASES:
                found = self._find(_ALIASES[name], None)
        else:
            found = None
        self._found[key] = found
        return found

    def _top_level(self, name: str, folder: Path | None) -> ModuleFile | None:
        builtin = ModuleFile(name, None, compiled=True, stdlib=True)
        if name in sys.builtin_module_names:
            return builtin
        entries = self.search_path.shared if folder is None else self._entries_for(folder)
        if name in self._hidden:
            entries = tuple(each for each in entries if each.origin in _NOT_LIBRARIES)
        found = self._search(name, name, entries)
        if found and found.stdlib and folder is not None and self._has_other_python:
            return builtin
        if folder is not None and self._depends_on_the_start(name, found, folder):
            return ModuleFile(name, None, compiled=True)
        if _is_regular(found):
            return found
        if name not in self._hidden and (placed := self._placed(name)):
            return placed
        # Each build of Python chooses which modules it compiles into the interpreter.
        if name in sys.stdlib_module_names:
            return builtin
        fetched = [
            SearchFolder(site, Ownership.INSTALLED) for site in self._fetched.providing(name)
        ]
        found = self._search(name, name, dict.fromkeys([*entries, *fetched]))
        return found or self._above_placed(name)

    def _depends_on_the_start(self, name: str, found: ModuleFile | None, folder: Path) -> bool:
        """Whether what an import gives depends on the folder that the program is started from.

        One with no `__init__.py` may hold scripts, or be a namespace package.
        """
        folder = self._base_of(folder) if self._is_package(folder) else folder
        beside = self._search(name, name, [SearchFolder(folder, Ownership.PROJECT)])
        if not _is_regular(beside) or not folder.name.isidentifier():
            return False
        top = folder.parent if folder.name == "src" else folder
        is_root = any(self._files.kind(top / each) == "file" for each in _PROJECT_FILES)
        if is_root or any(entry.folder == folder for entry in self.search_path.of_project()):
            return False
        other = self._search(name, name, self.search_path.shared) if found == beside else found
        return _is_regular(other) or name in sys.stdlib_module_names

    def _child(self, parent: ModuleFile, last: str) -> ModuleFile | None:
        key = parent, last
        if key not in self._children:
            name = f"{parent.name}.{last}"
            entries = [
                SearchFolder(folder, self._origin_in(parent, folder)) for folder in parent.folders
            ]
            self._children[key] = (
                self._search(name, last, entries) or self._placed(name) or self._above_placed(name)
            )
        return self._children[key]

    def _origin_in(self, package: ModuleFile, folder: Path) -> Ownership:
        # The portions of a namespace package may have different owners.
        if len(package.folders) > 1:
            holder = self._library_holding(folder / "__init__.py")
            return holder.origin if holder else Ownership.PROJECT
        if package.first_party:
            return Ownership.PROJECT
        return Ownership.STDLIB if package.stdlib else Ownership.INSTALLED

    def _placed(self, name: str) -> ModuleFile | None:
        place = self.search_path.placed.get(name)
        if place is None:
            return None
        return self._search(
            name, place.folder.name, [SearchFolder(place.folder.parent, place.origin)]
        )

    def _above_placed(self, name: str) -> ModuleFile | None:
        """The namespace package that holds a module which an editable install placed."""
        for placed, (place, origin) in self.search_path.placed.items():
            if placed.startswith(name + "."):
                depth = min(placed.count(".") - name.count("."), len(place.parents))
                return _module(name, None, (place.parents[depth - 1],), origin)
        return None

    def _search(self, name: str, last: str, entries: Iterable[SearchFolder]) -> ModuleFile | None:
        portions: list[SearchFolder] = []
        for folder, origin in entries:
            file_names = self._contents_of(folder).get(last, ())
            if last in file_names and self._files.kind(folder / last) == "dir":
                package = folder / last
                if found := self._file(name, package, "__init__", (package,), origin):
                    return found
                portions.append(SearchFolder(package, origin))
            if file_names and (found := self._file(name, folder, last, (), origin)):
                return found
        if not portions:
            return None
        return _module(name, None, tuple(each.folder for each in portions), portions[0].origin)

    def _file(
        self, name: str, folder: Path, stem: str, folders: tuple[Path, ...], origin: Ownership
    ) -> ModuleFile | None:
        names = [each for each in self._contents_of(folder).get(stem, ()) if each != stem]
        # Source beside an extension is what the extension was compiled from, as with mypyc.
        if f"{stem}.py" in names and self._files.kind(folder / f"{stem}.py") == "file":
            return _module(name, folder / f"{stem}.py", folders, origin)
        if any(self._files.kind(folder / each) == "file" for each in names):
            return _module(name, None, folders, origin, compiled=True)
        return None

    def _contents_of(self, folder: Path) -> dict[str, list[str]]:
        """The names in a folder that could be modules, by the module's name."""
        contents = self._contents.get(folder)
        if contents is None:
            contents = self._contents[folder] = {}
            for name in self._files.list(folder) or ():
                stem, _, suffix = name.partition(".")
                if suffix in ("", "py", "pyc") or _COMPILED_FILE.fullmatch(name):
                    contents.setdefault(stem, []).append(name)
        return contents

    def _entries_for(self, folder: Path) -> tuple[SearchFolder, ...]:
        if folder not in self._entries:
            self._entries[folder] = self.search_path.of_project(self._base_of(folder))
        return self._entries[folder]

    def _library_holding(self, path: Path) -> SearchFolder | None:
        below = path
        for folder in path.parents:
            origin = self._origins.get(folder)
            if origin is Ownership.PROJECT:
                return None
            # The examples and tests in a checkout are scripts, not part of the library.
            if origin is Ownership.CHECKOUT and below != path and not self._is_package(below):
                return None
            if origin is not None:
                return SearchFolder(folder, origin)
            if self._fetched.is_site(folder):
                return SearchFolder(folder, Ownership.INSTALLED)
            below = folder
        return None

    def _base_of(self, folder: Path) -> Path:
        """The folder that holds the outermost package around a folder, else the folder itself."""
        if folder in self._bases:
            return self._bases[folder]
        base = folder
        stops = {entry.folder for entry in self.search_path.of_project()} - {self._root}
        for candidate in (folder, *folder.parents):
            if candidate in stops or not candidate.name.isidentifier():
                break
            if self._is_package(candidate):
                base = candidate.parent
            # Inside the project, a package may have folders with no `__init__.py`.
            elif self._root not in candidate.parents:
                break
        self._bases[folder] = base
        return base

    def _is_package(self, folder: Path) -> bool:
        return self._files.kind(folder / "__init__.py") == "file"


def _is_regular(module: ModuleFile | None) -> bool:
    return module is not None and (module.path is not None or module.compiled)


def _module(
    name: str,
    path: Path | None,
    folders: tuple[Path, ...],
    origin: Ownership,
    compiled: bool = False,
) -> ModuleFile:
    return ModuleFile(
        name, path, folders, compiled, origin is Ownership.PROJECT, origin is Ownership.STDLIB
    )
