"""Everything that one project's code can import."""

from __future__ import annotations

import contextlib
import copy
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from willraise.base.errors import WillraiseError
from willraise.sources import star_index, text_index
from willraise.sources.disk.cache import checksum
from willraise.sources.disk.decoding import MAX_FILE_BYTES, read_regular_file
from willraise.sources.disk.files import Files
from willraise.sources.environments.choosing import PassedOver, ProjectRequirements, ruled_out
from willraise.sources.environments.distributions import Copy, canonical_name, locate, packages_of
from willraise.sources.environments.interpreters import Environment, discover
from willraise.sources.environments.releases import FetchedReleases, Release
from willraise.sources.environments.search_path import Ownership, SearchPath
from willraise.sources.environments.wanted import UNPUBLISHED, Wanted
from willraise.sources.modules import Finder, ModuleFile
from willraise.sources.parsing.outline import parse_outline
from willraise.sources.parsing.tolerant import Parsed, parse_tolerantly
from willraise.sources.parsing.trees import Trees
from willraise.sources.text_index import Scanning, TextIndex

# A check that has read this many of a package's modules will probably search the package too.
_MODULES_BEFORE_SCANNING = 6


class _View(NamedTuple):
    """How a file or a command sees other releases than the project does."""

    first: tuple[Path, ...] = ()
    """Fetched releases that come before the environment."""
    wanted: tuple[Wanted, ...] = ()
    """What takes the place of the project's requirements."""
    ruled_out: tuple[PassedOver, ...] = ()
    has_other_python: bool = False
    environment: Environment | None = None
    """What takes the place of the project's environment and its extra search paths."""
    is_imposed: bool = False
    """Whether no file can ask for other releases than `first`."""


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
        self._view = _View()
        self._trees = Trees(self.files, parse_tolerantly)
        self._outlines = Trees(self.files, parse_outline)
        self._indexes: dict[Path, TextIndex] = {}
        self._searches: dict[tuple[Path, str], set[int]] = {}
        """For a folder and a question, the checksums of the words that it was asked about."""
        self._views = WeakValueDictionary({self._view: self})
        self._forget_lookups()

    def find(self, name: str, importer: ModuleFile | None = None) -> ModuleFile | None:
        """The module of an absolute dotted name.

        A first-party importer also sees its own folder or package root, the project root and
        `src/`. Fetched releases supply what the environment lacks.
        """
        return self._current_finder().find(name, importer)

    def has_source(self, name: str, importer: ModuleFile | None = None) -> bool:
        """Whether the module that `find` gives can be read."""
        file = self.find(name, importer)
        return file is not None and file.path is not None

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
        found = self._copy_of(distribution) or self._fetched.chosen(distribution)
        return found.version if found else None

    def is_fetched(self, distribution: str) -> bool:
        """Whether imports lead to a fetched release, and not to one that is installed."""
        return not self._copy_of(distribution) and self._fetched.chosen(distribution) is not None

    def wanted(self, distribution: str) -> Wanted | None:
        """The releases that the requirements leave open; None if they don't name it."""
        own = (each for each in self._view.wanted if each.name == canonical_name(distribution))
        return next(own, None) or self._requirements.wanted(distribution)

    def pinned(self, distribution: str) -> str | None:
        """The exact version that the requirements ask for."""
        wanted = self.wanted(distribution)
        return wanted.pin if wanted else None

    def is_contested(self, distribution: str, path: Path | None = None) -> bool:
        """Whether the installed release is one that the requirements, around a file, rule out."""
        copy = self._copy_of(distribution)
        if copy is None or not copy.version or copy.entry.origin is not Ownership.INSTALLED:
            return False
        wanted = self._requirements.wanted(distribution, path)
        if wanted is None or not wanted.applies or UNPUBLISHED in wanted.choices:
            return False
        return not wanted.allows(copy.version)

    def passed_over(self) -> list[PassedOver]:
        """The releases that the requirements rule out, where no other takes their place."""
        found = {each.wanted.name: each for each in self._view.ruled_out}
        for release in self._fetched.all():
            if not self._copy_of(release.name) and (wanted := self.wanted(release.name)):
                modules = self._fetched.modules_of(release)
                found.setdefault(release.name, PassedOver(wanted, release.version, False, modules))
        return [each for name, each in found.items() if not self._fetched.chosen(name)]

    def fetched_in_use(self) -> list[Release]:
        """The fetched releases that imports fall back on."""
        return [each for each in self._fetched.all() if each is self._fetched.chosen(each.name)]

    def for_file(self, path: Path, python_text: str, libraries: Iterable[str]) -> Sources:
        """The view of a file whose inline metadata, or whose folder, asks for other releases.

        Of the distributions that are neither installed nor fetched, only `libraries` matter.
        """
        script = self._requirements.of_script(path, python_text)
        if self._view.is_imposed or (script is None and not self._requirements.around(path)):
            return self
        entries = self._current_finder().search_path.of_project()
        hidden = tuple(ruled_out(script, entries, self.files)) if script else ()
        own = [each.wanted for each in hidden]
        for name in sorted({*libraries, *(release.name for release in self._fetched.all())}):
            if not self._copy_of(name):
                wanted = (script and script.wanted(name)) or self._requirements.wanted(name, path)
                own += [wanted] if wanted and wanted != self.wanted(name) else []
        has_other_python = script is not None and self._requirements.needs_another_python(script)
        view = _View((), tuple(own), hidden, has_other_python)
        return self._viewed(view) if own or has_other_python else self

    def with_release(
        self, distribution: str, version: str, *, imposed: bool = False
    ) -> Sources | None:
        """A view in which a fetched release and its dependencies come first, if it is there."""
        release = self._fetched.exactly(distribution, version)
        if release is None:
            return None
        needed = (self._fetched.exactly(*each) for each in release.dependencies.items())
        first = (release.site, *(each.site for each in needed if each))
        return self._viewed(_View(first, is_imposed=imposed))

    def with_environment(self, prefix: Path) -> Sources | None:
        """A view of the environment in a folder, if that is one."""
        if os.path.realpath(prefix) == os.path.realpath(self.environment.prefix):
            return self
        try:
            return self._viewed(_View(environment=discover(self.root, str(prefix), self.files)))
        except WillraiseError:
            return None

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

    def star_table(self, module: ModuleFile, starred: Sequence[ModuleFile | None]) -> bytes:
        """The `star_index` of the modules that one imports with a star."""
        paths = [str(each.path) if each and each.path else None for each in starred]
        folders = self._package_folders(module, module.name.partition(".")[0])[:1]
        for folder in folders if len(paths) >= star_index.MANY_STARS else ():
            is_saved = not any(path.is_relative_to(folder) for path in self.files.buffers)
            is_inside = all(path.startswith(f"{folder}{os.sep}") for path in filter(None, paths))
            if is_saved and is_inside and self._current_finder().is_installed(folder):
                compute = partial(star_index.table_of, paths, _saved_bytes)
                return self._index_of(folder).kept(f"stars of {checksum(ascii(paths))}", compute)
        return star_index.table_of(paths, self._bytes)

    def _bytes(self, path: str) -> bytes | None:
        text = self.files.read_text(Path(path))
        return None if text is None else text.encode("utf-8", "replace")

    def set_text(self, path: Path, text: str | None) -> bool:
        """Lays unsaved text over a file, or takes it off. True if any answer may change."""
        files = self.files
        old, generation = files.buffers.get(path), files.generation
        files.set_text(path, text)
        if files.was_read(path) or files.generation != generation:
            return True
        searches = [(q, words) for (at, q), words in self._searches.items() if at in path.parents]
        if old is None or text is None:
            return bool(searches)
        return any(
            words & (text_index.checksums(old, question) ^ text_index.checksums(text, question))
            for question, words in searches
        )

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
            if any(path.is_relative_to(folder) for path in changed):
                del self._indexes[folder]
        # An environment that was deleted keeps its place, with nothing in it.
        with contextlib.suppress(WillraiseError):
            self.environment = discover(self.root, self._python, self.files)
        for sources in tuple(self._views.values()):
            sources.environment = sources._view.environment or self.environment
            sources._forget_lookups()
        return changed

    def _forget_lookups(self) -> None:
        self._generation = self.files.generation
        self._finder: Finder | None = None
        self._fetched = FetchedReleases(self.files, self.wanted)
        python = self.environment.python_version
        self._requirements = ProjectRequirements(self.root, self.files, python)
        self._copies: dict[str, Copy | None] = {}

    def _viewed(self, view: _View) -> Sources:
        """A view shares this object's files and trees, and is refreshed with it."""
        sources = self._views.get(view)
        if sources is None:
            sources = self._views[view] = copy.copy(self)
            sources._view = view
            if view.environment:
                sources.environment, sources._extra = view.environment, ()
            sources._forget_lookups()
        return sources

    def _copy_of(self, distribution: str) -> Copy | None:
        """The copy in the environment that imports lead to."""
        name = canonical_name(distribution)
        entries = self._current_finder().search_path.of_project()
        if name not in self._copies:
            is_hidden = any(each.wanted.name == name for each in self._view.ruled_out)
            self._copies[name] = None if is_hidden else locate(name, entries, self.files)
        return self._copies[name]

    def _current_finder(self) -> Finder:
        if self._generation != self.files.generation:
            self._forget_lookups()
        if self._finder is None:
            search_path = SearchPath(
                self.root, self.environment, self._extra, self._view.first, self.files
            )
            hidden = {module for each in self._view.ruled_out for module in each.modules}
            self._finder = Finder(
                self.root,
                search_path,
                self._fetched,
                self.files,
                hidden,
                self._view.has_other_python or self.environment.borrows_stdlib,
            )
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
            index = self._index_of(folder)
            answer = in_index(index, word)
            self._searches.setdefault((folder, in_text.__name__), set()).add(checksum(word))
            if self.files.journal:
                index.record(self.files.journal, in_text.__name__, word, answer)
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


def _saved_bytes(path: str) -> bytes | None:
    with contextlib.suppress(WillraiseError):
        return read_regular_file(path, MAX_FILE_BYTES)
    return None
