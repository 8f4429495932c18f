"""Picks the code that a command is checked against: that of the release which it runs, if known."""

from __future__ import annotations

from dataclasses import dataclass, replace

from willraise.analysis.commands.preparations import Preparations
from willraise.analysis.commands.targets import Target
from willraise.analysis.commands.venvs import Unnamed, prefix_of
from willraise.analysis.environment.evaluator import Evaluator
from willraise.catalog import Catalog
from willraise.catalog.images import release_in
from willraise.catalog.routes import Route
from willraise.launch.mapped import UNKNOWN
from willraise.sources import Sources


@dataclass(frozen=True, slots=True)
class TargetCode:
    """The code that a command is checked against."""

    evaluator: Evaluator
    present: bool
    version: str | None
    """The version that the command runs, if that is known."""
    instead: str | None = None
    """The library and version that are read, when the command may run another."""
    may_differ: bool = False
    """Whether a variable picks the image or the interpreter."""


class Codes:
    """Keeps one engine for each release and environment that commands have named."""

    def __init__(self, evaluator: Evaluator, catalog: Catalog) -> None:
        self._own = evaluator
        self._catalog = catalog
        self._others: dict[Sources, Evaluator] = {}

    def forget_project(self) -> None:
        for evaluator in self._others.values():
            evaluator.forget_project()

    def of(self, target: Target) -> TargetCode:
        route, command = target.leads_to, target.command
        code = (
            self._of_route(target, route) if isinstance(route, Route) else self._of_script(target)
        )
        is_default = command.container is not None and command.container.is_default
        return replace(code, may_differ=is_default or command.words[0].text == UNKNOWN)

    def _of_script(self, target: Target) -> TargetCode:
        sources = self._environment(target, None)
        if sources is None:
            return TargetCode(self._own, True, None, "the libraries that are installed here")
        if not isinstance(target.leads_to, Route) and (path := target.leads_to.path):
            text = sources.files.read_text(path) or ""
            sources = sources.for_file(path, text, self._own.missing.distributions())
        return TargetCode(self._evaluator(sources), True, None)

    def _of_route(self, target: Target, route: Route) -> TargetCode:
        name, own = route.library, self._own.sources
        distribution = self._catalog.distribution_of(name)
        if self._catalog.imposed_on(name):
            return TargetCode(self._own, True, own.version(distribution))
        target = Preparations(own, name, distribution).applied(target)
        command = target.command
        present, version = own.has_source(name), own.version(distribution)
        named, container = self._environment(target, name), command.container
        tag = None
        if distribution in command.pins:
            tag = release_in(command.pins[distribution])
        elif container is not None:
            image = self._own.routes.images.find(container.image, container.tag)
            is_official = image is not None and image.library == name and named is not None
            tag = (image and image.release) or (release_in(container.tag) if is_official else None)
        elif named is own:
            return TargetCode(self._own, present, version or own.pinned(distribution))
        elif named and named.has_source(name) and not named.is_fetched(distribution):
            return TargetCode(self._evaluator(named), True, named.version(distribution))
        if tag and present and tag == (version or "").partition("+")[0]:
            return TargetCode(self._own, True, version)
        if tag and (fetched := own.with_release(distribution, tag)):
            return TargetCode(self._evaluator(fetched), True, tag)
        instead = f"{self._catalog.title_of(name)} {version or 'as installed here'}"
        return TargetCode(self._own, present, tag, instead)

    def _environment(self, target: Target, library: str | None) -> Sources | None:
        sources = self._own.sources
        prefix = prefix_of(target, library, sources)
        if isinstance(prefix, Unnamed):
            return sources if prefix is Unnamed.USUAL else None
        return sources.with_environment(prefix)

    def _evaluator(self, sources: Sources) -> Evaluator:
        if sources is self._own.sources:
            return self._own
        if sources not in self._others:
            self._others[sources] = Evaluator(sources, self._catalog)
        return self._others[sources]
