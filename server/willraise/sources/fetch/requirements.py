"""What the user asks to fetch, and what a fetched release asks for in turn."""

from __future__ import annotations

import re
from collections.abc import Iterator

from packaging.requirements import InvalidRequirement, Requirement

from willraise.base.errors import WillraiseError
from willraise.sources.disk.files import Files
from willraise.sources.environments.distributions import canonical_name, metadata_in
from willraise.sources.environments.releases import Release
from willraise.sources.environments.wanted import applies

_REQUIRES = re.compile(r"^Requires-Dist:[ \t]*(.*)", re.M | re.I)


def parse_requirement(text: str) -> Requirement:
    """A name with an optional version, as typed. A build's local label is left out."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url:
        raise WillraiseError(f"{text!r} is not of the form NAME or NAME==VERSION")
    specifier = re.sub(r"\+[\w.-]+", "", str(requirement.specifier))
    return Requirement(canonical_name(requirement.name) + specifier)


def required_by(release: Release, name: str) -> Requirement | None:
    """What a release asks of a distribution on Linux, or failing that under any condition."""
    mentions = [each for each in _requirements(release) if canonical_name(each.name) == name]
    if not mentions:
        return None
    chosen = next((each for each in mentions if applies(str(each.marker or ""))), mentions[0])
    return parse_requirement(f"{name}{chosen.specifier}")


def _requirements(release: Release) -> Iterator[Requirement]:
    files = Files()
    metadata = metadata_in(release.site, release.name, files)
    text = files.read_text(metadata / "METADATA") if metadata else None
    headers = (text or "").replace("\r\n", "\n").partition("\n\n")[0]
    for line in _REQUIRES.findall(headers):
        try:
            yield Requirement(line)
        except InvalidRequirement:
            continue
