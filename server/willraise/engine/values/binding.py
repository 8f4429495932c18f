"""Matching a call's arguments to parameters, with CPython's errors."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field

from willraise.base.findings import Kind
from willraise.engine.syntax.nodes import FunctionNode, default_nodes
from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.joins import join
from willraise.engine.values.kinds import (
    Const,
    Entries,
    Entry,
    Many,
    Maybe,
    Table,
    Unknown,
    Value,
    deps_of,
    plain,
)
from willraise.engine.values.origins import DEFAULTED, NO_DEPS, Deps
from willraise.engine.values.raising import Raised, error
from willraise.engine.values.run import Run


@dataclass
class Signature:
    """A function's parameters. `optional` are those that have a default."""

    positional: tuple[str, ...]
    keyword_only: tuple[str, ...] = ()
    optional: frozenset[str] = frozenset()
    positional_only: int = 0
    vararg: str | None = None
    kwarg: str | None = None
    keywords: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        self.keywords = frozenset((*self.positional[self.positional_only :], *self.keyword_only))


def signature_of(node: FunctionNode) -> Signature:
    """The signature of a definition."""
    args = node.args
    return Signature(
        tuple(arg.arg for arg in (*args.posonlyargs, *args.args)),
        tuple(arg.arg for arg in args.kwonlyargs),
        frozenset(default_nodes(node)),
        len(args.posonlyargs),
        args.vararg.arg if args.vararg else None,
        args.kwarg.arg if args.kwarg else None,
    )


def bind(
    run: Run,
    name: str,
    signature: Signature,
    arguments: Arguments,
    default: Callable[[str], Value],
    declared: tuple[Frame, ast.AST] | None = None,
) -> dict[str, Value]:
    """The value of each parameter. `default` is asked for the optional ones that are left out."""
    positional, args = signature.positional, arguments.args
    values = dict(zip(positional, args, strict=False))
    rest: Entries = {}
    try:
        for keyword, value in arguments.keywords.items():
            if keyword in signature.keywords and keyword not in values:
                values[keyword] = value
            else:
                _surplus_keyword(run, name, signature, arguments, keyword, rest)
        if len(args) > len(positional) and signature.vararg is None:
            raise _too_many(run, name, signature, args)
        if len(values) < len(positional) + len(signature.keyword_only) or not arguments.exact:
            _fill(run, name, signature, arguments, default, values)
    except Raised as raised:
        if raised.declared is None and raised.kind is not None:
            raised.declared = declared
        raise
    if signature.vararg is not None:
        more = arguments.more
        if more and len(args) < len(positional):
            more = (Many(Unknown(deps_of(map(plain, more)))),)
        values[signature.vararg] = containers.make_tuple(run, (*args[len(positional) :], *more))
    if signature.kwarg is not None:
        if arguments.more_keywords:
            rest = containers.with_other_keys(rest, Unknown(why="unknown keywords"))
        values[signature.kwarg] = Table(run.state, dict, rest)
    return values


def _surplus_keyword(
    run: Run, name: str, signature: Signature, arguments: Arguments, keyword: str, rest: Entries
) -> None:
    value, deps = arguments.keywords[keyword], arguments.name_deps(keyword)
    if keyword not in signature.keywords and signature.kwarg is not None:
        rest[keyword] = Entry(Const(keyword, deps), plain(value), type(value) is not Maybe)
        return
    if type(value) is Maybe:
        run.doubts += 1
        return
    if keyword in signature.keywords:
        message = f"{name}() got multiple values for argument {keyword!r}"
        raise argument_error(run, message, Kind.CONFLICT, keyword, deps)
    if keyword in signature.positional:
        message = "got some positional-only arguments passed as keyword arguments: "
        raise argument_error(run, f"{name}() {message}{keyword!r}", Kind.UNKNOWN_ARGUMENT, "", deps)
    message = f"{name}() got an unexpected keyword argument {keyword!r}"
    raised = argument_error(run, message, Kind.UNKNOWN_ARGUMENT, keyword, deps)
    free = (*signature.positional[len(arguments.args) :], *signature.keyword_only)
    raised.candidates = tuple(n for n in free if n not in arguments.keywords)
    raise raised


def argument_error(
    run: Run, message: str, kind: Kind, subject: str, deps: Deps = NO_DEPS
) -> Raised:
    """The TypeError for arguments that don't fit a signature."""
    raised = error(run, TypeError, message, deps)
    raised.kind, raised.subject = kind, subject or None
    return raised


def _too_many(run: Run, name: str, signature: Signature, args: list[Value]) -> Raised:
    most = len(signature.positional)
    least = sum(parameter not in signature.optional for parameter in signature.positional)
    takes = f"from {least} to {most}" if least < most else str(most)
    plural = "" if takes == "1" else "s"
    given = f"{len(args)} {'was' if len(args) == 1 else 'were'} given"
    message = f"{name}() takes {takes} positional argument{plural} but {given}"
    return argument_error(run, message, Kind.UNKNOWN_ARGUMENT, "", args[most].deps)


def _fill(
    run: Run,
    name: str,
    signature: Signature,
    arguments: Arguments,
    default: Callable[[str], Value],
    values: dict[str, Value],
) -> None:
    for kind, group in (
        ("positional", signature.positional),
        ("keyword-only", signature.keyword_only),
    ):
        missing = []
        by_position = bool(arguments.more) and kind == "positional"
        for parameter in group:
            given = values.get(parameter)
            if given is not None and type(given) is not Maybe:
                continue
            if by_position or (arguments.more_keywords and parameter in signature.keywords):
                values[parameter] = Unknown(why="may be among the unknown arguments")
            elif parameter in signature.optional:
                value = defaulted(default(parameter))
                values[parameter] = value if given is None else join(plain(given), value)
            elif given is not None:
                values[parameter] = plain(given)
            else:
                missing.append(parameter)
        if missing:
            raise _missing(run, name, kind, missing)
    if not arguments.exact:
        run.doubts += 1


def defaulted(value: Value) -> Value:
    """A default, marked as having applied because the caller gave nothing."""
    if type(value) is Const:
        return Const(value.value, value.deps | DEFAULTED if value.deps else DEFAULTED)
    return value


def _missing(run: Run, name: str, kind: str, parameters: list[str]) -> Raised:
    quoted = [repr(parameter) for parameter in parameters]
    listed = (
        " and ".join(quoted) if len(quoted) < 3 else f"{', '.join(quoted[:-1])}, and {quoted[-1]}"
    )
    count = f"{len(quoted)} required {kind} argument{'s' if len(quoted) > 1 else ''}"
    message = f"{name}() missing {count}: {listed}"
    return argument_error(run, message, Kind.MISSING_ARGUMENT, parameters[0], DEFAULTED)
