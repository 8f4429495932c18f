"""Tries changes on a command: writes each one, reads the file again, and checks what it starts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, pairwise, product

from willraise.analysis.commands import settings
from willraise.analysis.commands.findings import CommandChecker
from willraise.analysis.commands.fixes import candidate_changes
from willraise.analysis.commands.reach import Reach
from willraise.analysis.commands.reports import Found
from willraise.analysis.commands.targets import Target
from willraise.base.documents import Document, Language
from willraise.base.findings import Edit, Fix, Kind, Severity
from willraise.base.text import Text
from willraise.fixes.commands.changes import Change
from willraise.launch.commands import Command, Word
from willraise.launch.edits import Spelling
from willraise.launch.mistakes import SuspectOption
from willraise.launch.search import Reading
from willraise.launch.steps import Remove, Rewrite, intended
from willraise.sources import Files

MAX_TRIED_CHANGES = 8
MAX_SPELLINGS = 6
MAX_FIXES = 3


@dataclass(frozen=True, slots=True)
class _Written:
    """A spelling that reads back as it was meant."""

    spelling: Spelling
    results: list[Command]
    """What the command has become."""
    is_proved: bool
    """Whether it is proved to change only runs that fail in this way."""
    alters_others: bool
    """Whether another command gets other words or variables."""
    alters_working_run: bool


@dataclass(frozen=True)
class Trials:
    document: Document
    reading: Reading
    reach: Reach
    checker: CommandChecker
    files: Files
    read: Callable[[Document], Reading]
    target_of: Callable[[Command], Target | None]

    def fixes(self, target: Target, found: Found) -> tuple[Fix, ...]:
        """The changes that remove a mistake and add none, the best first."""
        before = self.checker.check(target)
        fixes: list[Fix] = []
        tried: set[tuple[Edit, ...]] = set()
        for change in candidate_changes(found, self.files):
            written = self._best_spelling(change, target.command, found)
            if written is None or written.spelling.edits in tried:
                continue
            if not found.secrets.allows(Fix(change.title, written.spelling.edits)):
                continue
            tried.add(written.spelling.edits)
            if _is_mended(found, change, before, self._remaining(written)):
                is_first = not any(fix.preferred for fix in fixes)
                preferred = change.preferred and is_first and not written.alters_working_run
                safe = change.safe and preferred and written.is_proved and not found.in_doubt
                title = change.title + " (other code uses this value too)" * written.alters_others
                fixes.append(Fix(title, written.spelling.edits, preferred, safe))
            if len(fixes) == MAX_FIXES or len(tried) == MAX_TRIED_CHANGES:
                break
            if fixes and fixes[-1].preferred and change.safe:
                break
        return tuple(fixes)

    def _best_spelling(self, change: Change, command: Command, found: Found) -> _Written | None:
        """The first that is proved, or else the one that alters least."""
        ways = [self.reach.spellings(step) if step else () for step in change.steps]
        passed = []
        for parts in islice(product(*ways), MAX_SPELLINGS) if ways else ():
            spelling = sum(parts, Spelling(()))
            if not _fit_together(spelling.edits) or self._loses_a_variable(parts, command):
                continue
            if written := self._written(spelling, change, command, found):
                if written.is_proved:
                    return written
                passed.append(written)
        return min(passed, key=lambda w: (w.alters_working_run, w.alters_others), default=None)

    def _loses_a_variable(self, parts: Sequence[Spelling], command: Command) -> bool:
        """A value that varies may go with the flag that it belongs to, and in no other way."""
        for first, is_removal in ((p.overwritten[0], p.removes) for p in parts if p.overwritten):
            is_steady = self.reach.is_name_steady if is_removal else self.reach.is_steady
            if not is_steady(first, command):
                return True
        return False

    def _written(
        self, spelling: Spelling, change: Change, command: Command, found: Found
    ) -> _Written | None:
        words = intended(command, [step for step in change.steps if step])
        with self._edited(spelling.edits) as edited:
            after = self.read(edited)
        if len(after.skipped) > len(self.reading.skipped) or not self._keeps_yaml(spelling.edits):
            return None
        old, new = self.reading.commands, after.commands
        if command.is_launcher:
            old, new = ([each.launching for each in side] for side in (old, new))
            old = [command if each.words is command.words else each for each in old]
        if not command.supposing:
            old, new = ([each for each in side if not each.supposing] for side in (old, new))
        if len(old) != len(new):
            if words is not None:
                return None
            known = set(map(_signature, old))
            results = [each for each in new if _signature(each) not in known]
            return _Written(spelling, results, False, False, False)
        pairs = list(zip(old, new, strict=True))
        result = next(b for a, b in pairs if a is command)
        if words is not None and (result.texts, result.redirections) != (
            words,
            command.redirections,
        ):
            return None
        changed = [(a, b) for a, b in pairs if a is command or _signature(a) != _signature(b)]
        # A command that is only supposed repeats the words of one that is not.
        changed = [(a, b) for a, b in changed if a is command or not a.supposing]
        others = [a for a, _ in changed if a is not command and not self._fails_alike(a, found)]
        is_proved = (
            not others
            and all(_surroundings(a) == _surroundings(b) for a, b in changed)
            and all(self.reach.is_steady(word, command) for word in _relied_on(spelling, found))
            and self.reach.is_private(spelling, [a for a, _ in changed])
        )
        reworded = (a for a, b in changed if a.texts != b.texts and any(a is o for o in others))
        works = any(self.target_of(each) and not self._found_in(each) for each in reworded)
        return _Written(spelling, [result], is_proved, bool(others), works)

    def _keeps_yaml(self, edits: Sequence[Edit]) -> bool:
        """A manifest must keep its shape and its strings. A configuration file is read again."""
        path = edits[0].span.path
        is_own = path == self.document.path
        is_manifest = self.document.language is Language.YAML
        if not is_own:
            return path.suffix not in settings.SUFFIXES or settings.stays_readable(
                edits, self.files
            )
        if not is_manifest:
            return True
        from willraise.launch.formats.yaml_edits import keeps_structure

        before = Text(path, self.document.text)
        return keeps_structure(before, Text(path, before.apply(edits)))

    def _fails_alike(self, command: Command, found: Found) -> bool:
        alike = (each for each in self._found_in(command) if _gist(each) == _gist(found))
        return any(not each.in_doubt or found.in_doubt for each in alike)

    def _found_in(self, command: Command, graded: bool = True) -> list[Found]:
        target = self.target_of(command)
        return self.checker.check(target, graded) if target else []

    def _remaining(self, written: _Written) -> list[Found]:
        with self._edited(written.spelling.edits):
            return [each for result in written.results for each in self._found_in(result, False)]

    @contextmanager
    def _edited(self, edits: Sequence[Edit]) -> Iterator[Document]:
        """The document after edits, which are all in it or all in one other file."""
        path, files, document = edits[0].span.path, self.files, self.document
        if path == document.path:
            yield replace(document, text=Text(path, document.text).apply(edits))
            return
        with self.checker.editing(path, Text(path, files.read_text(path) or "").apply(edits)):
            yield document


def _fit_together(edits: Sequence[Edit]) -> bool:
    """Whether edits are in one file, and none starts inside another."""
    return all(
        a.path == b.path and (a.end_line, a.end_column) <= (b.line, b.column)
        for a, b in pairwise(sorted(edit.span for edit in edits))
    )


def _relied_on(spelling: Spelling, found: Found) -> Iterator[Word]:
    """The words that must not vary: the program, those that go, and the sides of a conflict."""
    yield from (found.mistake.command.words[0], *spelling.overwritten)
    if found.mistake.kind is Kind.CONFLICT:
        yield from (word for suspect in found.mistake.suspects for word in suspect.option.words)


def _signature(command: Command) -> tuple[object, ...]:
    return command.texts, command.redirections, _surroundings(command)


def _surroundings(command: Command) -> tuple[object, ...]:
    variables = tuple((name, word and word.text) for name, word in command.environment.items())
    return variables, command.directory, command.container, command.venv, command.handled


def _texts(suspect: SuspectOption) -> tuple[str, ...]:
    return tuple(word.text for word in suspect.option.words)


def _gist(found: Found) -> tuple[object, ...]:
    """What tells a mistake from another, whatever else its message lists."""
    suspects = found.mistake.suspects
    if not suspects:
        return (found.mistake.message,)
    return found.mistake.kind, suspects[0].option.name, suspects[0].part.text


def _is_another_key(suspect: SuspectOption, found: Found, change: Change) -> bool:
    """Whether a change leaves this key of a file alone. A new name starts where the old did."""
    own = (each.option.words[0].span for each in found.mistake.suspects)
    key = suspect.option.words[0].span
    is_removal = all(isinstance(step, Remove) for step in change.steps)
    is_there = any((e.path, e.line, e.column) == (key.path, key.line, key.column) for e in own)
    return suspect.through is not None and (is_removal or not is_there)


def _is_mended(
    found: Found, change: Change, before: Sequence[Found], after: Sequence[Found]
) -> bool:
    """Whether a mistake is gone, and any that is left has nothing to do with the change."""
    others = {_gist(each) for each in before} - {_gist(found)}
    kept = {tuple(word.text for word in option.words) for option in found.mistake.options}
    kept -= {_texts(suspect) for suspect in found.mistake.suspects}
    # What a known flag's removal brings to light may well be its result.
    may_cause = any(isinstance(step, Remove) for step in change.steps)
    may_cause = may_cause and found.mistake.kind is not Kind.UNKNOWN_ARGUMENT
    is_joining = any(isinstance(step, Rewrite) for step in change.steps)
    for each in after:
        if _gist(each) in others:
            continue
        if each.finding.severity is Severity.HINT and found.finding.severity is not Severity.HINT:
            continue
        is_later = each.offered is not None and found.offered is None
        is_renamed = found.mistake.kind is Kind.UNKNOWN_ARGUMENT
        if is_later and (is_renamed or each.option != found.option):
            continue
        # A line that is joined to the command may have mistakes of its own.
        if is_joining and each.mistake.suspects and _gist(each) != _gist(found):
            continue
        if not is_joining and found.mistake.command.stray_blanks and _is_on_a_blank(each):
            continue
        blamed = each.mistake.suspects
        are_kept = all(_texts(s) in kept or _is_another_key(s, found, change) for s in blamed)
        if not blamed or not are_kept or (may_cause and not each.hides_others):
            return False
        if each.option == found.option or each.mistake.message == found.mistake.message:
            return False
    return True


def _is_on_a_blank(found: Found) -> bool:
    return any(suspect.part.text.isspace() for suspect in found.mistake.suspects[:1])
