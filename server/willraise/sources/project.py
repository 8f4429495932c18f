"""Everything that one project's code can import."""

from __future__ import annotations

import contextlib
import copy
import os
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.sources import text_index
from willraise.sources.disk.files import Files
from willraise.sources.environments.distributions import canonical_name, locate, packages_of
from willraise.sources.environments.interpreters import discover
from willraise.sources.environments.pins import read_pins
from willraise.sources.environments.releases import FetchedReleases
from willraise.sources.environments.search_path import SearchPath
from willraise.sources.modules import Finder, ModuleFile
from willraise.sources.parsing.outline import parse_outline
from willraise.sources.parsing.tolerant import Parsed, parse_tolerantly
from willraise.sources.parsing.trees import Trees
from willraise.sources.text_index import Scanning, TextIndex

# A check that has read this many of a package's modules will probably search the package too.
_MODULES_BEFORE_SCANNING = 6


class Sources:
    """Finds, parses and indexes modules. Answers are cached until `refresh` sees a change."""

    def __init__(
        self,
        root: Path,
        python: str | None = None,
        extra_search_paths: Iterable[Path] = (),
        cache: bool = True,
    ) -> None:
        self.root = root
        self.files = Files()
        self.environment = discover(root, python, self.files)
        self.scanner: Scanning | None = None
        self._modules_read: Counter[str] = Counter()
        self._python = python
        self._extra = tuple(Path(os.path.abspath(path)) for path in extra_search_paths)
        self._cache = cache
        self._release_sites: tuple[Path, ...] = ()
        self._trees = Trees(self.files, parse_tolerantly)
        self._outlines = Trees(self.files, parse_outline)
        self._indexes: dict[Path, TextIndex] = {}
        self._views: dict[Path, Sources] = {}
        self._pins: dict[str, str] | None = None
        self._forget_lookups()

    def find(self, name: str, importer: ModuleFile | None = None) -> ModuleFile | None:
        """The module of an absolute dotted name.

        A first-party importer also sees its own folder or package root, the project root and
        `src/`. Fetched releases supply what the environment lacks.
        """
        return self._current_finder().find(name, importer)

    def identify(self, path: Path) -> ModuleFile:
        """The module that a file is, which decides where its imports lead."""
        return self._current_finder().identify(path)

    def parse(self, path: Path) -> Parsed | None:
        """A file's unsaved text or else its saved one, parsed. None if it can't be read."""
        return self._trees.of_file(path)

    def parse_text(self, path: Path, text: str) -> Parsed:
        """A text parsed as the file at a path. The same text gives the same object."""
        return self._trees.of_text(path, text)

    def parse_outline(self, path: Path) -> Parsed | None:
        """Like `parse`, but a saved file's function bodies wait for `outline.body_of`."""
        if path in self.files.buffers:
            return self.parse(path)
        if self.scanner is not None:
            self._scan_ahead(self.identify(path), self.scanner)
        return self._outlines.of_file(path)

    def version(self, distribution: str) -> str | None:
        """The version of the copy that imports lead to: installed, in a checkout or fetched."""
        entries = self._current_finder().search_path.of_project()
        if distribution not in self._versions:
            present, version = locate(distribution, entries, self.files)
            if not present and (release := self._fetched.chosen(distribution)):
                version = release.version
            self._versions[distribution] = version
        return self._versions[distribution]

    def is_fetched(self, distribution: str) -> bool:
        """Whether imports lead to a fetched release, and not to one that is installed."""
        entries = self._current_finder().search_path.of_project()
        present, _ = locate(distribution, entries, self.files)
        return not present and self._fetched.chosen(distribution) is not None

    def pinned(self, distribution: str) -> str | None:
        """The exact version that the project's lock or requirements files ask for."""
        if self._pins is None:
            self._pins = read_pins(self.root, self.files)
        return self._pins.get(canonical_name(distribution))

    def with_release(self, distribution: str, version: str) -> Sources | None:
        """A view in which a fetched release and its dependencies come first, if it is there.

        The view shares this object's files and trees, and is refreshed with it.
        """
        release = self._fetched.exactly(distribution, version)
        if release is None:
            return None
        if release.folder not in self._views:
            needed = (self._fetched.exactly(*each) for each in release.dependencies.items())
            view = self._views[release.folder] = copy.copy(self)
            view._release_sites = (release.site, *(each.site for each in needed if each))
            view._views = {}
            view._forget_lookups()
        return self._views[release.folder]

    def definitions(
        self, module: ModuleFile, name: str, most: int | None = None
    ) -> tuple[ModuleFile, ...]:
        """The files of a module's top-level package that hold `def name`, tests left out."""
        return self._search_package(module, name, TextIndex.definitions, text_index.defines, most)

    def has_subclass(self, module: ModuleFile, name: str) -> bool:
        """Whether a module's top-level package names a class as a base, tests left out."""
        return bool(self.definitions(module, text_index.BASE + name, most=1))

    def shipped_with(self, module: ModuleFile) -> tuple[ModuleFile, ...]:
        """The other top-level packages of the distribution that is named after a module's."""
        top_name = module.name.partition(".")[0]
        folders = self._package_folders(module, top_name)
        names = packages_of(folders[0].parent, top_name, self.files) if folders else ()
        return tuple(filter(None, (self.find(name) for name in names if name != top_name)))

    def mentions(self, module: ModuleFile, word: str) -> tuple[ModuleFile, ...]:
        """The files of a module's top-level package that hold an identifier, tests left out."""
        return self._search_package(module, word, TextIndex.mentions, text_index.mentions)

    def refresh(self) -> set[Path]:
        """Drops what has changed on disk since it was read, and returns those paths."""
        changed = self.files.changed()
        for index in self._indexes.values():
            changed |= index.changed()
            index.rest()
        if not changed:
            return changed
        self._trees.forget(changed)
        self._outlines.forget(changed)
        for folder in tuple(self._indexes):
            if any(_concerns_package(path, folder) for path in changed):
                del self._indexes[folder]
        # An environment that was deleted keeps its place, with nothing in it.
        with contextlib.suppress(WillraiseError):
            self.environment = discover(self.root, self._python, self.files)
        for sources in (self, *self._views.values()):
            sources.environment = self.environment
            sources._forget_lookups()
        return changed

    def _forget_lookups(self) -> None:
        self._generation = self.files.generation
        self._finder: Finder | None = None
        self._fetched = FetchedReleases(self.files, self.pinned)
        self._pins = None
        self._versions: dict[str, str | None] = {}

    def _current_finder(self) -> Finder:
        if self._generation != self.files.generation:
            self._forget_lookups()
        if self._finder is None:
            search_path = SearchPath(
                self.root, self.environment, self._extra, self._release_sites, self.files
            )
            self._finder = Finder(self.root, search_path, self._fetched, self.files)
        return self._finder

    def _scan_ahead(self, module: ModuleFile, scanner: Scanning) -> None:
        top_name = module.name.partition(".")[0]
        self._modules_read[top_name] += not (module.first_party or module.stdlib)
        if self._modules_read[top_name] == _MODULES_BEFORE_SCANNING:
            for folder in self._package_folders(module, top_name)[:1]:
                self._index_of(folder).prepare(scanner)

    def _search_package(
        self,
        module: ModuleFile,
        word: str,
        in_index: Callable[[TextIndex, str], list[str]],
        in_text: Callable[[str, str], bool],
        most: int | None = None,
    ) -> tuple[ModuleFile, ...]:
        if not word.removeprefix(text_index.BASE).isidentifier():
            return ()
        top_name = module.name.partition(".")[0]
        folders = self._package_folders(module, top_name)
        if not folders:
            text = self.files.read_text(module.path) if module.path else None
            return (module,) if text and in_text(text, word) else ()
        found = []
        for folder in folders:
            answer = in_index(self._index_of(folder), word)
            if self.files.journal:
                self.files.journal.searches[folder, in_text.__name__, word] = answer
            for file in answer[:most]:
                path = folder / file
                name = f"{top_name}/{file}".removesuffix(".py").removesuffix("/__init__")
                found.append(
                    ModuleFile(
                        name.replace("/", "."),
                        path,
                        (path.parent,) if path.name == "__init__.py" else (),
                        first_party=module.first_party,
                        stdlib=module.stdlib,
                    )
                )
        return tuple(found)

    def _package_folders(self, module: ModuleFile, top_name: str) -> tuple[Path, ...]:
        if "." not in module.name:
            return module.folders
        top = self.find(top_name, module)
        place = module.path or next(iter(module.folders), None)
        if top and (place is None or any(map(place.is_relative_to, top.folders))):
            return top.folders
        # The module belongs to a copy of the package that imports don't lead to.
        enclosing = place.parents if place else ()
        return tuple(folder for folder in enclosing if folder.name == top_name)[:1]

    def _index_of(self, folder: Path) -> TextIndex:
        if folder not in self._indexes:
            installed = self._current_finder().is_installed(folder)
            self._indexes[folder] = TextIndex(folder, self.files, installed, self._cache)
        return self._indexes[folder]


def _concerns_package(path: Path, package: Path) -> bool:
    is_record = path.name == "RECORD" and path.parent.parent == package.parent
    return is_record or path.is_relative_to(package)
