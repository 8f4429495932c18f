"""The functions that a test runner calls before a test."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from willraise.engine.checking.references import Code
from willraise.engine.syntax import identities, picking
from willraise.engine.syntax.nodes import FunctionNode, parameters_of
from willraise.engine.values import module_files
from willraise.engine.values.kinds import Module
from willraise.engine.values.run import Run

_SET_UP = (
    *("setUp", "asyncSetUp", "setUpClass", "setUpModule"),
    *("setup_method", "setup_class", "setup_function", "setup_module"),
)
_DECORATORS = frozenset({"pytest.fixture", "pytest_asyncio.fixture"})


def before(run: Run, module: Module, test: FunctionNode) -> list[Code]:
    """The set-up functions of a test's file, and the fixtures that it gets, asked for or not."""
    homes = [module, *_conftests(run, module)]
    fixtures = [each for home in homes for each in _fixtures_in(home)]
    found = [code for code, _, is_automatic in fixtures if is_automatic]
    asking = [test, *filter(None, (code.function for code in found))]
    for function in asking:
        wanted = {arg.arg for arg in parameters_of(function)}
        asked = [code for code, name, _ in fixtures if name in wanted and code not in found]
        found += asked
        asking += filter(None, (code.function for code in asked))
    set_up = (node for name in _SET_UP for node in picking.functions_called(module, name))
    return [*found, *(Code(module, node, node) for node in set_up)]


def _conftests(run: Run, module: Module) -> Iterator[Module]:
    sources = run.program.sources
    for folder in module.file.path.parents if module.file.path else ():
        path = folder / "conftest.py"
        if path != module.file.path and sources.files.kind(path) == "file":
            conftest = module_files.module_of(run, sources.identify(path))
            yield from [conftest] if module_files.bindings_of(run, conftest) else []
        if folder == sources.root:
            return


def _fixtures_in(module: Module) -> Iterator[tuple[Code, str, bool]]:
    """Each fixture, with its name and whether every test gets it."""
    for function in picking.all_functions(module):
        for decorator in getattr(function, "decorator_list", ()):
            call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
            if identities.dotted_names(module, call.func) & _DECORATORS:
                options = {each.arg: getattr(each.value, "value", True) for each in call.keywords}
                name = options.get("name", getattr(function, "name", ""))
                yield Code(module, function, function), str(name), bool(options.get("autouse"))
