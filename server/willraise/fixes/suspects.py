"""The values to blame for a failure, and the places at which each can be changed."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from willraise.base.findings import Edit, Span
from willraise.engine.checking.blame import Operand
from willraise.engine.checking.checker import Failure
from willraise.engine.values.kinds import Const
from willraise.engine.values.origins import Written, written
from willraise.fixes import elements
from willraise.fixes.limits import Limits, limits_of, tested_value
from willraise.fixes.literals import is_writable, spell, with_value
from willraise.fixes.options import NamedValue, find, option_at, options_in
from willraise.fixes.source import Source
from willraise.fixes.uses import Uses, parameter_of, reads_of
from willraise.sources import Parsed

_MAX_SUSPECTS = 4
_OPERATIONS = (ast.UnaryOp, ast.BinOp, ast.JoinedStr, ast.FormattedValue)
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
    limits: Limits = field(default_factory=Limits)

    @property
    def name(self) -> str | None:
        """The option that it is the value of."""
        return self.option.name if self.option else None


class Scene:
    """A failure, with the text around it."""

    def __init__(self, failure: Failure, is_read_elsewhere: Callable[[Source, str], bool]) -> None:
        parsed = failure.frame.module.parsed
        assert parsed is not None
        self._sources: dict[int, Source] = {}
        self.failure = failure
        self.source = self._source(parsed)
        is_direct = any(type(operand.value) is Const for operand in failure.blame.operands)
        self.uses = Uses(self.source, failure.node, is_read_elsewhere, not is_direct)
        found: dict[ast.AST, Suspect] = {}
        for culprit in failure.blame.culprits:
            if len(found) < _MAX_SUSPECTS and (suspect := self._suspect(culprit)):
                found.setdefault(suspect.option.key if suspect.option else suspect.node, suspect)
        self.suspects = list(found.values())
        """The likeliest first."""

    def with_value(self, suspect: Suspect, value: object) -> list[Edit]:
        """Changes a value where it is written if nothing else uses it, and else at the call."""
        source, call = suspect.source, self.failure.node
        if self.uses.is_shared(source, suspect.node):
            if suspect.use is not None:
                return [with_value(self.source, suspect.use, value)]
            text = spell(value, self.source.quote)
            parameter = parameter_of(source, suspect.node)
            if parameter and isinstance(call, ast.Call):
                return elements.append(self.source, call, f"{parameter[0]}={text}")
            spread = suspect.operand.node if suspect.operand else None
            if isinstance(spread, ast.keyword) and suspect.operand and spread.arg is None:
                key = spell(suspect.operand.key, self.source.quote)
                if type(suspect.operand.value) is Const:
                    merged = f"{{**{self.source.of(spread.value)}, {key}: {text}}}"
                    return [self.source.replace(spread.value, merged)]
        return [with_value(source, suspect.node, value)]

    def is_local(self, edits: list[Edit], source: Source, node: ast.AST) -> bool:
        """Whether edits that concern a node leave every other use of it as it is."""
        place = source.lines.node_span(node)
        touched = any(edit.span.overlaps(place) for edit in edits)
        return not touched or not self.uses.is_shared(source, node)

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

    def _source(self, parsed: Parsed) -> Source:
        return self._sources.setdefault(id(parsed.tree), Source(parsed))

    def _suspect(self, culprit: Written) -> Suspect | None:
        if culprit.data or isinstance(culprit.place, Span):
            return None
        source, node = self._source(culprit.place[0]), culprit.place[1]
        operands = self.failure.blame.operands
        operand = next((o for o in operands if culprit in o.value_deps | o.name_deps), None)
        if node not in source.parents or (operand is None and self._is_of_the_check(culprit)):
            return None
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
        if not is_writable(suspect.value):
            suspect.value = Ellipsis
        suspect.limits = limits_of(self.failure.verdict, culprit, suspect.value)
        return suspect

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
        elif not self._is_looped_over(source, node):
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

    def _is_looped_over(self, source: Source, node: ast.AST) -> bool:
        """Whether the call may get other values on other passes, which a literal would lose."""
        is_one_of_many = any(isinstance(n, (*_DISPLAYS, ast.Dict)) for n in source.ancestors(node))
        return is_one_of_many and any(map(_is_loop, self.source.ancestors(self.failure.node)))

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


def _is_loop(node: ast.AST) -> bool:
    return isinstance(node, ast.For | ast.While) or hasattr(node, "generators")


def _literal(node: ast.AST) -> object:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            return -number
    return Ellipsis
