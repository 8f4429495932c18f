"""The catalog's verdicts on a launch command."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from willraise.analysis.absent.conditions import Given, checkpoint_file
from willraise.analysis.absent.flags import Reading, read_flags
from willraise.analysis.absent.mistakes import (
    CandidateRelease,
    CatalogMistake,
    Releases,
    condition_mistakes,
    value_mistakes,
)
from willraise.base.findings import Kind, Severity
from willraise.catalog import Catalog, Entry, Evidence
from willraise.catalog.facts import Facts
from willraise.catalog.libraries import Server
from willraise.catalog.remedies import as_flag, as_keyword
from willraise.engine.checking import units
from willraise.engine.interpreter import snippets
from willraise.engine.values import containers
from willraise.engine.values.kinds import Const, Unknown, is_none
from willraise.engine.values.run import Program, Run
from willraise.launch.commands import Command, Word
from willraise.sources.environments.wanted import Wanted


@dataclass(frozen=True, slots=True)
class CommandMistake:
    """What the catalog says is wrong with a command."""

    word: Word | None
    """The word to blame: the value if that is wrong, else the flag. None for the whole command."""
    flag_word: Word | None
    option: str | None
    """The flag's full name."""
    value: str | None
    kind: Kind
    exception: str
    severity: Severity
    message: str
    entry: Entry | None
    candidates: tuple[str, ...]
    """The values, or for an unknown flag the flags, that are accepted."""
    assumption: str
    version_in_doubt: bool
    """Whether the command may run another release, in which a fix could be wrong."""


def check_command(
    program: Program,
    catalog: Catalog,
    library: str,
    command_name: str,
    command: Command,
    arguments: Sequence[Word],
    version: str | None,
    installed: bool,
    folders: tuple[Path, ...],
) -> list[CommandMistake]:
    """The warnings and hints for the arguments of a command such as `vllm serve`.

    If the library is installed its source has the last word, so only the hints and the entries
    that are `beyond-source` count.
    """
    wanted = None if version or installed else _wanted(program, catalog, library, command)
    releases = Releases(catalog, library, version, wanted)
    server = releases.library.server if releases.library else None
    server = server if server and command_name in server.commands else None
    names = set(server.commands) if server else {command_name}
    entries = [
        entry
        for entry in catalog.entries_of(library)
        if not names.isdisjoint(entry.commands)
        and (not installed or entry.beyond_source or entry.hint_when)
    ]
    stoppers = {"-h", "--help", "--", *(server.unless if server else ())}
    if any(word.text.partition("=")[0] in stoppers for word in arguments):
        return []
    if installed and not entries:
        return []
    with units.running(
        program, snippets.snippet_module("<command>"), units.Options(folders)
    ) as run:
        judge = _Judge(run, catalog, releases, server, entries, command, installed)
        readings = {
            release.version: read_flags(_own_facts(release), server, command_name, arguments)
            for release in releases.each
        }
        mistakes = releases.judge(lambda release: judge.find(release, readings[release.version]))
    return [_placed(mistake, list(readings.values()), releases) for mistake in mistakes]


def _own_facts(release: CandidateRelease) -> Facts:
    """A recorded release's own flags, with what the nearest supported one says that they store."""
    if release.interface is None:
        return release.facts
    nearest = {flag.dest: flag for flag in release.facts.flags}
    flags = []
    for own in sorted(release.interface.flags, key=lambda flag: flag.names):
        like = nearest.get(own.dest)
        if like and set(like.names) == set(own.names) and like.nargs == own.nargs:
            flags.append(replace(like, type=own.type, choices=own.choices))
        else:
            flags.append(replace(own, action="other" if own.nargs is not None else None))
    return replace(release.facts, flags=tuple(flags))


def _wanted(program: Program, catalog: Catalog, name: str, command: Command) -> Wanted | None:
    """The project's requirements may hold, unless the command brings its own release."""
    distribution = catalog.distribution_of(name)
    image = catalog.routes.images.find(command.container.image if command.container else None)
    if distribution in command.pins or (image and image.library == name):
        return None
    return program.sources.wanted(distribution)


