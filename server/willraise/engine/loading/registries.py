"""What is in a shared container that a library fills as it is imported."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from willraise.base.facts import Fact, fact
from willraise.engine.interpreter import statements
from willraise.engine.loading import modules, sharing
from willraise.engine.syntax import mutations, picking
from willraise.engine.syntax.operations import ANY_NAME, Call, Term, Text, terms_of
from willraise.engine.syntax.picking import Part
from willraise.engine.values import module_files
from willraise.engine.values.frames import Frame
from willraise.engine.values.joins import join_slot
from willraise.engine.values.kinds import CONTENT, Module, Seq, Table, Unknown, Value, string_of
from willraise.engine.values.origins import NO_DEPS, Assumption
from willraise.engine.values.run import Run

MAX_FILES = 400
MAX_REGISTRATIONS = 40
MAX_ADDERS = 4
_COMPLETED: Fact[Seq | Table | None] = Fact()


def completed(run: Run, box: Seq | Table, key: Value | None = None) -> Seq | Table | None:
    """A closed copy of a registry with what the library itself registers, or None.

    That is possible if the library calls the functions that add to it only at import. Plugins are
    assumed to add nothing. With a `key`, the copy may lack others.
    """
    if box.registry is None or run.strict or run.nesting or (box, CONTENT) in run.state.originals:
        return None
    if type(key) is Unknown:
        return None
    module, name, _ = box.registry
    adders = [] if module.users else adders_of(module, name)
    if not adders or (run.checker and any(word in run.checker.text for word in (name, *adders))):
        return None
    if any(count and getattr(node, "name", "") in adders for node, count in run.active.items()):
        return None
    wanted = string_of(key)

    def filled() -> Seq | Table | None:
        uses = _registrations(run, module, adders, wanted)
        return None if uses is None else _filled(run, box, uses)

    copy = module.derived.keep(_COMPLETED, filled, (box, wanted))
    if copy is not None:
        what = f"adds to {name}" if wanted is None else f"registers {wanted!r}"
        copy.deps |= run.assume(Assumption(f"no plugin {what}")) or NO_DEPS
        copy.deps |= box.deps
    return copy


@fact
def adders_of(module: Module, name: str) -> list[str]:
    """The functions that add to a registry, and those beside them that use these."""
    filling = mutations.filling(module, name)
    adders = [picking.outermost(module, part).name for part in filling]
    for adder in adders:
        users = (part for part in picking.parts_naming(module, adder) if part.is_function)
        adders += {p.name for p in users if [*_uses(module, p, [adder])]}.difference(adders)
        if len(set(adders)) > MAX_ADDERS:
            break
    # Python itself calls a special method, at times that no search can find.
    is_closed = len(set(adders)) <= MAX_ADDERS and not any(a[:2] == "__" for a in adders)
    return sorted(set(adders)) if is_closed else []


def _uses(module: Module, part: Part, adders: list[str]) -> Iterator[set[str] | None]:
    """For each use of an adder, the strings that it starts with; None if those don't tell."""
    for inner in picking.with_inner(module, [part]):
        for operation in inner.summary(module).operations:
            used = [term for term in terms_of(operation) if _last(term) in adders]
            if used and type(operation) is Call and set(used) <= set(operation.callee):
                yield _leading_strings(operation)
            elif used:
                yield None


def _leading_strings(call: Call) -> set[str] | None:
    given = [term.root for terms in (*call.args, *dict(call.keywords).values()) for term in terms]
    if not given or type(given[0]) is not Text or ANY_NAME in given[0].pattern:
        return None
    return {each.pattern.lower() for each in given if type(each) is Text}


def _last(term: Term) -> object:
    return term.steps[-1] if term.steps else term.root


def _registrations(
    run: Run, home: Module, adders: list[str], key: str | None
) -> list[tuple[Module, ast.stmt]] | None:
    """The top-level statements that may register `key`; None if a function may."""
    sources = run.program.sources
    files = dict.fromkeys(file for adder in adders for file in sources.mentions(home.file, adder))
    found: list[tuple[Module, ast.stmt]] = []
    if len(files) > MAX_FILES:
        return None
    for module in (module_files.module_of(run, file) for file in files):
        if modules.namespace_of(run, module) is None:
            return None
        for part in picking.parts_naming(module, *adders):
            names = [] if part.name in adders else _uses(module, part, adders)
            if any(key is None or each is None or key.lower() in each for each in names):
                if part.is_function or not isinstance(part.node, ast.stmt):
                    return None
                found.append((module, part.node))
    return found if len(found) <= MAX_REGISTRATIONS else None


def _filled(run: Run, box: Seq | Table, uses: list[tuple[Module, ast.stmt]]) -> Seq | Table | None:
    assert box.registry is not None
    home, _, initial = box.registry

    def register(inner: Run) -> Value:
        inner.state.write(box, CONTENT, initial)
        for module, statement in uses:
            assert module.namespace is not None
            before = box.slots[CONTENT]
            frame = inner.frame = Frame(inner.state, module, None, {})
            frame.local, frame.namespace = False, module.namespace
            frame.position = module.namespace.body.index(statement)
            statements.execute(inner, statement, frame)
            if box.slots[CONTENT] is before and inner.doubts:
                return Unknown(why="a registration that wasn't followed")
            if module is not home:
                # Nothing says that the module has been imported.
                inner.state.write(box, CONTENT, join_slot(box, CONTENT, before, box.slots[CONTENT]))
        copy = type(box)(None, box.kind, box.slots[CONTENT])
        copy.published = True
        return copy

    assert home.namespace is not None
    copy, _ = sharing.evaluate(run, home.namespace.scope, register)
    return copy if isinstance(copy, Seq | Table) else None
