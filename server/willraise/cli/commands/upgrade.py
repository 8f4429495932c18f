"""`willraise upgrade`."""

from __future__ import annotations

import argparse
import re
from dataclasses import replace

from willraise.base.errors import WillraiseError
from willraise.base.findings import Report
from willraise.catalog import Catalog, Library
from willraise.cli.commands import check, check_options
from willraise.cli.fetching import fetch_release
from willraise.cli.garbage import rare_collections
from willraise.cli.logs import showing_logs
from willraise.cli.running.selection import Selection
from willraise.cli.terminal import say
from willraise.project.discovery import Project
from willraise.project.settings import Imposed
from willraise.sources import Sources
from willraise.sources.environments.distributions import canonical_name

_VERSION = r"v?(\d[\w.!+]*)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options, which are those of `check` and one more."""
    parser.add_argument("release", metavar="NAME==VERSION", help="the release to upgrade to")
    check_options.add_arguments(parser)
    parser.add_argument(
        "--from", dest="old", metavar="VERSION", help="default: the pinned or installed release"
    )
    parser.usage = "%(prog)s NAME==VERSION [OPTIONS] [PATH...]"


def run(arguments: argparse.Namespace) -> int:
    """Checks against both releases, and goes on as `check` does with what is new."""
    named = re.fullmatch(rf"([\w.-]+)=={_VERSION}", arguments.release)
    if named is None:
        raise WillraiseError(f"expected a release such as vllm==0.36.0, not {arguments.release!r}")
    if arguments.old and not re.fullmatch(_VERSION, arguments.old):
        raise WillraiseError(f"--from takes a version such as 0.9.2, not {arguments.old!r}")
    if arguments.update_baseline:
        raise WillraiseError("a baseline is written by `willraise check --update-baseline`")
    with showing_logs(verbose=arguments.verbose), rare_collections():
        selection = check.select(arguments)
        files = {}
        for project, paths in selection.files.items():
            own = replace(selection, files={project: paths})
            upgrade = _Upgrade(project, _library(project, named[1]), own, arguments).to(named[2])
            files[replace(project, settings=replace(project.settings, release=upgrade))] = paths
        return check.check(replace(selection, files=files), arguments)


def _library(project: Project, name: str) -> Library:
    libraries = Catalog.load(project.settings.catalog_paths).libraries.values()
    for library in libraries:
        if canonical_name(library.distribution) == canonical_name(name):
            return library
    names = ", ".join(sorted(each.distribution for each in libraries))
    raise WillraiseError(f"the catalog has no library named {name}; it has {names}")


class _Upgrade:
    """Finds out what one project has today."""

    def __init__(
        self, project: Project, library: Library, files: Selection, arguments: argparse.Namespace
    ) -> None:
        self._project, self._library = project, library
        self._files, self._arguments = files, arguments

    def to(self, asked: str) -> Imposed:
        """The new release, with the findings that it is not to blame for."""
        version, name = self._fetch(asked), self._library.distribution
        if self._arguments.old:
            previous = self._fetch(self._arguments.old)
            reports = self._reports(Imposed(name, previous))
        else:
            previous, reports = self._as_it_is()
        if not self._arguments.quiet:
            say(f"Comparing {self._library.title} {previous} with {version}.")
        known = sorted((f.span.path, f.fingerprint) for each in reports for f in each.findings)
        return Imposed(name, version, previous, tuple(known))

    def _as_it_is(self) -> tuple[str, list[Report]]:
        """Each file and command is checked against the release that it names, if it names one."""
        settings, name = self._project.settings, self._library.distribution
        sources = Sources(self._project.root, settings.python, settings.extra_search_paths)
        is_installed = sources.version(name) is not None and not sources.is_fetched(name)
        usual = sources.version(name) if is_installed else sources.pinned(name)
        usual = self._fetch(usual) if usual and not is_installed else usual
        reports = self._reports(None)
        wanted = {each.wanted for report in reports for each in report.coverage}
        wanted |= {each.requirement for report in reports for each in report.missing_sources}
        exact = (re.fullmatch(rf"{re.escape(name)}=={_VERSION}", each or "") for each in wanted)
        versions = [self._fetch(each) for each in sorted(match[1] for match in exact if match)]
        if usual:
            return usual, self._reports(None) if versions else reports
        if len(versions) == 1:
            return versions[0], self._reports(Imposed(name, versions[0]))
        found = f"only {', '.join(versions)} in single files" if versions else "none"
        raise WillraiseError(
            f"{self._project.root} has no installed or pinned release of {name} to upgrade from"
            f" (found {found}); pass --from VERSION"
        )

    def _reports(self, release: Imposed | None) -> list[Report]:
        files = self._files.with_settings(lambda s: replace(s, release=release, baseline=None))
        outcomes = check_options.check_run(self._arguments, files).check(files.files)
        return [each.report for each in outcomes if each.report]

    def _fetch(self, version: str) -> str:
        return fetch_release(self._library, version, self._project.root, self._project.settings)
