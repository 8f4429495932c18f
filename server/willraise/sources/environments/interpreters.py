"""Works out an interpreter's search path from the files around it. It is never started."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.sources.disk.files import Files

Version = tuple[int, int]

_INTERPRETER_NAME = re.compile(r"(?:python|pypy)(?:(\d)(?:\.(\d+))?)?[a-z]?(?:\.exe)?", re.I)
_LIBRARY_FOLDER = re.compile(r"(?:python|pypy)(3)\.(\d+)t?")
_WINDOWS_RUNTIME = re.compile(r"python(3)(\d+)t?\.dll", re.I)
_VERSION = re.compile(r"(\d+)\.(\d+)")


@dataclass(frozen=True, slots=True)
class Environment:
    """The Python installation that the checked code will run in."""

    prefix: Path
    python_version: Version
    stdlib: Path
    site_packages: tuple[Path, ...]
    description: str

    @property
    def borrows_stdlib(self) -> bool:
        """Whether its own standard library wasn't found, and that of another version stands in."""
        return self.stdlib == _host_stdlib() and self.python_version != _host_version()

    @property
    def stdlib_paths(self) -> tuple[Path, ...]:
        """The standard library's source, and the folder of its compiled modules."""
        if self.stdlib.name == "Lib":
            return self.stdlib, self.stdlib.parent / "DLLs"
        return self.stdlib, self.stdlib / "lib-dynload"

    @property
    def search_paths(self) -> tuple[Path, ...]:
        """The interpreter's `sys.path`, before `.pth` files add to it."""
        return *self.stdlib_paths, *self.site_packages


def discover(root: Path, python: str | None, files: Files) -> Environment:
    """The environment that was asked for, else the active one, the project's or the PATH's."""
    reader = _Reader(root, files)
    if python:
        return reader.named(python)
    conda = os.environ.get("CONDA_PREFIX")
    is_base = bool(conda) and _is_conda_base(Path(conda or ""), files)
    candidates = (
        (os.environ.get("VIRTUAL_ENV"), "VIRTUAL_ENV"),
        (None if is_base else conda, "CONDA_PREFIX"),
        (root / ".venv", "the project's .venv"),
        (conda, "CONDA_PREFIX"),
    )
    for folder, origin in candidates:
        if folder and (found := reader.in_folder(_absolute(folder), origin)):
            return found
    for name in ("python3", "python"):
        if found := reader.on_path(name, f"{name} on the PATH"):
            return found
    description = "no Python environment found; only the standard library is read"
    return Environment(Path(sys.base_prefix), _host_version(), _host_stdlib(), (), description)


@dataclass(frozen=True, slots=True)
class _Installation:
    prefix: Path
    version: Version
    stdlib: Path


