"""Proposals that need more than the failing check: an entry's remedies, a search, a trial."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from willraise.analysis.absent.mistakes import prediction_in
from willraise.analysis.assists.trials import Trials
from willraise.analysis.environment.workers.results import offered_rules
from willraise.analysis.python.reports import PythonMistake
from willraise.analysis.reuse.runner import Meter
from willraise.base.findings import Edit, Kind
from willraise.catalog import Action, Remedy
from willraise.catalog.remedies import remedies_for
from willraise.fixes import elements, guesses, imports, options
from willraise.fixes.advice import additions
from willraise.fixes.literals import spell, with_value
from willraise.fixes.proposals import Proposal, Rank, replacement
from willraise.fixes.source import Source
from willraise.fixes.suspects import Scene, Suspect
from willraise.sources import ModuleFile, Sources

_MAX_HOMES = 3
_LONG_NAME = 3
_SIMILAR_IMPORT = 0.8


def from_entry(mistake: PythonMistake, scene: Scene) -> Iterator[Proposal]:
    """The remedies of a finding's catalog entry, as edits."""
    entry = mistake.entry
    if entry is None:
        return
    named = [s for s in scene.suspects if s.name in (*entry.options, *entry.unknown)]
    suspect = next(iter([*named, *scene.suspects]), None)
    option = (suspect.name if suspect else None) or mistake.option
    if option not in (*entry.options, *entry.unknown) and len(entry.options) == 1:
        option = option if suspect and suspect.is_name else entry.options[0]
    if suspect is None and option is None:
        option = next(filter(scene.option_named, (*entry.unknown, *entry.options)), None)
    value = suspect.value if suspect else None
    if suspect and suspect.is_name and suspect.option:
        value = getattr(suspect.option.value, "value", None)
    # With no source, it is not known which of the entry's exceptions this version raises.
    exception = None if prediction_in(mistake.failure.verdict) else mistake.finding.exception
    for remedy in entry.remedies(option, value, exception):
        rank = Rank.DOCUMENTED if remedy.preferred or remedy.safe else Rank.LISTED
        is_own = suspect is not None and remedy.option == option
        if suspect and is_own and remedy.action is Action.REPLACE_VALUE and not suspect.is_name:
            changed = replacement(scene, suspect, remedy.value, rank, remedy.safe)
            is_generated = remedy.title == f"Use {spell(remedy.value)}"
            yield changed if is_generated else replace(changed, title=remedy.title)
        elif remedy.action is Action.RENAME_IMPORT:
            yield Proposal(remedy.title, _reimport(mistake, scene, remedy), rank, remedy.safe)
        else:
            yield from _on_option(scene, suspect if is_own else None, remedy, rank)


def from_workers(mistake: PythonMistake, scene: Scene) -> Iterator[Proposal]:
    """The values that the program for a library's workers has worked out."""
    for remedy in remedies_for(offered_rules(mistake.failure.verdict.raised), None, None, None):
        own = next((each for each in scene.suspects if each.name == remedy.option), None)
        if own is not None and not own.is_name:
            yield replacement(scene, own, remedy.value, Rank.PLAIN)
        else:
            yield from _on_option(scene, None, remedy, Rank.PLAIN)


def for_import(mistake: PythonMistake, scene: Scene, sources: Sources) -> Iterator[Proposal]:
    """Other spellings of a missing name or module, and the modules that now define the name."""
    node, root, source = mistake.failure.node, mistake.failure.verdict.root, scene.source
    if mistake.finding.kind is not Kind.MISSING_IMPORT or not root.subject:
        return
    statement = source.parents.get(node)
    if isinstance(node, ast.alias) and isinstance(statement, ast.ImportFrom):
        module = root.declared[0].module.file if root.declared else None
        is_a_class = node.name[:1].isupper()
        submodules = imports.submodules_of(sources, module) if module else []
        known = [
            *root.candidates,
            *(name for name in submodules if not is_a_class or name == node.name.lower()),
        ]
        homes = imports.homes_of(sources, module, node.name)[:_MAX_HOMES] if module else []
        for home in homes:
            edits = imports.with_name(source, node, home, node.name)
            yield Proposal(f"Import {node.name} from {home}", edits, Rank.CLOSE)
        for name in guesses.nearest_names(node.name, known, _SIMILAR_IMPORT)[:2]:
            # `Engine` and `engine` are often a class and its module, so the change is a guess.
            edits = imports.with_name(source, node, None, name)
            yield Proposal(f"Import {name}", edits, Rank.OTHER if homes else Rank.CLOSE)
        yield from _shorter_names(source, node, sources, module if not homes else None)
    elif isinstance(node, ast.alias | ast.ImportFrom):
        for home in _other_modules(node, root.subject, sources):
            yield Proposal(
                f"Import from {home}", imports.with_module(source, node, home), Rank.CLOSE
            )
        if isinstance(node, ast.ImportFrom) and len(node.names) == 1:
            package = sources.find(root.subject.rpartition(".")[0] or root.subject)
            yield from _shorter_names(source, node.names[0], sources, package)
    unused = imports.without_unused(source, node)
    yield Proposal("Remove the unused import", unused, Rank.LAST_RESORT, fallback=True)


