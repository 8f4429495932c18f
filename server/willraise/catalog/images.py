"""What container images run, and which release their tags name."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from willraise.catalog.entries import version_fits
from willraise.project.launch_settings import ImageSetting

_RELEASE_TAG = re.compile(r"v?(\d+\.\d+\.\d+(?:\.\d+)?(?:\.post\d+)?)(?:-[\w.-]+)?")


@dataclass(frozen=True, slots=True)
class Image:
    """An image, or those of some of its tags."""

    name: str
    entry_point: tuple[str, ...] = ()
    """The words that it puts before its arguments."""
    library: str | None = None
    """The one whose version its tag gives."""
    versions: str = ""
    """The releases that this holds for."""
    release: str | None = None
    """The version that it has, whatever its tag."""
    is_inferred: bool = False
    """Whether it is known only by the last part of its name."""


@dataclass(slots=True)
class Images:
    """The catalog's images, with the user's own on top."""

    known: list[Image] = field(default_factory=list)
    """A later one wins."""
    settings: tuple[ImageSetting, ...] = ()

    def find(self, name: str | None, tag: str | None = None) -> Image | None:
        """What an image is. A mirror puts its own address in front of the name."""
        for setting in reversed(self.settings) if name else ():
            if fnmatchcase(name or "", setting.pattern.removeprefix("docker.io/")):
                copied = self._named(setting.runs, setting.release or release_in(tag))
                image = copied or Image(setting.pattern, tuple(setting.runs.split()))
                return replace(image, release=setting.release)
        if name is None or (found := self._named(name, release_in(tag))):
            return found if name else None
        owner, _, last = name.rpartition("/")
        namesakes = (each for each in self.known if each.name.endswith(f"/{last}"))
        found = _for_release(namesakes, release_in(tag))
        # On Docker Hub it is someone else's build, which numbers its tags in its own way.
        is_mirror = re.search(r"[.:]", owner.partition("/")[0]) is not None
        if found and not is_mirror:
            found = replace(self._named(found.name, None) or found, library=None)
        return replace(found, is_inferred=True) if found else None

    def _named(self, name: str, version: str | None) -> Image | None:
        return _for_release((i for i in self.known if f"/{name}".endswith(f"/{i.name}")), version)


def release_in(tag: str | None) -> str | None:
    """The version in a tag such as `v0.9.2-cu126`."""
    match = _RELEASE_TAG.fullmatch(tag or "")
    return match[1] if match else None


def _for_release(images: Iterable[Image], version: str | None) -> Image | None:
    fitting = [
        each
        for each in images
        if not each.versions or (version and version_fits(version, each.versions))
    ]
    return fitting[-1] if fitting else None
