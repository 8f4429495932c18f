"""The kinds of GPU, from gpus.toml, and what a statement about a machine means."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.base.machines import AMD, GIB, NVIDIA, Card, Machine, Wanted
from willraise.catalog.tables import BadFileError, Problem, TomlTable, read_catalog_file
from willraise.project.settings import nearest

FILE_NAME = "gpus.toml"

_MEMORY = re.compile(r"([1-9][0-9]{0,3})(?:gb|gib|g)")
_SLICE = re.compile(r"(?<![0-9])[1-7]g(?=\.[0-9]+gb)")
_STATEMENT = re.compile(r"(?:(?P<name>[^:]*?)\s*:)??\s*(?P<count>[0-9]{1,6})|(?P<alone>[^:]+):?")


@dataclass
class Cards:
    """Every card of a catalog. A later folder's replaces an earlier one's."""

    by_spelling: dict[str, Card] = field(default_factory=dict)
    idle_words: set[str] = field(default_factory=set)
    """Parts of a name that don't tell one card from another."""
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def load(cls, folders: Iterable[Path]) -> Cards:
        cards = cls()
        for path in (folder / FILE_NAME for folder in folders):
            try:
                if path.exists():
                    cards._add(TomlTable.parse(path, read_catalog_file(path)))
            except BadFileError as error:
                cards.problems.append(error.problem)
        return cards

    def find(self, name: str) -> Card | None:
        """The card with this name. A size in the name, as in `A100-40GB`, is its memory.

        A slice such as `A100-40GB-MIG-3g.20gb` has the last one.
        """
        sizes = [int(match[1]) for match in map(_MEMORY.fullmatch, _words(name)) if match]
        card = self.by_spelling.get(self._spelling(name))
        return card._replace(memory=sizes[-1] * GIB) if card and sizes else card

    def machine(self, setting: str | None) -> Machine:
        """That of a text such as `A100-80GB:4`. Raises WillraiseError if it names none."""
        if setting is None:
            return Machine()
        match = _STATEMENT.fullmatch(setting.strip())
        if match is None or (match["count"] and not int(match["count"])):
            raise WillraiseError(
                f'`gpu` must be a card, a number of them, or both as in "A100-80GB:4",'
                f" not {setting!r:.80}"
            )
        name, count = match["name"] or match["alone"], match["count"] and int(match["count"])
        if not match["name"] and (count or 0) > 999:
            name, count = match["count"], None  # Such as 4090.
        if count and name and name.upper() in (NVIDIA, AMD):
            return Machine(count, vendor=name.upper())
        card = self.find(name) if name else None
        if name and card is None:
            if self.problems:
                raise WillraiseError(f"`gpu` names an unknown card, and {self.problems[0]}")
            meant = self.by_spelling.get(nearest(self._spelling(name), self.by_spelling) or "")
            raise WillraiseError(
                f"`gpu` names the unknown card {name!r:.80};"
                f" did you mean {meant and meant.name!r}? Others can be added in a {FILE_NAME}"
            )
        return Machine(count or None, card, card and card.vendor)

    def machine_for(self, wanted: Wanted, usual: Machine) -> Machine:
        """What a file states. The settings fill in, unless it plainly means another machine."""
        card = self.find(wanted.name) if wanted.name else None
        vendor = card.vendor if card else wanted.vendor
        is_other = bool(vendor and usual.vendor and vendor != usual.vendor)
        if wanted.name or wanted.is_elsewhere or is_other:
            return Machine(wanted.gpus, card, vendor)
        return Machine(wanted.gpus or usual.gpus, usual.card, vendor or usual.vendor)

    def _add(self, table: TomlTable) -> None:
        idle_words = table.texts("idle-words", r"[a-z0-9]+", "lower-case words")
        cards = [_card(each) for each in table.tables("gpus")]
        table.finish()
        self.idle_words.update(idle_words)
        for card, names in cards:
            self.by_spelling |= dict.fromkeys(filter(None, map(self._spelling, names)), card)

    def _spelling(self, name: str) -> str:
        words = (word for word in _words(name) if not _MEMORY.fullmatch(word))
        return "".join(word for word in words if word not in self.idle_words)


def _words(name: str) -> list[str]:
    plain = _SLICE.sub("", name[:200].lower())
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[0-9]) (?=gi?b\b)", "", plain))


def _card(table: TomlTable) -> tuple[Card, tuple[str, ...]]:
    name, vendor, also = table.text("name"), table.text("vendor"), table.texts("also")
    memory = table.value("memory")
    capability = table.texts("capability", r"[0-9]{1,2}\.[0-9]", 'a version such as "8.0"')
    table.finish(required=["memory", "capability"])
    if any(_MEMORY.fullmatch(word) for each in (name, *also) for word in _words(each)):
        table.fail("name", "must not hold a size; any card's name may be given with one")
    if vendor not in (NVIDIA, AMD):
        table.fail("vendor", f"must be {NVIDIA} or {AMD}")
    if type(memory) not in (int, float) or not 0 < memory < 1e6:
        table.fail("memory", "must be a number of GiB")
    if len(capability) != 1:
        table.fail("capability", "must be one version")
    major, minor = map(int, capability[0].split("."))
    return Card(name, vendor, int(memory * GIB), (major, minor)), (name, *also)