def for_surplus_argument(
    trials: Trials, mistake: PythonMistake, scene: Scene
) -> Iterator[Proposal]:
    """For one positional argument too many: the keyword that the call lacks without it."""
    call, source = mistake.failure.node, scene.source
    is_surplus = (
        mistake.finding.kind is Kind.UNKNOWN_ARGUMENT and "positional" in mistake.finding.message
    )
    if not is_surplus or not isinstance(call, ast.Call) or not call.args:
        return
    if isinstance(call.args[-1], ast.Starred):
        return
    removal = elements.remove(source, call, call.args[-1])
    for other in trials.after(removal, [call.lineno], Meter()) or ():
        is_here = getattr(other.failure.node, "lineno", 0) == call.lineno
        name = other.failure.verdict.root.subject
        if is_here and name and other.finding.kind is Kind.MISSING_ARGUMENT:
            edits = elements.name_argument(source, call, call.args[-1], name)
            yield Proposal(f"Pass it as {name}", edits, Rank.CLOSE)
    yield Proposal("Remove the last positional argument", removal, Rank.OTHER)


def _shorter_names(
    source: Source, alias: ast.alias, sources: Sources, near: ModuleFile | None
) -> Iterator[Proposal]:
    """A long name with one inner word less, as when the module's name has come to say it."""
    words = alias.name.split("_")
    for index in range(1, len(words) - 1) if near and len(words) >= _LONG_NAME else ():
        name = "_".join(words[:index] + words[index + 1 :])
        for home in imports.homes_of(sources, near, name)[:_MAX_HOMES] if near else ():
            if words[index] in home.split("."):
                edits = imports.with_name(source, alias, home, name)
                yield Proposal(f"Import {name} from {home}", edits, Rank.CLOSE)


def _other_modules(node: ast.alias | ast.ImportFrom, missing: str, sources: Sources) -> list[str]:
    parent, _, name = missing.rpartition(".")
    package = sources.find(parent) if parent else None
    if package is None:
        return []
    wanted = node.name if isinstance(node, ast.alias) else node.module or ""
    siblings = guesses.nearest_names(name, imports.submodules_of(sources, package), _SIMILAR_IMPORT)
    homes = [f"{parent}.{sibling}{wanted.removeprefix(missing)}" for sibling in siblings[:2]]
    if isinstance(node, ast.ImportFrom) and node.names[0].name != "*":
        homes += imports.homes_of(sources, package, node.names[0].name)[:_MAX_HOMES]
    return homes


def _on_option(
    scene: Scene, suspect: Suspect | None, remedy: Remedy, rank: Rank
) -> Iterator[Proposal]:
    option = (suspect.option if suspect else None) or scene.option_named(remedy.option)
    if option is None:
        if remedy.action is Action.REPLACE_VALUE:
            for added, is_safe in additions(scene, remedy.option, remedy.value):
                yield Proposal(remedy.title, added, rank, remedy.safe and is_safe)
        return
    edits: Sequence[Edit] = []
    match remedy.action:
        case Action.REPLACE_VALUE:
            edits = [with_value(option.source, option.value, remedy.value)]
        case Action.RENAME:
            edits = option.rename(remedy.to)
        case Action.REMOVE:
            edits = option.remove()
        case Action.GATHER:
            edits = option.gather(remedy.to, remedy.value)
        case Action.MOVE if not isinstance(option.holder, ast.stmt):
            root = options.outermost(option.source, option.holder)
            edits = option.move(root, remedy.to.split("."))
    yield Proposal(remedy.title, edits, rank, remedy.safe and _is_safe(scene, option, remedy))


def _is_safe(scene: Scene, option: options.NamedValue, remedy: Remedy) -> bool:
    """Only a rename leaves every value to be evaluated, and in the same order."""
    source, uses = option.source, scene.uses
    if remedy.action is Action.REPLACE_VALUE and not uses.is_steady(source, option.value):
        return False
    moved = [option]
    if remedy.action is Action.GATHER:
        moved = [
            each for each in options.options_in(source, option.holder) if each.name in remedy.value
        ]
    is_inert = remedy.action is Action.RENAME or all(uses.is_inert(each.value) for each in moved)
    return is_inert and all(map(scene.is_private, moved))


def _reimport(mistake: PythonMistake, scene: Scene, remedy: Remedy) -> Sequence[Edit]:
    node, source = mistake.failure.node, scene.source
    statement = source.parents.get(node)
    if isinstance(node, ast.alias) and isinstance(statement, ast.ImportFrom):
        if remedy.option != statement.module:
            module, _, name = remedy.to.rpartition(".")
            return imports.with_name(source, node, module, name) if module else []
        node = statement
    wanted = node.module if isinstance(node, ast.ImportFrom) else getattr(node, "name", None)
    if wanted is None or not f"{wanted}.".startswith(f"{remedy.option}."):
        return []
    return imports.with_module(source, node, remedy.to + wanted.removeprefix(remedy.option))