class _Reader:
    def __init__(self, root: Path, files: Files) -> None:
        self._root = root
        self._files = files

    def named(self, python: str) -> Environment:
        origin = "the python option"
        expanded = os.path.expanduser(python)
        for path in (_absolute(expanded), _absolute(self._root / expanded)):
            kind = self._files.kind(path)
            if kind == "dir":
                if found := self.in_folder(path, origin):
                    return found
                raise WillraiseError(
                    f"{python} is not a Python environment: "
                    "it has no pyvenv.cfg and no standard library"
                )
            # A mounted environment's interpreter may link to one that is not on this machine.
            if kind == "file" or os.path.islink(path):
                if found := self._of_interpreter(path, origin):
                    return found
                raise WillraiseError(
                    f"{python} is not a Python 3 interpreter whose library can be found; "
                    "name the environment's folder or its python executable"
                )
        if os.path.basename(python) == python and (found := self.on_path(python, origin)):
            return found
        raise WillraiseError(f"the Python environment {python} does not exist")

    def in_folder(self, folder: Path, origin: str) -> Environment | None:
        if self._files.kind(folder / "pyvenv.cfg") == "file":
            return self._virtual(folder, origin)
        return self._system(self._installation(folder, None), origin)

    def on_path(self, name: str, origin: str) -> Environment | None:
        for folder in os.get_exec_path():
            for path in (_absolute(Path(folder, name + suffix)) for suffix in ("", ".exe")):
                if os.path.isfile(path) and (found := self._of_interpreter(path, origin)):
                    return found
        return None

    def _of_interpreter(self, executable: Path, origin: str) -> Environment | None:
        if not _INTERPRETER_NAME.fullmatch(executable.name):
            return None
        # The link is not followed first, since a virtual environment's leads out of it.
        for folder in executable.parents[:2]:
            if self._files.kind(folder / "pyvenv.cfg") == "file":
                return self._virtual(folder, origin)
        if executable.parent.name == "shims":
            target = self._behind_shim(executable)
            return self._of_interpreter(target, origin) if target else None
        return self._system(self._installation_of(executable, None), origin)

    def _virtual(self, prefix: Path, origin: str) -> Environment:
        lines = (self._files.read_text(prefix / "pyvenv.cfg") or "").splitlines()
        pairs = (line.partition("=") for line in lines)
        config = {key.strip().lower(): value.strip() for key, _, value in pairs}
        version = _version(_VERSION, config.get("version") or config.get("version_info", ""))
        libraries = list(self._library_folders(prefix))
        if libraries and all(found != version for found, _ in libraries):
            version = libraries[0][0]
        sites = [folder / "site-packages" for found, folder in libraries if found == version]
        sites = sites or [prefix / "Lib" / "site-packages"]
        base = self._base_of(prefix, config, version)
        if base and config.get("include-system-site-packages", "").lower() == "true":
            sites += self._system_sites(base)
        version = version or (base.version if base else _host_version())
        stdlib = base.stdlib if base else _host_stdlib()
        return self._environment(_Installation(prefix, version, stdlib), sites, origin)

    def _base_of(
        self, prefix: Path, config: dict[str, str], version: Version | None
    ) -> _Installation | None:
        executables = [prefix / config[key] for key in ("executable",) if config.get(key)]
        if config.get("home"):
            executables += [prefix / config["home"] / name for name in ("python3", "python")]
        executables.append(prefix / "bin" / "python")
        return next(filter(None, (self._installation_of(e, version) for e in executables)), None)

    def _system(self, installation: _Installation | None, origin: str) -> Environment | None:
        if installation is None:
            return None
        return self._environment(installation, self._system_sites(installation), origin)

    def _environment(self, found: _Installation, sites: list[Path], origin: str) -> Environment:
        # lib64 is often a link to lib.
        distinct: dict[str, Path] = {}
        for site in sites:
            if self._files.kind(site) == "dir":
                distinct.setdefault(os.path.realpath(site), site)
        description = f"Python {found.version[0]}.{found.version[1]} in {found.prefix} ({origin})"
        return Environment(
            found.prefix, found.version, found.stdlib, tuple(distinct.values()), description
        )

    def _installation_of(self, executable: Path, version: Version | None) -> _Installation | None:
        if "\0" in str(executable):
            return None
        real = Path(os.path.realpath(executable))
        name = _INTERPRETER_NAME.fullmatch(real.name)
        if name and name[1] == "2":
            return None
        if name and name[2] and version is None:
            version = int(name[1]), int(name[2])
        # The executable is in the prefix on Windows, and in its bin folder elsewhere.
        return next(filter(None, (self._installation(p, version) for p in real.parents[:2])), None)

    def _installation(self, prefix: Path, version: Version | None) -> _Installation | None:
        for found, folder in self._library_folders(prefix):
            if version in (None, found) and self._files.kind(folder / "os.py") == "file":
                return _Installation(prefix, found, folder)
        if self._files.kind(prefix / "Lib" / "os.py") != "file":
            return None
        runtimes = (_version(_WINDOWS_RUNTIME, name) for name in self._files.list(prefix) or ())
        version = max(filter(None, runtimes), default=version or _host_version())
        return _Installation(prefix, version, prefix / "Lib")

    def _library_folders(self, prefix: Path) -> Iterator[tuple[Version, Path]]:
        """The folders such as lib/python3.12, newest first."""
        for library in (prefix / "lib", prefix / "lib64"):
            names = filter(_LIBRARY_FOLDER.fullmatch, self._files.list(library) or ())
            found = [
                (v, library / name) for name in names if (v := _version(_LIBRARY_FOLDER, name))
            ]
            yield from sorted(found, reverse=True)

    def _system_sites(self, installation: _Installation) -> list[Path]:
        prefix, stdlib = installation.prefix, installation.stdlib
        sites = [] if os.environ.get("PYTHONNOUSERSITE") else [_user_site(installation)]
        if stdlib.name == "Lib":
            return [*sites, stdlib / "site-packages"]
        name = stdlib.name
        sites += [
            prefix / "local" / "lib" / name / "dist-packages",
            prefix / "lib" / "python3" / "dist-packages",
            stdlib / "dist-packages",
        ]
        # Fedora's pip installs below /usr/local. Elsewhere a Python of its own lives there.
        if stdlib.parent.name == "lib64":
            sites += [prefix / "local" / lib / name / "site-packages" for lib in ("lib64", "lib")]
        sites += [stdlib / "site-packages", prefix / "lib" / name / "site-packages"]
        return sites

    def _behind_shim(self, shim: Path) -> Path | None:
        """The interpreter that a pyenv shim would start in the project's folder."""
        pyenv = shim.parent.parent
        installed = self._files.list(pyenv / "versions") or ()
        for wanted in self._pyenv_choices(pyenv):
            releases = [name for name in installed if re.fullmatch(r"[\d.]+", name)]
            newer = [name for name in releases if name.startswith(wanted + ".")]
            newer.sort(key=lambda name: [int(part or 0) for part in name.split(".")], reverse=True)
            for name in (wanted, *newer):
                target = pyenv / "versions" / name / "bin" / shim.name
                if self._files.kind(target) == "file":
                    return target
        return None

    def _pyenv_choices(self, pyenv: Path) -> list[str]:
        if chosen := os.environ.get("PYENV_VERSION"):
            return chosen.split(":")
        local = (folder / ".python-version" for folder in (self._root, *self._root.parents))
        for path in (*local, pyenv / "version"):
            if words := re.sub(r"#.*", "", self._files.read_text(path) or "").split():
                return words
        return []


