"""The values to blame for a failure, and the places at which each can be changed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from willraise.base.findings import Edit, Span
from willraise.engine.checking.blame import Operand
from willraise.engine.checking.checker import Failure
from willraise.engine.values.containers import children_of, deep_deps
from willraise.engine.values.kinds import Const, Union, Value
from willraise.engine.values.origins import NO_DEPS, Written, written
from willraise.fixes import elements
from willraise.fixes.flows import parameter_of, reads_of
from willraise.fixes.importers import Importers
from willraise.fixes.limits import Limits, limits_of, tested_value
from willraise.fixes.literals import is_writable, spell, with_value
from willraise.fixes.options import NamedValue, find, option_at, options_in
from willraise.fixes.source import Source
from willraise.fixes.uses import Uses

_MAX_SUSPECTS = 4
_OPERATIONS = (ast.UnaryOp, ast.BinOp, ast.JoinedStr, ast.FormattedValue)
_ATOMS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Dict)
_DISPLAYS = (ast.List, ast.Tuple, ast.Set)


@dataclass
class Suspect:
    """One value, or one name of an option, that has a part in a failure."""

    source: Source
    node: ast.AST
    """Where it is written."""
    value: object = Ellipsis
    """The constant, or Ellipsis if it is not one."""
    option: NamedValue | None = None
    """The keyword or key that passes it on."""
    use: ast.AST | None = None
    """The argument that reads it, in the failing file, if it is written somewhere else."""
    operand: Operand | None = None
    is_name: bool = False
    is_folder: bool = False
    """Whether it names a folder whose files are at fault, so that no other value will do."""
    varies: bool = False
    """Whether it is one of several values that the operation gets, each on some path."""
    limits: Limits = field(default_factory=Limits)

    @property
    def name(self) -> str | None:
        """The option that it is the value of."""
        return self.option.name if self.option else None


class Placed(NamedTuple):
    """The edits that give a suspect another value."""

    edits: Sequence[Edit]
    is_safe: bool = False
    """Whether they are proved to change nothing but the failing operation."""
    is_shared: bool = False
    """Whether they change a value that other code may read."""


class Scene:
    """A failure, with the text around it."""

    def __init__(self, failure: Failure, importers: Importers) -> None:
        parsed = failure.frame.module.parsed
        assert parsed is not None
        self._source = importers.source_of
        self.failure = failure
        self.source = self._source(parsed)
        given = (operand.value_deps for operand in failure.blame.operands)
        receiver = getattr(failure.callee, "receiver", None)
        origins = written(NO_DEPS.union(*given, deep_deps(receiver) if receiver else ()))
        self.uses = Uses(
            self.source,
            failure.node,
            importers,
            failure.on_every_pass,
            inner_calls={place.node for place in failure.verdict.trace},
            constructors={each.node for each in origins if isinstance(each.node, ast.Call)},
        )
        found: dict[ast.AST, Suspect] = {}
        for culprit in failure.blame.culprits:
            if len(found) < _MAX_SUSPECTS and (suspect := self._suspect(culprit)):
                found.setdefault(suspect.option.key if suspect.option else suspect.node, suspect)
        self.suspects = list(found.values())
        """The likeliest first."""

    def with_value(self, suspect: Suspect, value: object) -> Placed:
        """Changes a value where it is written if nothing else reads it, and else at the call."""
        source, node, uses = suspect.source, suspect.node, self.uses
        in_place = [with_value(source, node, value)]
        may_edit = uses.may_edit(source)
        if may_edit and uses.is_private(source, node):
            is_one_value = _literal(node) is not Ellipsis or not (
                suspect.varies or uses.can_be_changed(source, node, node)
            )
            return Placed(in_place, is_safe=is_one_value and uses.is_steady(source, node))
        if source is self.source and source.is_inside(node, self.failure.node):
            return Placed(in_place)
        if may_edit and suspect.use and uses.is_read_only_by(source, node, suspect.use):
            return Placed(in_place)
        is_one_value = not (suspect.varies or uses.can_be_changed(source, node, suspect.use))
        at_call = self._at_call(suspect, value) if is_one_value else None
        return at_call or Placed(in_place, is_shared=True)

    def is_private(self, option: NamedValue) -> bool:
        """Whether an option can be renamed or dropped without any other code's noticing."""
        return self.uses.is_private(option.source, option.key)

    def _at_call(self, suspect: Suspect, value: object) -> Placed | None:
        source, call, uses, operand = self.source, self.failure.node, self.uses, suspect.operand
        if suspect.use is not None:
            if not uses.is_steady(source, suspect.use):
                return None
            edit = with_value(source, suspect.use, value)
            return Placed([edit], is_safe=uses.is_private(source, suspect.use))
        text = spell(value, source.quote)
        if (parameter := parameter_of(suspect.source, suspect.node)) and isinstance(call, ast.Call):
            edits = elements.append(source, call, f"{parameter[0]}={text}")
            return Placed(edits, is_safe=uses.is_private(source, call))
        spread = operand.node if operand else None
        is_spread = isinstance(spread, ast.keyword) and spread.arg is None
        if not is_spread or not operand or type(operand.value) is not Const or uses.is_in_a_loop():
            return None
        assert isinstance(spread, ast.keyword)
        mapping = source.of(spread.value)
        mapping = mapping if isinstance(spread.value, _ATOMS) else f"({mapping})"
        merged = f"{{**{mapping}, {spell(operand.key, source.quote)}: {text}}}"
        return Placed([source.replace(spread.value, merged)], is_safe=True)

    def option_named(self, name: str) -> NamedValue | None:
        """The option of this name in the call, beside a suspect, or in a wrapper on the way."""
        for suspect in self.suspects:
            if suspect.option and (
                near := find(suspect.option.source, suspect.option.holder, name)
            ):
                return near
            if suspect.name == name:
                return suspect.option
        options = (find(source, call, name) for source, call in self.calls())
        return next((option for option in options if option), None)

    def mentioned_options(self) -> list[NamedValue]:
        """The keywords of those calls that the message names, as themselves or as flags."""
        words = re.findall(r"\w+", self.failure.verdict.message.replace("-", "_"))
        names = {word.lstrip("_") for word in words}
        options = (option for source, call in self.calls() for option in options_in(source, call))
        return [option for option in options if option.name in names]

    def calls(self) -> Iterator[tuple[Source, ast.Call]]:
        """The failing call, and then the calls on the way down that are in the project."""
        if isinstance(self.failure.node, ast.Call):
            yield self.source, self.failure.node
        for place in self.failure.verdict.trace:
            module = place.frame.module
            if module.users and module.parsed and isinstance(place.node, ast.Call):
                yield self._source(module.parsed), place.node

    def _suspect(self, culprit: Written) -> Suspect | None:
        if culprit.data or isinstance(culprit.place, Span):
            return None
        source, node = self._source(culprit.place[0]), culprit.place[1]
        operands = self.failure.blame.operands
        operand = next((o for o in operands if culprit in o.value_deps | o.name_deps), None)
        if node not in source.parents or (operand is None and self._is_of_the_check(culprit)):
            return None
        message = self.failure.verdict.message
        keys = options_in(source, node) if isinstance(node, ast.Dict) else []
        refused = [each.key for each in keys if repr(each.name) in message]
        if len(refused) == 1 and not self._has_a_culprit_inside(source, node):
            # The check has lost track of the key, and its message tells which it was.
            node = refused[0]
        option = option_at(source, node)
        if option and option.key is node:
            return Suspect(source, node, option.name, option, operand=operand, is_name=True)
        while isinstance(source.parents[node], _OPERATIONS):
            node = source.parents[node]
        suspect = Suspect(source, node, _literal(node), option_at(source, node), operand=operand)
        if operand and type(operand.value) is Const:
            self._pass_directly(suspect, operand, operand.value.value)
        else:
            if suspect.value is Ellipsis and isinstance(node, _OPERATIONS):
                tested = tested_value(self.failure.verdict, [culprit])
                suspect.value = tested.value if tested else Ellipsis
            self._pass_inside(suspect, operand)
        given = (each.value for each in self.failure.operands)
        receiver = getattr(self.failure.callee, "receiver", None)
        suspect.varies = any(_is_an_option(culprit, each) for each in (*given, receiver) if each)
        if not is_writable(suspect.value):
            suspect.value = Ellipsis
        suspect.limits = limits_of(self.failure.verdict, culprit, suspect.value)
        return suspect

    def _has_a_culprit_inside(self, source: Source, outer: ast.AST) -> bool:
        nodes = (culprit.node for culprit in self.failure.blame.culprits)
        return any(node and node is not outer and source.is_inside(node, outer) for node in nodes)

    def _is_of_the_check(self, culprit: Written) -> bool:
        """Whether a literal belongs to a guard of the user's own, and not to what it tests."""
        verdict = self.failure.verdict
        places = (place for place in (verdict.guard, verdict.site) if place)
        tests = (place.node for place in places if isinstance(place.node, ast.expr | ast.Raise))
        if any(node is culprit.node for test in tests for node in ast.walk(test)):
            return True
        return any(t.operator == "in" and culprit in t.other.deps for t in verdict.comparisons)

    def _pass_directly(self, suspect: Suspect, operand: Operand, value: object) -> None:
        """Completes a suspect that makes up a whole argument."""
        suspect.option = self._option_of(operand) or suspect.option
        argument = operand.node.value if isinstance(operand.node, ast.keyword) else operand.node
        is_spread = isinstance(argument, ast.Starred) or getattr(operand.node, "arg", "") is None
        source, node = suspect.source, suspect.node
        parts = (each.node for each in written(operand.value_deps))
        is_whole = isinstance(node, _OPERATIONS) and all(
            part and source.is_inside(part, node) for part in parts
        )
        is_copy = is_whole or (type(suspect.value) is type(value) and suspect.value == value)
        suspect.value = value
        if is_spread and suspect.option and not is_copy:
            suspect.source, suspect.node = suspect.option.source, suspect.option.value
        if is_spread or argument is None:
            return
        if not is_copy and self._follows_a_loop(argument):
            suspect.value, suspect.option = Ellipsis, None
        elif not is_copy:
            suspect.source, suspect.node = self.source, argument
        else:
            suspect.use = argument

    def _pass_inside(self, suspect: Suspect, operand: Operand | None) -> None:
        """Completes a suspect that is in a container or an object, or is a wrapper's default."""
        source, node = suspect.source, suspect.node
        while isinstance(source.parents[node], (*_DISPLAYS, ast.IfExp)):
            node = source.parents[node]
        suspect.option = option_at(source, node)
        if suspect.option is not None:
            return
        options = [each for read in reads_of(source, node) if (each := option_at(source, read))]
        inside = [each for each in options if source.is_inside(each.key, self.failure.node)]
        if len(inside or options) == 1:
            suspect.option = (inside or options)[0]
            is_default = parameter_of(source, node) is not None
            if source is self.source and node is suspect.node and not is_default:
                suspect.use = suspect.option.value
        elif operand is not None:
            suspect.option = self._option_of(operand)

    def _follows_a_loop(self, argument: ast.AST) -> bool:
        """Whether an argument is computed from a loop's variable, so that no literal can do."""
        around = list(self.source.ancestors(argument))
        loops = [*around, *(each for node in around for each in getattr(node, "generators", ()))]
        targets = (each.target for each in loops if isinstance(each, ast.For | ast.comprehension))
        variables = {n.id for each in targets for n in ast.walk(each) if isinstance(n, ast.Name)}
        return any(isinstance(n, ast.Name) and n.id in variables for n in ast.walk(argument))

    def _option_of(self, operand: Operand) -> NamedValue | None:
        for name in written(operand.name_deps):
            if not isinstance(name.place, Span):
                source = self._source(name.place[0])
                if name.place[1] in source.parents:
                    return option_at(source, name.place[1])
        return option_at(self.source, operand.node) if operand.node else None


def _is_an_option(culprit: Written, value: Value, depth: int = 4) -> bool:
    if type(value) is Union:
        return culprit in deep_deps(value)
    children = children_of(value) if depth else ()
    return any(_is_an_option(culprit, child, depth - 1) for child in children)


def _literal(node: ast.AST) -> object:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            return -number
    return Ellipsis
