"""Names the flags, keywords and request fields that a user can change to get past a check."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from willraise.analysis.explain.files import files_with
from willraise.analysis.explain.guards import assigned, declared_by, names_in
from willraise.analysis.explain.sites import Function, Role, Site
from willraise.base.findings import Kind
from willraise.catalog import Entry
from willraise.catalog.facts import Facts
from willraise.sources import Sources

_FLAG = re.compile(r"--[\w-]+")
_REMEDIES = 5
_FILES_TRACED = 15
_NAMES_TRACED = 3


@dataclass(frozen=True)
class Options:
    """What one library lets its users set."""

    sources: Sources
    library: str
    facts: Facts
    homes: Collection[str] = ()
    """The modules whose classes declare the options."""
    request_fields: Collection[str] = ()
    """Empty unless the error is a server's answer."""

    def blamed(self, message: str, site: Site | None, entry: Entry | None) -> list[str]:
        """The options of an error, by their names as keywords."""
        words, flags = re.findall(r"\w+", message), set(_FLAG.findall(message))
        mentioned = [flag.dest for flag in self.facts.flags if not flags.isdisjoint(flag.names)]
        # A plain word such as "model" is not a mention of the option.
        mentioned += [word for word in words if "_" in word and word in self._public]
        read = list(_names_read(self.sources, site)) if site else []
        if entry and entry.options:
            named = [name for name in entry.options if name in {*mentioned, *read, *words}]
            # Any side of a conflict can give way.
            if entry.kind is Kind.CONFLICT and len(entry.options) <= _REMEDIES:
                return list(dict.fromkeys([*named, *entry.options, *mentioned]))
            return named or list(entry.options)
        if site is None or not self._public:
            return list(dict.fromkeys([*mentioned, *read]))
        is_field = site.role is Role.DECLARED and self._declares_options(site)
        own = [n for n in read if n in self._public and ("_" in n or n in words or is_field)]
        own += [name for name in read if name in self.request_fields]
        traced = [] if mentioned else self._traced(site)
        return list(dict.fromkeys([*mentioned, *traced, *own]))

    def spelt(self, name: str, site: Site | None, entry: Entry | None) -> Iterator[str]:
        """The ways to set an option."""
        if name in self.request_fields:
            yield f'"{name}" in the request'
            return
        calls = self.facts.calls
        takers = [path for path, call in calls.items() if name in call.keywords]
        owner = site.function.partition(".")[0] if site else ""
        own = [path for path in takers if path.endswith(f".{owner}")]
        own = own or [path for path in takers if entry and path in entry.symbols]
        # An entry point that takes all the keywords of another is the usual way to it.
        needed = {keyword for path in own for keyword in calls[path].keywords}
        wider = [path for path in takers if needed <= calls[path].keywords.keys()]
        widest = sorted(wider, key=lambda path: len(calls[path].keywords))[-1:]
        # Later flags with the same destination are its older names.
        yield from [f.names[0] for f in self.facts.flags if f.dest == name and f.names][:1]
        yield from (f"{path.rpartition('.')[2]}({name}=...)" for path in widest or own)
        # Where the ways in are known, any other function is the library's own business.
        is_open = not self._public or (entry and name in entry.options)
        if site and is_open and not takers and (callee := _public_callee(site, name)):
            yield f"{callee}({name}=...)"

    def choices(self, name: str) -> tuple[str, ...]:
        """The only values that an option takes, if that is known."""
        flags = (flag.choices for flag in self.facts.flags if flag.dest == name)
        calls = self.facts.calls.values()
        keywords = (call.keywords[name].choices for call in calls if name in call.keywords)
        return tuple(map(repr, next(filter(None, (*flags, *keywords)), ())))

    @cached_property
    def _public(self) -> frozenset[str]:
        keywords = (name for call in self.facts.calls.values() for name in call.keywords)
        return frozenset([*keywords, *(f.dest for f in self.facts.flags), *self.request_fields])

    def _declares_options(self, site: Site) -> bool:
        module = f"{self.sources.identify(site.path).name}."
        is_entry_point = any(path.endswith(f".{site.function}") for path in self.facts.calls)
        return is_entry_point or any(module.startswith(f"{home}.") for home in self.homes)

    def _traced(self, site: Site) -> list[str]:
        """The options that are copied, under another name, into attributes that a check prints."""
        printed = (n.value for n in ast.walk(site.node) if isinstance(n, ast.FormattedValue))
        names = [n.attr for n in printed if isinstance(n, ast.Attribute) and "_" in n.attr]
        traced = []
        for name in [each for each in names if each not in self._public][:_NAMES_TRACED]:
            paths = files_with(self.sources, [self.library], f".{name} = ", f" {name}=")
            trees = filter(None, map(self.sources.parse, paths[:_FILES_TRACED]))
            copied = (origin for parsed in trees for origin in _copied_to(name, parsed.tree))
            origins = Counter(each for each in copied if "_" in each and each in self._public)
            traced += [origin for origin, _ in origins.most_common(1)]
        return traced


def _names_read(sources: Sources, site: Site) -> Iterator[str]:
    """What a check tests, with the attributes that its variables were copied from."""
    yield from declared_by(site)
    for name in names_in(site.condition) if site.condition else ():
        yield name
        values = assigned(name, site.scopes[-1]) if site.scopes else []
        for value in [*values, *_passed_as(name, sources, site)]:
            yield from [value.attr] if isinstance(value, ast.Attribute) else ()


def _passed_as(name: str, sources: Sources, site: Site) -> Iterator[ast.expr]:
    """What the site's own file passes for a parameter of its function."""
    function, parsed = site.scopes[-1] if site.scopes else None, sources.parse(site.path)
    if not (parsed and isinstance(function, Function) and _takes(function, name)):
        return
    arguments = (*function.args.posonlyargs, *function.args.args)
    parameters = [each.arg for each in arguments if each.arg not in ("self", "cls")]
    for node in ast.walk(parsed.tree):
        match node:
            case ast.Call(ast.Name(callee) | ast.Attribute(_, callee)) if callee == function.name:
                yield from (v for p, v in zip(parameters, node.args, strict=False) if p == name)
                yield from (each.value for each in node.keywords if each.arg == name)


def _copied_to(name: str, tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.keyword(target, ast.Name(origin) | ast.Attribute(_, origin)) | ast.Assign(
                [ast.Attribute(_, target)], ast.Name(origin) | ast.Attribute(_, origin)
            ) if target == name:
                yield origin


def _public_callee(site: Site, name: str) -> str | None:
    """The function of a site if a user may call it, or else its class, if that takes the name."""
    match site.scopes:
        case (*_, ast.FunctionDef() | ast.AsyncFunctionDef() as function) if _takes(
            function, name
        ) and not any(each.name.startswith("_") for each in site.scopes):
            return site.function
        case (ast.ClassDef() as owner, *_) if not owner.name.startswith("_"):
            for node in owner.body:
                is_field = isinstance(node, ast.AnnAssign) and names_in(node.target) == [name]
                is_constructor = isinstance(node, Function) and node.name == "__init__"
                if is_field or (is_constructor and _takes(node, name)):
                    return owner.name
    return None


def _takes(function: ast.AST, name: str) -> bool:
    arguments = ast.walk(function.args) if isinstance(function, Function) else ()
    return any(isinstance(node, ast.arg) and node.arg == name for node in arguments)
