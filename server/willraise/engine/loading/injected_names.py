"""Tells when other code fills a module with names that its own text doesn't show."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from willraise.engine.interpreter import expressions
from willraise.engine.loading import modules, sharing
from willraise.engine.syntax.nodes import last_name, source_of, statements_in
from willraise.engine.syntax.summaries import READERS
from willraise.engine.values import module_files
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Function, Module, Value
from willraise.engine.values.run import Run

_NAMES_ITSELF = re.compile(r"\b__(?:name|spec|package)__\b|_?getframe\b|current_?(?:frame|module)")
_FILLS = re.compile(
    r"\bf_(?:globals|locals)(?:\.update|\[.*\] *=[^=]|\)| *$)"
    r"|(?i:mod\w*)\.__dict__(?:\.update|\[.*\] *=[^=])"
    r"|\b(?:setattr|vars)\(\s*(?:\w*(?i:mod|pkg|package)\w*\s*[,)]|sys\.modules|importlib\.)"
    r"|sys\.modules\[\w+\] *=[^=]|= *sys\.modules\[name\]",
    re.MULTILINE,
)


def is_filled(run: Run, module: Module) -> bool:
    """Whether a call or a decorator at the module's top level, or a child, may add names to it."""
    if "filled" not in module.cache:
        module.cache["filled"] = False
        try:
            is_open = is_taken_over(run, module) or _is_filled_by_a_call(run, module)
        except BaseException:
            del module.cache["filled"]
            raise
        module.cache["filled"] = is_open
    return bool(module.cache["filled"])


def is_taken_over(run: Run, package: Module) -> bool:
    """Whether a package imports a child that gets hold of it through `sys.modules`."""
    paths = (child.file.path for child in _imported_children(run, package))
    texts = (run.program.sources.files.read_text(path) or "" for path in paths if path)
    return any("sys.modules[__package__]" in t or names_its_entry(package, t) for t in texts)


def is_replaced(module: Module) -> bool:
    """Whether a module puts a proxy in its place, which may give something else for a name."""
    if "replaced" not in module.cache:
        module.cache["replaced"] = "\nsys.modules[__name__] =" in getattr(module.parsed, "text", "")
    return bool(module.cache["replaced"])


def names_its_entry(module: Module, text: str) -> bool:
    """Whether a text gets hold of a module, or replaces it, through `sys.modules`."""
    return any(f"sys.modules[{quote}{module.name}{quote}]" in text for quote in "'\"")


def _imported_children(run: Run, package: Module) -> Iterator[Module]:
    """The children that are imported whole, as one is for what its import does."""
    namespace = package.namespace
    for node in statements_in(namespace.body) if namespace and package.file.folders else ():
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name.removeprefix(f"{package.name}.") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            is_own = module_files.absolute_name(package, node) == package.name
            names = [alias.name for alias in node.names if is_own]
        yield from filter(None, (modules.submodule(run, package, name) for name in names))


def _is_filled_by_a_call(run: Run, module: Module) -> bool:
    namespace = module.namespace
    if namespace is None:
        return False
    callees: dict[str, ast.expr] = {}
    for node in statements_in(namespace.body):
        uses = [*getattr(node, "decorator_list", ())]
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            uses = [node.value] if last_name(node.value) not in READERS else []
            given = [*node.value.args, *node.value.keywords] if uses else []
            if any(_NAMES_ITSELF.search(ast.unparse(value)) for value in given):
                return True
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Call):
            first = node.value.args[0] if node.value.args else None
            is_named = isinstance(first, ast.Name) and first.id == "__name__"
            uses = [node.value] if is_named and "log" not in last_name(node.value).lower() else []
        for use in uses:
            callee = use.func if isinstance(use, ast.Call) else use
            callees[ast.unparse(callee)] = callee
    named = (callee for text, callee in callees.items() if "(" not in text)
    return any(_fills(run, namespace.scope, callee) for callee in named)


def _fills(run: Run, scope: Frame, callee: ast.expr) -> bool:
    def evaluate(inner: Run) -> Value:
        return expressions.evaluate(inner, callee, scope)

    value, _ = sharing.evaluate(run, scope, evaluate)
    function = getattr(value, "function", value)
    if type(function) is not Function or function.scope.module.file.stdlib:
        return False
    return _FILLS.search(source_of(function.scope.module, function.node)) is not None
