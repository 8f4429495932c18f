"""Finds the wheel to read for a requirement."""

from __future__ import annotations

import logging
import os
import re
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast
from urllib.parse import quote

import httpx2
from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version
from unearth import Link, PackageFinder
from unearth.auth import MultiDomainBasicAuth
from unearth.collector import collect_links_from_location
from unearth.fetchers import Fetcher, PyPIClient

from willraise.base.errors import WillraiseError
from willraise.sources.environments.distributions import canonical_name
from willraise.sources.fetch.index_settings import IndexSettings

_WHEEL_NAME = re.compile(r"([^-]+)-([^-]+)(?:-\d[^-]*)?-[^-]+-[^-]+-([^-]+)\.whl")

# The checked code is taken to run on Linux, whichever system it is edited on.
_PLATFORMS_WORST_FIRST = ("linux", "any", "manylinux.*x86_64")


@dataclass(frozen=True)
class Wheel:
    """A wheel on an index."""

    name: str
    version: Version
    platform: str
    link: Link


def connect(settings: IndexSettings) -> PyPIClient:
    """A client with the user's certificates, proxy and credentials. It never prompts."""
    try:
        client = PyPIClient(
            trusted_hosts=settings.trusted_hosts,
            verify=_tls_context(settings),
            timeout=settings.timeout,
            proxy=settings.proxy,
            follow_redirects=True,
        )
    except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
        cause = without_passwords(str(error))
        raise WillraiseError(f"pip's certificate or proxy setting can't be used: {cause}") from None
    client.auth = MultiDomainBasicAuth(prompting=False, index_urls=_index_urls(settings))
    return client


def find_wheel(client: PyPIClient, settings: IndexSettings, requirement: Requirement) -> Wheel:
    """The wheel of the newest release that meets a requirement."""
    name = canonical_name(requirement.name)
    with _collected_problems() as problems:
        wheels = list(_wheels(client, settings, name, problems))
    is_exact = any(each.operator in ("==", "===") for each in requirement.specifier)
    offered = {wheel.version for wheel in wheels if is_exact or not wheel.link.is_yanked}
    allowed = set(requirement.specifier.filter(offered))
    if allowed:
        return max((wheel for wheel in wheels if wheel.version in allowed), key=_preference)
    message = f"found no wheel for {name}{requirement.specifier}"
    if offered:
        newest = ", ".join(map(str, sorted(offered, reverse=True)[:5]))
        raise WillraiseError(f"{message}; the newest releases with one are {newest}")
    raise WillraiseError(f"{message}: {problems[0]}" if problems else message)


def without_passwords(text: str) -> str:
    """A message with the credentials and query strings of its addresses left out."""
    return re.sub(r"(://[^\s?]*)\?\S*", r"\1", re.sub(r"://[^/\s]*@", "://", text))


def _tls_context(settings: IndexSettings) -> ssl.SSLContext | bool:
    if not settings.certificate and not settings.client_certificate:
        return True
    authorities = os.path.expanduser(settings.certificate or "") or None
    if authorities and os.path.isdir(authorities):
        context = ssl.create_default_context(capath=authorities)
    else:
        context = ssl.create_default_context(cafile=authorities)
    if settings.client_certificate:
        context.load_cert_chain(os.path.expanduser(settings.client_certificate), password="")
    return context


def _index_urls(settings: IndexSettings) -> list[str]:
    if settings.no_index:
        return []
    return [settings.index_url or PackageFinder().sources[0]["url"], *settings.extra_index_urls]


def _wheels(
    client: PyPIClient, settings: IndexSettings, name: str, problems: list[str]
) -> Iterator[Wheel]:
    pages = [(f"{url.rstrip('/')}/{quote(name)}/", False) for url in _index_urls(settings)]
    for place, is_folder_of_files in (*pages, *((each, True) for each in settings.find_links)):
        try:
            location = _link_to(place)
            links = list(
                collect_links_from_location(cast(Fetcher, client), location, is_folder_of_files)
            )
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, AttributeError) as error:
            cause = str(error) or type(error).__name__
            problems.append(without_passwords(f"can't read {place} ({cause})"))
            continue
        for link in links:
            wheel = _as_wheel(link)
            if wheel and wheel.name == name and (location.is_file or not link.is_file):
                yield wheel


def _link_to(place: str) -> Link:
    if "://" in place:
        return Link(place)
    return Link.from_path(os.path.abspath(os.path.expanduser(place)))


def _as_wheel(link: Link) -> Wheel | None:
    match = _WHEEL_NAME.fullmatch(link.filename)
    if match is None:
        return None
    try:
        return Wheel(canonical_name(match[1]), Version(match[2]), match[3], link)
    except InvalidVersion:
        return None


def _preference(wheel: Wheel) -> tuple[object, ...]:
    ranks = (
        rank
        for rank, pattern in enumerate(_PLATFORMS_WORST_FIRST)
        if re.search(pattern, wheel.platform)
    )
    return (
        Version(wheel.version.public),
        not wheel.link.is_yanked,
        max(ranks, default=-1),
        wheel.link.is_file,
        wheel.version.local is None,
    )


@contextmanager
def _collected_problems() -> Iterator[list[str]]:
    """unearth logs a page that it can't read, and goes on as if the page were empty."""
    handler = _ProblemHandler()
    logger = logging.getLogger("unearth")
    logger.addHandler(handler)
    try:
        yield handler.problems
    finally:
        logger.removeHandler(handler)


class _ProblemHandler(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.problems: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.problems.append(without_passwords(record.getMessage()))
