"""`willraise catalog releases`: tries a library's routes and recorded facts on its releases."""

from __future__ import annotations

import argparse
import gc
import tempfile
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from willraise.analysis.releases.interfaces import interface_of
from willraise.analysis.releases.smoke import smoke_failures
from willraise.analysis.workspace import Workspace
from willraise.base.errors import WillraiseError
from willraise.base.stack import run_with_deep_stack
from willraise.catalog import Catalog, Library
from willraise.catalog.history import History, Interface, encoded, history_path
from willraise.catalog.tables import BadFileError
from willraise.cli.fetching import fetch_release
from willraise.cli.garbage import rare_collections
from willraise.cli.terminal import printable
from willraise.project.settings import Imposed, Settings, find_root, load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options."""
    parser.add_argument("library", metavar="LIBRARY")
    parser.add_argument("versions", nargs="*", metavar="VERSION", help="default: all it records")
    parser.add_argument("--write", action="store_true", help="record what these releases accept")
    parser.set_defaults(action=run)


def run(arguments: argparse.Namespace) -> int:
    """Gives 1 if a smoke case fails, or if what is recorded is not what the source says."""
    settings = load_settings(find_root(Path.cwd()))
    catalog = Catalog.load(settings.catalog_paths)
    library = catalog.libraries.get(arguments.library)
    if library is None:
        raise WillraiseError(f"the catalog has no library named {arguments.library}")
    history, failed = catalog.history(library.name), False
    recorded = {version: history.interface(version) or Interface() for version in history.releases}
    for asked in arguments.versions or history.releases:
        version = fetch_release(library, asked, Path.cwd(), settings)
        interface, problems = _examine(library, version, settings)
        if arguments.write:
            recorded[version] = interface
            ordered = {each: recorded[each] for each in sorted(recorded, key=Version)}
            history_path(library).write_text(encoded(History.of(ordered)), encoding="utf-8")
        elif interface != recorded.get(version):
            problems.append("what it accepts is not what is recorded; pass --write")
        for line in problems or [f"fits, with {len(interface.flags)} flags"]:
            print(printable(f"{library.name} {version}: {line}"), flush=True)
        failed |= bool(problems)
        gc.collect()
    return int(failed)


def _examine(library: Library, version: str, settings: Settings) -> tuple[Interface, list[str]]:
    def examine() -> tuple[Interface, list[str]]:
        own = replace(Settings(), catalog_paths=settings.catalog_paths, python=settings.python)
        workspace = Workspace(root, replace(own, release=Imposed(library.distribution, version)))
        problems = list(smoke_failures(workspace, library, version))
        return interface_of(workspace.evaluator, library), problems

    with tempfile.TemporaryDirectory() as temporary, rare_collections():
        root = Path(temporary).resolve()
        try:
            return run_with_deep_stack(examine)
        except BadFileError as error:
            raise WillraiseError(str(error)) from error
