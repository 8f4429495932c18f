"""Reads what a release accepts off its source: the flags of its parsers, and its keywords."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from willraise.analysis.commands import runs
from willraise.analysis.commands.lines import Line
from willraise.analysis.environment.evaluator import Evaluator
from willraise.analysis.environment.programs import member_at
from willraise.base.findings import Kind
from willraise.base.machines import Machine
from willraise.catalog import Library
from willraise.catalog.facts import Flag
from willraise.catalog.history import Interface
from willraise.catalog.libraries import EntryPoint
from willraise.catalog.routes import Route
from willraise.engine.checking import units
from willraise.engine.interpreter import calls, snippets
from willraise.engine.loading import modules
from willraise.engine.syntax.nodes import parameters_of
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import Class, Table, Unknown, string_of
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import OutOfSteps, Run, Stop
from willraise.models.parsers.interface import ANY_WORDS, Parameter
from willraise.sources import Sources
from willraise.sources.parsing.outline import body_of

_NO_KEYWORD = "no_such_keyword"


def interface_of(evaluator: Evaluator, library: Library) -> Interface:
    """That of the release which the evaluator reads."""
    servers = library.server.commands if library.server else ()
    routes = {" ".join(words): route for words, route in evaluator.routes.commands.items()}
    own = [routes[library.server.plain_command]] if library.server else []
    flags = frozenset(map(_flag, _flags_of(evaluator, own[0]))) if own else frozenset()
    others = {r for n, r in routes.items() if r.library == library.name and n not in servers}
    names = {
        name for route in others for each in _flags_of(evaluator, route) for name in each.flags
    }
    names -= {name for flag in flags for name in flag.names}
    found = {point.paths[0]: _keywords(evaluator, point) for point in library.entry_points}
    keywords = {path: each for path, each in found.items() if each}
    return Interface(flags, frozenset(names), keywords, architectures_of(evaluator, library))


def architectures_of(evaluator: Evaluator, library: Library) -> frozenset[str]:
    """Those of the models that the release has a class for."""
    package, is_scattered, name = (library.architectures or "").partition(".*.")
    if is_scattered:
        return frozenset(_listed(evaluator.sources, package, name))
    module = snippets.snippet_module("<architectures>")
    with units.running(evaluator.program, module, units.Options()) as run:
        table = member_at(run, package) if package else None
        keys = (each.key for each in table.entries.values()) if type(table) is Table else ()
        return frozenset(filter(None, map(string_of, keys)))


def _listed(sources: Sources, package: str, name: str) -> Iterator[str]:
    """The names in what each module of a package assigns to `name`."""
    home = sources.find(package)
    for module in sources.mentions(home, name) if home else ():
        is_inside = module.name.startswith(f"{package}.")
        parsed = sources.parse(module.path) if is_inside and module.path else None
        for statement in parsed.tree.body if parsed else ():
            match statement:
                case ast.Assign([ast.Name(target)], value) if target == name:
                    yield from (each.id for each in ast.walk(value) if type(each) is ast.Name)


def _flags_of(evaluator: Evaluator, route: Route) -> list[Parameter]:
    line = Line(route, (ANY_WORDS,), (), (), mounts=(), machine=Machine())
    views = runs.evaluate(evaluator, line, graded=False).parsers
    return [each for view in views[-1:] for each in view.parameters if each.flags]


def _flag(parameter: Parameter) -> Flag:
    """A converter may make a listed choice of any text, so its choices say nothing of the words."""
    is_plain = parameter.type is None and not parameter.has_other_choices
    choices = sorted({each for each in parameter.choices if is_plain and isinstance(each, str)})
    names = tuple(sorted(parameter.flags, key=lambda name: not name.startswith("--")))
    return Flag(names, parameter.dest, parameter.nargs, parameter.type, tuple(choices))


def _keywords(evaluator: Evaluator, point: EntryPoint) -> frozenset[str]:
    """Of one that is `like` another, only its own. Of any other, all or none."""
    module = snippets.snippet_module("<keywords>")
    with units.running(evaluator.program, module, units.Options()) as run:
        callees = (modules.resolve(run, path) for path in point.paths)
        cls = next((each for each in callees if type(each) is Class), None)
        if cls is None:
            return frozenset()
        return frozenset(_offered(run, cls) or (_named_by(cls) if point.like else ()))


def _offered(run: Run, cls: Class) -> tuple[str, ...]:
    """What the class would have taken in place of a keyword that it refuses."""
    try:
        calls.call(run, cls, Arguments([], {_NO_KEYWORD: Unknown()}))
    except Raised as raised:
        return raised.candidates if raised.kind is Kind.UNKNOWN_ARGUMENT else ()
    except (OutOfSteps, Stop):
        pass
    return ()


def _named_by(cls: Class) -> Iterator[str]:
    """A constructor's parameters, and the names that it takes out of its other keywords."""
    methods = (
        each for each in (cls.node.body if cls.node else ()) if type(each) is ast.FunctionDef
    )
    for method in (each for each in methods if each.name == "__init__"):
        parameters, rest = parameters_of(method), method.args.kwarg
        yield from (each.arg for each in parameters[1:] if each not in (method.args.vararg, rest))
        for node in (each for statement in body_of(method) for each in ast.walk(statement)):
            match node:
                case ast.Call(ast.Attribute(ast.Name(table), "pop"), [ast.Constant(str(name)), *_]):
                    if rest and table == rest.arg:
                        yield name
