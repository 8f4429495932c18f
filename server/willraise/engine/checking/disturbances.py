"""Whether code that a check didn't run may undo a verdict, by changing what it rests on."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from willraise.engine.checking.verdicts import Verdict
from willraise.engine.effects import outside_writes
from willraise.engine.loading import registries
from willraise.engine.syntax import mutations, picking
from willraise.engine.syntax.file_text import FileText
from willraise.engine.syntax.nodes import last_name, nodes_in
from willraise.engine.values import module_files
from willraise.engine.values.kinds import Module
from willraise.engine.values.origins import Shared, assumptions
from willraise.engine.values.run import Run


def may_undo(run: Run, verdict: Verdict, checked: Module | None, call: ast.AST | None) -> bool:
    """`checked` is the project's module that the raise is in, and `call` the operation."""
    changed = next(_changed(run, verdict, checked, call), None)
    if changed is not None:
        run.explain(f"not reported: other code may change {changed}")
    return changed is not None


def _changed(
    run: Run, verdict: Verdict, checked: Module | None, call: ast.AST | None
) -> Iterator[object]:
    def project(word: str) -> list[Module]:
        return [] if checked is None else outside_writes.project_naming(run, checked, word)

    places = [*verdict.trace, *filter(None, [verdict.site])]
    followed = {*(place.node for place in places), *filter(None, [call])}
    for origin in verdict.rests_on:
        assert type(origin) is Shared
        others = project(origin.name or origin.attribute or "")
        yield from [origin] * outside_writes.may_change(run, origin, others, followed)
        home = module_files.module_of(run, origin.file)
        for adder in registries.adders_of(home, origin.name) if origin.is_open else ():
            yield from (
                origin for each in project(adder) if each is not home and adder in FileText(each)
            )
    for variable in (each.variable for each in assumptions(verdict.deciding) if each.variable):
        yield from (variable for each in project(variable) if _sets_key(each, variable))
    for way in (verdict.raised, *verdict.raised.others):
        for target, name in ((link.lacking, link.subject) for link in way.chain()):
            if target and name and outside_writes.may_add(run, target, name, project(name)):
                yield target
    for function in filter(None, dict.fromkeys(place.frame.function for place in places)):
        *outer, name = function.qualname.split(".")
        if checked and outer and verdict.assumed and mutations.storing_outside(checked, name):
            yield function
        word = outer[-1] if outer and name.startswith("__") else name
        yield from [function] * outside_writes.may_replace(function, project(word))


def _sets_key(module: Module, key: str) -> bool:
    """Whether a module puts this key in any table, which may be or become the environment."""
    for node in nodes_in((part.node for part in picking.parts_naming(module, key)), closed=()):
        match node:
            case ast.Subscript(_, ast.Constant(name), ast.Store()) if name == key:
                return True
            case ast.Call(function, [ast.Constant(name), _]) if name == key:
                if last_name(function) in ("setdefault", "putenv", "setenv"):
                    return True
            case ast.Dict(keys) if any(getattr(each, "value", None) == key for each in keys):
                return True
    return False
