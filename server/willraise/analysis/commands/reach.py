"""Proves that an edit of a command's words reaches nothing else. In doubt, it doesn't."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from willraise.analysis.commands.python.edits import PythonWords
from willraise.analysis.commands.sourcing import may_be_sourced
from willraise.base.documents import Document, Language
from willraise.fixes.importers import Importers
from willraise.launch.commands import Command, Word
from willraise.launch.edits import Spelling, expansions, spellings
from willraise.launch.mapped import Read, Stretch
from willraise.launch.readers import Readers
from willraise.launch.search import Reading
from willraise.launch.steps import Step
from willraise.project.discovery import Project
from willraise.sources import Sources


class Reach:
    """What the text of one document shows, beyond the commands that it starts."""

    def __init__(
        self, document: Document, reading: Reading, project: Project, sources: Sources
    ) -> None:
        self._document, self._reading = document, reading
        self._project, self._sources = project, sources
        self._readers = Readers(document.text, reading.function_bodies, lambda: self._is_shared)

    def spellings(self, step: Step) -> Iterator[Spelling]:
        """Those that stay out of the files that the project leaves out."""
        for spelling in self._python.spellings(step) if self._python else spellings(step):
            others = {edit.span.path for edit in spelling.edits} - {self._document.path}
            if not any(map(self._project.leaves_out, others)):
                yield spelling

    def is_private(self, spelling: Spelling, changed: Sequence[Command]) -> bool:
        """Whether the edited text gets to some commands, and to nothing else."""
        path, call = self._document.path, changed[0].call
        if self._reading.skipped or any(edit.span.path != path for edit in spelling.edits):
            return False
        if changed[0].supposing:
            return False
        if self._python and call:
            if not all(self._python.is_private(site, call) for site in spelling.sites):
                return False
        elif self._document.language is Language.YAML:
            from willraise.launch.formats.yaml_edits import uses_of

            if any(uses_of(site.file, site.start) > len(changed) for site in spelling.sites):
                return False
        return all(self._readers.are_all(_reads_of(site, changed)) for site in spelling.sites)

    def is_steady(self, word: Word, command: Command) -> bool:
        """Whether a word has one value on every path, and does nothing but give it."""
        place = word.place.file.slice(word.place.span) if word.place else ""
        if word.value is None or (not word.text and "$" in place):
            return False
        return all(self._is_steady(read, command) for read in expansions(word))

    def is_name_steady(self, word: Word, command: Command) -> bool:
        """The same for a word up to its `=`."""
        name = replace(word, content=word.content[: len(word.text.partition("=")[0])])
        return self.is_steady(name, command)

    def _is_steady(self, read: Read, command: Command) -> bool:
        if self._python and command.call and not read.name:
            return self._python.is_steady(read, command.call)
        return self._readers.is_steady(read)

    @cached_property
    def _python(self) -> PythonWords | None:
        if self._document.language is not Language.PYTHON:
            return None
        importers = Importers(self._project, self._sources)
        parsed = self._sources.parse_text(self._document.path, self._document.text)
        return PythonWords(importers.source_of(parsed), importers)

    @cached_property
    def _is_shared(self) -> bool:
        if self._reading.runs_other_code or self._document.language is not Language.SHELL:
            return self._reading.runs_other_code
        return may_be_sourced(self._document.path, self._project.root, self._sources.files)


def _reads_of(site: Stretch, commands: Sequence[Command]) -> set[Read]:
    """The reads of shell variables that take the text at a site to some commands."""
    origins = (o for command in commands for word in command.words for o in word.content.origins)
    taken = {o.read: o for o in origins if site.start <= o.end and o.start <= site.end}
    return {read for each in (site, *taken.values()) for read in each.reads if read.name}