def _is_conda_base(prefix: Path, files: Files) -> bool:
    """conda activates its base in every shell, so that says nothing of the project."""
    name = os.environ.get("CONDA_DEFAULT_ENV")
    return name in ("base", "root") or files.kind(prefix / "condabin") == "dir"


def _user_site(installation: _Installation) -> Path:
    major, minor = installation.version
    configured = os.environ.get("PYTHONUSERBASE")
    home = Path(os.path.expanduser("~"))
    if installation.stdlib.name == "Lib":
        base = Path(configured or Path(os.environ.get("APPDATA", home), "Python"))
        return base / f"Python{major}{minor}" / "site-packages"
    if not configured and any(part.endswith(".framework") for part in installation.prefix.parts):
        return home / f"Library/Python/{major}.{minor}/lib/python/site-packages"
    return Path(configured or home / ".local", "lib", installation.stdlib.name, "site-packages")


def _version(pattern: re.Pattern[str], text: str) -> Version | None:
    match = pattern.match(text[:40])
    return (int(match[1]), int(match[2])) if match else None


def _absolute(path: Path | str) -> Path:
    return Path(os.path.abspath(path))


def _host_version() -> Version:
    return sys.version_info.major, sys.version_info.minor


def _host_stdlib() -> Path:
    return Path(os.__file__).parent
