"""The requests that Python makes: with `post(url, json=...)`, or through the OpenAI client."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from willraise.analysis.requests.bodies import Datum, Request, of_value
from willraise.engine.syntax import identities
from willraise.engine.syntax.nodes import last_name
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import Maybe, Unknown, Value, string_of
from willraise.engine.values.origins import written
from willraise.engine.values.run import Run
from willraise.launch.mapped import UNKNOWN
from willraise.sources import Parsed

_CLIENTS = ("openai.OpenAI", "openai.AsyncOpenAI", "openai.Client", "openai.AsyncClient")
_METHODS = {".chat.completions.create": "/chat/completions", ".completions.create": "/completions"}
_NOT_SENT = ("extra_body", "extra_headers", "extra_query", "timeout")
_HTTP_PACKAGES = ("requests", "httpx", "httpx2", "aiohttp")


class ClientCalls:
    """An observer of such calls. `lines` are where they are."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        nodes = list(ast.walk(parsed.tree))
        imports = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
        names = {
            alias.asname or alias.name: identities.imported_as(node, alias)
            for node in imports
            for alias in node.names
        }
        has_http = any(each.partition(".")[0] in _HTTP_PACKAGES for each in names.values())
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        self._clients = {_at(each) for each in calls if _dotted(each.func, names) in _CLIENTS}
        self._posts = {_at(each) for each in calls if has_http and _is_post(each)}
        self._makers: dict[str, list[ast.expr | None]] = {}
        for target, value in (pair for node in nodes for pair in _bindings(node)):
            self._makers.setdefault(target, []).append(value)
        self._creates = {_at(each) for each in calls if self._clients and _method_of(each)}
        self.lines = sorted({line for line, _, _ in self._clients | self._posts | self._creates})
        self._bases: dict[tuple[int, int, int], set[str | None]] = {}
        self._made: list[tuple[ast.Call, Request]] = []

    def __call__(self, run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
        place, span = _at(node), self._parsed.lines.node_span(node.func)
        if run.frame.module.parsed is None or run.frame.module.parsed.path != self._parsed.path:
            return
        if place in self._clients:
            base = arguments.keywords.get("base_url")
            self._bases.setdefault(place, set()).add(_text(base) if base else None)
        elif place in self._posts:
            url = arguments.get(0, "url")
            body = of_value(arguments.keywords.get("json") or Unknown())
            self._made.append((node, Request(span, _text(url or Unknown()), body)))
        elif place in self._creates:
            self._made.append((node, Request(span, None, _body(arguments))))

    def requests(self) -> Iterator[Request]:
        """Once the file has been evaluated."""
        for node, request in self._made:
            if request.body.value is not dict:
                continue
            if request.url is not None:
                yield request
            elif (method := _method_of(node)) and (base := self._base_of(method[0])):
                yield replace(request, url=base.rstrip("/") + method[1])

    def _base_of(self, receiver: ast.expr) -> str | None:
        """The address of a client, if all that the file binds to its name agree on one."""
        made = (
            [receiver]
            if isinstance(receiver, ast.Call)
            else self._makers.get(ast.unparse(receiver))
        )
        places = (_at(each) if isinstance(each, ast.Call) else None for each in made or ())
        bases = {base for place in places for base in (place and self._bases.get(place)) or {None}}
        return bases.pop() if len(bases) == 1 else None


def _body(arguments: Arguments) -> Datum:
    """The keywords, with those of `extra_body` on top."""
    parts = {}
    for name, value in arguments.keywords.items():
        key = Datum(name, next((each.span for each in written(arguments.name_deps(name))), None))
        if name not in _NOT_SENT and type(value) is not Maybe:
            parts[name] = of_value(value, key)
    extra = (
        of_value(arguments.keywords["extra_body"]) if "extra_body" in arguments.keywords else None
    )
    if extra and extra.value is not None and (extra.value is not dict or extra.is_open):
        return Datum()
    parts |= {str(each.key.value): each for each in (extra.parts if extra else ()) if each.key}
    return Datum(dict, None, tuple(parts.values()), is_open=not arguments.exact)


def _text(value: Value) -> str:
    return string_of(value) or UNKNOWN


def _at(node: ast.Call) -> tuple[int, int, int]:
    return node.lineno, node.col_offset, node.end_col_offset or 0


def _dotted(node: ast.expr, imported: dict[str, str]) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value, imported)}.{node.attr}"
    return imported.get(node.id, "") if isinstance(node, ast.Name) else ""


def _is_post(node: ast.Call) -> bool:
    return last_name(node.func) == "post" and any(each.arg == "json" for each in node.keywords)


def _method_of(node: ast.Call) -> tuple[ast.expr, str] | None:
    """The client and the path."""
    for ending, path in _METHODS.items():
        receiver = node.func
        for name in reversed(ending.split(".")[1:]):
            is_so = isinstance(receiver, ast.Attribute) and receiver.attr == name
            receiver = receiver.value if is_so and isinstance(receiver, ast.Attribute) else node
        if receiver is not node:
            return receiver, path
    return None


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.expr | None]]:
    if isinstance(node, ast.Assign):
        yield from ((ast.unparse(target), node.value) for target in node.targets)
    elif isinstance(node, ast.AnnAssign) and node.value:
        yield ast.unparse(node.target), node.value
    elif isinstance(node, ast.withitem) and node.optional_vars:
        yield ast.unparse(node.optional_vars), node.context_expr
    elif isinstance(node, ast.For | ast.AsyncFor | ast.comprehension):
        yield from ((each.id, None) for each in ast.walk(node.target) if isinstance(each, ast.Name))
    elif isinstance(node, ast.arg):
        yield node.arg, None
