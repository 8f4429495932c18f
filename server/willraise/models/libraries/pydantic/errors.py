"""`ValidationError`, and the exceptions of validators that pydantic turns into one."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from willraise.models.members import argument, methods, unknown_result
from willraise.models.toolkit import (
    Arguments,
    Catch,
    Deps,
    Instance,
    Raised,
    Run,
    Seq,
    Unknown,
    Value,
    attributes,
    calls,
    construction,
    containers,
    forgetting,
    host_class,
    inheritance,
    model_class,
    strings,
    with_deps,
)

_MAX_SHOWN = 60


def _text(run: Run, arguments: Arguments) -> Value:
    exception = argument(arguments, 0)
    text = exception.slots.get("<text>") if type(exception) is Instance else None
    return text or strings.partly(strings.GAP, exception)


VALIDATION_ERROR = model_class(
    "pydantic_core.ValidationError",
    methods(
        "ValidationError",
        __str__=_text,
        __repr__=_text,
        **dict.fromkeys(("errors", "error_count", "json", "__getattr__"), unknown_result()),
    ),
    host_class(ValueError),
    complete=True,
)
VALIDATION_ERROR.construct = construction.opaque_constructor
_WRAPPED = Seq(None, tuple, (host_class(ValueError), host_class(AssertionError)))


class Invalid(Raised):
    """A `ValidationError`, which is told where it happened on its way out."""

    def __init__(self, run: Run, problem: str, deps: Deps, got: str = "") -> None:
        super().__init__(run, Instance(run.state, VALIDATION_ERROR), deps)
        self.problem = problem
        self.got = got
        self.path: tuple[str, ...] = ()
        self.complete = False
        """Whether the message has all that it needs."""
        self.mentioned = deps
        self.render()

    def render(self) -> None:
        """Writes the message. To the analysed code it is unknown, since the real one is longer."""
        assert type(self.exception) is Instance
        path = f"{'.'.join(self.path)}: " if self.path else ""
        text = strings.partly(path + self.problem + (f", got {self.got}" if self.got else ""))
        text.deps = self.mentioned
        self.exception.slots.update({"<text>": text, "args": Seq(None, tuple, ())})


class Trial(NamedTuple):
    """How an attempt at validation went. A result that isn't `sure` might have been an error."""

    result: Value | None
    error: Raised | None
    sure: bool


def invalid(run: Run, value: Value, expected: str) -> Invalid:
    """The error for a value that isn't what it should be."""
    got = strings.shown(strings.to_repr(run, value, 2)) if type(value) is not Instance else ""
    got = got if len(got) <= _MAX_SHOWN else got[:_MAX_SHOWN] + strings.GAP
    deps = value.deps or containers.deep_deps(value, 1)
    return Invalid(run, f"Input should {expected}", deps, "" if got == strings.GAP else got)


def unsure(run: Run, value: Value, why: str = "pydantic may convert it") -> Unknown:
    """The result of a validation that can't be worked out."""
    run.doubts += 1
    result = Unknown(value.deps, why=getattr(value, "why", "") or why)
    result.aliases = forgetting.mutable_boxes([value])
    return result


def locate(raised: Raised, part: str, last: bool = False) -> None:
    """Puts a class's, a field's or a key's name in front of an error's path."""
    for way in (raised, *raised.others):
        if isinstance(way, Invalid) and not way.complete:
            way.path, way.complete = (part, *way.path), last
            way.render()


def attempt(run: Run, action: Callable[[], Value]) -> Trial:
    """Runs a validation. Exceptions other than `ValidationError` pass through."""
    frame, node, guard, speculation = run.frame, run.node, run.guard, run.speculation
    doubts, dropped = run.doubts, len(run.dropped)
    run.catches.append(_WATCH)
    try:
        result = action()
    except Invalid as error:
        run.frame, run.node, run.guard, run.speculation = frame, node, guard, speculation
        return Trial(None, error, True)
    finally:
        run.catches.pop()
        if len(run.dropped) > dropped:
            run.doubts += 1
            del run.dropped[dropped if not run.catches else len(run.dropped) :]
    return Trial(result, None, run.doubts == doubts)


_WATCH = Catch(list)
"""Catches nothing, but has the engine keep the paths that raise under an unknown condition."""


def call_validator(run: Run, function: Value, *args: Value) -> Value:
    """Calls the library's own code from within validation."""
    frame, node, guard, speculation = run.frame, run.node, run.guard, run.speculation
    dropped = len(run.dropped)
    try:
        return calls.invoke(run, function, *args)
    except Raised as raised:
        run.frame, run.node, run.guard, run.speculation = frame, node, guard, speculation
        ways = [_wrapped(run, way) for way in (raised, *raised.others)]
        ways[0].others = tuple(ways[1:])
        raise ways[0] from None
    finally:
        # What was dropped would come out as another class, which a handler may well catch.
        run.doubts += len(run.dropped) > dropped


def _wrapped(run: Run, raised: Raised) -> Raised:
    if isinstance(raised, Invalid) or raised.remote:
        return raised
    caught = inheritance.is_instance(run, raised.exception, _WRAPPED)
    if caught is False:
        return raised
    if caught is None or type(raised.exception) is not Instance:
        run.doubts += 1
        return Raised(run, Unknown(why="an exception that pydantic may wrap"))
    text = strings.to_str(run, raised.exception)
    args = attributes.probe(run, raised.exception, "args")
    text = with_deps(text, containers.deep_deps(args, 2)) if args else text
    problem = strings.shown(text)
    if problem == strings.GAP and raised.exception.cls is host_class(AssertionError):
        problem = "Assertion failed"
    wrapper = Invalid(run, problem, frozenset())
    wrapper.cause, wrapper.complete, wrapper.mentioned = raised, True, text.deps
    wrapper.render()
    raised.others = ()
    return wrapper
