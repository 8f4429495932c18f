"""Choosing the argument that a finding sits on."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import NamedTuple

from willraise.base.findings import Kind
from willraise.engine.checking.verdicts import Verdict
from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import Bound, Value, plain
from willraise.engine.values.origins import DEFAULTED, NO_DEPS, Deps, Written, written


class Operand(NamedTuple):
    """One argument of the user's operation. `key` is its position or keyword."""

    key: int | str
    node: ast.AST | None
    value_deps: Deps
    name_deps: Deps = NO_DEPS
    value: Value | None = None


@dataclass
class Blame:
    """Where a finding sits, and which of the user's values cause it."""

    node: ast.AST | None
    """An argument's value, or its `ast.keyword` if the name is wrong. None for the callee."""
    kind: Kind
    culprits: list[Written]
    """The written values that decide the raise, those of the blamed argument first."""
    operands: list[Operand]
    """The arguments that take part, the blamed one first."""


def operands_of(node: ast.AST, arguments: Arguments) -> list[Operand]:
    """A call's arguments with their syntax."""
    args = node.args if isinstance(node, ast.Call) else []
    keywords = node.keywords if isinstance(node, ast.Call) else []
    starred = next((i for i, arg in enumerate(args) if isinstance(arg, ast.Starred)), len(args))
    by_name = {keyword.arg: keyword for keyword in keywords}
    operands = [
        Operand(
            index,
            args[min(index, starred)] if args else None,
            containers.deep_deps(value),
            value=value,
        )
        for index, value in enumerate(arguments.args)
    ]
    for name, value in arguments.keywords.items():
        keyword = by_name.get(name) or by_name.get(None)
        deps = containers.deep_deps(plain(value))
        operands.append(Operand(name, keyword, deps, arguments.name_deps(name), value))
    return operands


def assign_blame(verdict: Verdict, operands: list[Operand], callee: Value | None) -> Blame:
    """Finds the operand that the likeliest suspects were written for."""
    root = verdict.root
    # The callee's own literals count as written too if it is the user's, but are not to blame.
    receiver = containers.deep_deps(callee.receiver) if type(callee) is Bound else NO_DEPS
    given = receiver.union(*(o.value_deps | o.name_deps for o in operands))
    groups = [
        frozenset(w for w in written(deps) if w in given or w.data) for deps in verdict.suspects
    ]
    nearest = next(
        (frozenset(found) for deps in verdict.suspects if (found := written(deps))), NO_DEPS
    )
    passed_in = any(groups) and not (
        nearest.isdisjoint(given) and _is_own_mistake(nearest, verdict)
    )
    suspects = next(filter(None, groups), nearest) if passed_in else nearest
    involved = [o for o in operands if suspects & (o.value_deps | o.name_deps)]
    if root.kind is Kind.MISSING_ARGUMENT:
        involved = [o for o in involved if root.deps & o.value_deps]
    mentioned = frozenset(written(verdict.mentioned))
    involved.sort(key=lambda operand: _rank(operand, verdict.message, mentioned), reverse=True)
    deciding = frozenset(written(verdict.deciding)) if root.kind is None else suspects
    if passed_in:
        deciding = frozenset(w for w in written(deciding) if w in given or w.data)
    others = [o for o in operands if deciding & o.value_deps and o not in involved]
    own = suspects & (involved[0].value_deps | involved[0].name_deps) if involved else suspects
    culprits = [*written(own), *written((suspects | deciding) - own)]
    kind = root.kind or _kind(involved + others, culprits, receiver)
    if not involved:
        return Blame(None, kind, culprits, others)
    return Blame(_narrowed(involved[0], own), kind, culprits, involved + others)


def _rank(operand: Operand, message: str, mentioned: Deps) -> tuple[bool, bool, int]:
    """An argument that the message shows or names comes first, and then the last one."""
    named = isinstance(operand.key, str) and operand.key in message.replace("-", "_")
    position = getattr(operand.node, "lineno", 0) * 10_000 + getattr(operand.node, "col_offset", 0)
    return named, bool(mentioned & operand.value_deps), position


def _is_own_mistake(nearest: Deps, verdict: Verdict) -> bool:
    """Whether the deciding values were written in a call on the way, as in a user's wrapper."""
    if nearest and any(nearest | DEFAULTED <= deps for deps in verdict.suspects):
        return True
    calls = [place.node for place in verdict.trace if place.frame.module.users]
    inside = {node for call in calls for node in ast.walk(call)}
    return any(culprit.node in inside for culprit in written(nearest))


def _kind(operands: list[Operand], culprits: list[Written], receiver: Deps) -> Kind:
    constants = [
        culprit for culprit in culprits if culprit in receiver and culprit.value is not None
    ]
    if any(culprit.data for culprit in culprits) or len(operands) + len(constants) > 1:
        return Kind.CONFLICT
    return Kind.INVALID_VALUE


def _narrowed(operand: Operand, own: Deps) -> ast.AST | None:
    """The operand's node, or the one literal inside a container display that is to blame."""
    node = operand.node
    if isinstance(node, ast.keyword):
        if node.arg is not None and own & operand.name_deps and not own & operand.value_deps:
            return node
        node = node.value
    if node is None:
        return None
    is_display = isinstance(node, ast.Dict | ast.List | ast.Tuple | ast.Set | ast.Call)
    inside = set(ast.walk(node)) if is_display else set()
    literals = [c.node for c in written(own) if c.node in inside and c.node is not node]
    leaves = [n for n in literals if not isinstance(n, ast.Dict | ast.List | ast.Tuple | ast.Call)]
    return leaves[0] if len(leaves) == 1 else node