@dataclass(frozen=True)
class _Judge:
    run: Run
    catalog: Catalog
    releases: Releases
    server: Server | None
    entries: list[Entry]
    command: Command
    installed: bool

    def find(self, release: CandidateRelease, reading: Reading) -> Iterator[CatalogMistake]:
        given = self._given(release, reading)
        entries = self.entries
        if self._is_for_server(release, reading, given):
            if not self.installed:
                yield from self._in_flags(release, reading, given)
        elif self.server:
            destinations = {flag.dest for flag in release.facts.flags}
            entries = [entry for entry in entries if destinations.isdisjoint(entry.options)]
        if reading.can_be_overridden:
            return
        for found in condition_mistakes(
            self.run, self.releases.applicable(release, entries), given
        ):
            if found.is_hint or not self.installed or (found.entry and found.entry.beyond_source):
                yield found

    def _in_flags(
        self, release: CandidateRelease, reading: Reading, given: Given
    ) -> Iterator[CatalogMistake]:
        for mistake in reading.mistakes:
            option = as_flag(mistake.option) if mistake.option else None
            library = self.releases.name
            entry = self.catalog.match(
                Evidence(library, mistake.kind, mistake.message, option=option)
            )
            is_listed = entry is not None and option in entry.unknown and release.has(entry)
            if release.is_supported or release.interface or is_listed:
                yield replace(mistake, entry=entry)
        call = release.facts.calls.get(self.server.entry_point or "") if self.server else None
        if call and release.is_supported and not reading.can_be_overridden:
            yield from value_mistakes(call, self.entries, given)

    def _given(self, release: CandidateRelease, reading: Reading) -> Given:
        variables = {
            name: Unknown() if word.value is None else Const(word.value)
            for name, word in self.command.environment.items()
            if word is not None
        }
        return Given(
            values={name: use.value for name, use in reading.uses.items()},
            is_open=reading.is_open,
            environ=containers.make_dict(self.run, variables),
            checkpoint=self.releases.library.checkpoint if self.releases.library else None,
            defaults={
                flag.dest: flag.default for flag in release.facts.flags if flag.default is not None
            },
        )

    def _is_for_server(self, release: CandidateRelease, reading: Reading, given: Given) -> bool:
        """Whether the facts' flags apply, given that some commands start one of two servers."""
        if self.server is None or not release.facts.flags:
            return False
        if not reading.may_start_another:
            return True
        others = release.facts.other_flags
        own = {name for flag in release.facts.flags for name in flag.names}
        own |= {name for entry in self.entries for name in entry.unknown}
        if any(flag in others and flag not in own for flag in reading.flags):
            return False
        if not is_none(checkpoint_file(self.run, given, "config.json")):
            return is_none(checkpoint_file(self.run, given, "model_index.json"))
        return any(
            flag in own and not any(other.startswith(flag) for other in others)
            for flag in reading.flags
        )


def _placed(mistake: CatalogMistake, readings: list[Reading], releases: Releases) -> CommandMistake:
    key = mistake.option or ""
    uses = (each.uses.get(key) for each in readings)
    rejected = (each.rejected.get(key) for each in readings)
    use = next(filter(None, rejected), None) or next(filter(None, uses), None)
    is_value = mistake.kind in (Kind.INVALID_VALUE, Kind.CONFLICT)
    return CommandMistake(
        word=((use.value_word if is_value else None) or use.flag_word) if use else None,
        flag_word=use.flag_word if use else None,
        option=use.flag if use else as_flag(as_keyword(key)) if key else None,
        value=use.text if use else None,
        kind=mistake.kind,
        exception=mistake.exception,
        severity=Severity.HINT if mistake.is_hint else Severity.WARNING,
        message=mistake.message,
        entry=mistake.entry,
        candidates=tuple(map(str, mistake.accepted)),
        assumption=releases.assumption,
        version_in_doubt=mistake.version_in_doubt,
    )
