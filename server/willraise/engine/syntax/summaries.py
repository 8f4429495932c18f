"""What some code can do to objects, read off its syntax with no regard to order or conditions."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from willraise.base.facts import fact
from willraise.engine.syntax.module_source import ModuleSource
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    FunctionNode,
    body_nodes,
    parameters_of,
    statements_in,
)
from willraise.engine.syntax.operations import (
    ANY_NAME,
    ITEM,
    PLAIN,
    RESULT,
    UNSEEN,
    Bind,
    Call,
    Define,
    Hold,
    Operation,
    Store,
    Term,
    Terms,
    Text,
    Use,
)

Code = FunctionNode | ast.stmt
"""A function, or a statement of a module's top level."""

_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.MatMult: "matmul", ast.BitOr: "or", ast.BitXor: "xor", ast.BitAnd: "and"},
}
_TRUTH = ("__bool__", "__len__")
_UNARY = ("__neg__", "__pos__", "__invert__")
_EQUALITY = ("__eq__", "__ne__")
_ORDER = ("__lt__", "__le__", "__gt__", "__ge__")
_MEMBERSHIP = ("__contains__", "__eq__", "__hash__")
_COMPARISONS: dict[type, tuple[str, ...]] = {
    **{ast.Is: (), ast.IsNot: (), ast.Eq: _EQUALITY, ast.NotEq: _EQUALITY},
    **{ast.In: _MEMBERSHIP, ast.NotIn: _MEMBERSHIP},
}
_SHOWING = ("__format__", "__str__", "__repr__")
_CONTEXT = ("__enter__", "__exit__", "__aenter__", "__aexit__")


class Import(NamedTuple):
    """What an import statement binds one name to."""

    statement: ast.Import | ast.ImportFrom
    alias: ast.alias


@dataclass
class Summary:
    """The operations of one function or top-level statement, without those of inner functions."""

    operations: list[Operation] = field(default_factory=list)
    local: set[str] = field(default_factory=set)
    """The variables that hide any of the same name outside."""
    rebound: set[str] = field(default_factory=set)
    """The outer variables that it assigns."""
    imports: dict[str, Import] = field(default_factory=dict)
    is_whole: bool = True
    """False if a part didn't parse, and so may do anything."""


@fact
def of_function(module: ModuleSource, node: FunctionNode) -> Summary:
    """The summary of a function's body."""
    reader = _Reader(is_function=True)
    reader.summary.local.update(arg.arg for arg in parameters_of(node))
    if isinstance(node, ast.Lambda):
        reader.emit(Bind(RESULT, reader.terms(node.body)))
    else:
        reader.block(part for part in body_nodes(node) if isinstance(part, ast.stmt))
    return reader.finished(module, node)


@fact
def of_statement(module: ModuleSource, node: ast.stmt) -> Summary:
    """The summary of a statement at a module's top level."""
    reader = _Reader(is_function=False)
    reader.block([node])
    return reader.finished(module, node)


def _items(terms: Terms) -> Terms:
    return tuple(term.then(ITEM) for term in terms)


def _pattern(parts: Iterable[ast.expr]) -> Terms:
    """A string that is put together from parts."""
    texts = (getattr(part, "value", None) for part in parts)
    return (Term(Text("".join(text if type(text) is str else ANY_NAME for text in texts))),)


class _Reader:
    def __init__(self, is_function: bool) -> None:
        self.summary = Summary()
        self.emit = self.summary.operations.append
        self.is_function = is_function
        self.is_in_class = False
        self.bound: set[str] = set()
        self.declared: set[str] = set()

    def finished(self, module: ModuleSource, node: Code) -> Summary:
        summary = self.summary
        summary.rebound = self.bound & self.declared if self.is_function else self.bound
        summary.local |= self.bound - summary.rebound
        first, last = node.lineno, node.end_lineno or 0
        broken = module.parsed.broken if module.parsed else ()
        summary.is_whole = not any(first <= end and start <= last for start, end in broken)
        return summary

    def block(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements_in(statements):
            self.statement(statement)

    def statement(self, node: ast.stmt) -> None:
        """Reads a statement, but not those inside it."""
        match node:
            case ast.Expr(ast.Call() as call):
                self.call(call, is_dropped=True)
            case ast.Expr(value) | ast.Raise(value) if value is not None:
                self.use(value)
            case ast.Assign(targets, value):
                terms = self.terms(value)
                for target in targets:
                    self.assign(target, terms)
            case ast.If(test) | ast.While(test) | ast.Assert(test):
                self.use(test, _TRUTH)
            case ast.Return(value) if value is not None:
                self.emit(Bind(RESULT, self.terms(value)))
            case ast.AnnAssign(target, _, value) if value is not None:
                self.assign(target, self.terms(value))
            case ast.AugAssign():
                self.augment(node)
            case ast.For(target, source) | ast.AsyncFor(target, source):
                self.assign(target, _items(self.terms(source)))
            case ast.With(items) | ast.AsyncWith(items):
                for item in items:
                    self.enter(item)
            case ast.Delete(targets):
                for target in targets:
                    self.assign(target, PLAIN)
            case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
                for name in filter(None, (handler.name for handler in handlers)):
                    self.bind(name, UNSEEN)
            case ast.Match():
                self.match(node)
            case ast.Global(names) | ast.Nonlocal(names):
                self.declared.update(names)
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                for alias in aliases:
                    name = alias.asname or alias.name.partition(".")[0]
                    self.summary.imports[name] = Import(node, alias)
                    self.bound.add(name)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.define(node)

    def define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        if isinstance(node, DEFINITIONS):
            terms = self.function(node)
        else:
            outer, self.is_in_class = self.is_in_class, True
            self.block(node.body)
            self.is_in_class = outer
            self.emit(Hold(node, ()))
            terms = (Term(node), *UNSEEN)
        for decorator in reversed(node.decorator_list):
            # The decorator's own node may stand for the result of a call already.
            result = ast.copy_location(ast.Pass(), decorator)
            self.emit(Call(result, self.terms(decorator), (terms,)))
            terms = (Term(result),)
        self.bind(node.name, terms)

    def function(self, node: FunctionNode) -> Terms:
        # A top-level function's parameters are parsed only when it is called.
        is_read = self.is_function or isinstance(node, ast.Lambda)
        defaults = (*node.args.defaults, *node.args.kw_defaults) if is_read else ()
        self.emit(Define(node, self.all_terms(filter(None, defaults))))
        return (Term(node),)

    def bind(self, name: str, value: Terms) -> None:
        if self.is_in_class:
            self.emit(Store(UNSEEN, ITEM, PLAIN, value))
        else:
            self.bound.add(name)
            self.emit(Bind(name, value))

    def assign(self, target: ast.expr, value: Terms, is_inner: bool = False) -> None:
        """With `is_inner`, a variable is a comprehension's, and leaves its namesakes alone."""
        match target:
            case ast.Name(name) if is_inner:
                self.emit(Bind(name, value))
            case ast.Name(name):
                self.bind(name, value)
            case ast.Attribute(owner, name):
                self.emit(Store(self.terms(owner), name, (), value))
            case ast.Subscript(owner, index):
                given = (*value, *_items(value)) if type(index) is ast.Slice else value
                self.emit(Store(self.terms(owner), ITEM, self.terms(index), given))
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    self.assign(part, _items(value), is_inner)
            case ast.Starred(inner):
                self.assign(inner, self.hold(target, value), is_inner)

    def augment(self, node: ast.AugAssign) -> None:
        left, name = self.terms(node.target), _OPERATORS[type(node.op)]
        methods = (f"__i{name}__", f"__{name}__", f"__r{name}__")
        self.emit(Use((*left, *self.terms(node.value)), methods, node, in_place=left))
        self.assign(node.target, (Term(node),))

    def enter(self, item: ast.withitem) -> None:
        manager = self.terms(item.context_expr)
        self.emit(Use(manager, _CONTEXT, item))
        if item.optional_vars is not None:
            # A generator's value comes as an item.
            self.assign(item.optional_vars, (Term(item), Term(item, (ITEM,))))

    def match(self, node: ast.Match) -> None:
        subject = self.terms(node.subject)
        for case in node.cases:
            self.capture(case.pattern, subject)
            if case.guard is not None:
                self.use(case.guard, _TRUTH)

    def capture(self, pattern: ast.pattern, subject: Terms) -> None:
        name = getattr(pattern, "name", None) or getattr(pattern, "rest", None)
        if name is not None:
            self.bind(name, subject)
        inner = subject if isinstance(pattern, ast.MatchAs | ast.MatchOr) else _items(subject)
        if isinstance(pattern, ast.MatchClass):
            for attribute, part in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
                self.capture(part, tuple(term.then(attribute) for term in subject))
            inner = (*subject, *(term.then(ANY_NAME) for term in subject))
        parts = [*getattr(pattern, "patterns", ()), getattr(pattern, "pattern", None)]
        for part in filter(None, parts):
            self.capture(part, inner)

    def use(self, node: ast.expr, methods: tuple[str, ...] = ()) -> None:
        terms = self.terms(node)
        if terms is not PLAIN and (methods or any(term.steps for term in terms)):
            self.emit(Use(terms, methods))

    def hold(self, node: ast.AST, items: Terms) -> Terms:
        self.emit(Hold(node, items))
        return (Term(node),)

    def all_terms(self, nodes: Iterable[ast.expr]) -> Terms:
        return tuple(dict.fromkeys(term for node in nodes for term in self.terms(node)))

    def terms(self, node: ast.expr) -> Terms:
        """The objects that an expression may give."""
        if type(node) is ast.Name:
            return (Term(node.id),)
        if type(node) is ast.Attribute:
            return tuple([term.then(node.attr) for term in self.terms(node.value)])
        if type(node) is ast.Constant:
            return (Term(Text(node.value)),) if type(node.value) is str else PLAIN
        if type(node) is ast.Call:
            return self.call(node)
        return self.compound(node)

    def compound(self, node: ast.expr) -> Terms:
        match node:
            case ast.Subscript(ast.Attribute(_, "modules") as owner, index):
                # Which module comes out of `sys.modules` matters, and so the key does.
                getter = tuple(term.then("__getitem__") for term in self.terms(owner))
                self.emit(Call(node, getter, (self.terms(index),)))
                return (Term(node),)
            case ast.Subscript(owner, index):
                self.use(index)
                terms = _items(self.terms(owner))
                return self.hold(node, terms) + terms if type(index) is ast.Slice else terms
            case ast.Compare(left, operators, rest):
                kinds = (_COMPARISONS.get(type(each), _ORDER) for each in operators)
                self.emit(Use(self.all_terms([left, *rest]), sum(kinds, ())))
            case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
                return self.hold(node, self.all_terms(parts))
            case ast.BoolOp(_, parts):
                return self.all_terms(parts)
            case ast.UnaryOp(ast.Not(), operand):
                self.use(operand, _TRUTH)
            case ast.UnaryOp(_, operand):
                self.emit(Use(self.terms(operand), _UNARY, node))
                return (Term(node),)
            case ast.JoinedStr(parts):
                for part in parts:
                    if isinstance(part, ast.FormattedValue):
                        self.use(part.value, _SHOWING)
                return _pattern(parts)
            case ast.BinOp(left, operator, right):
                name = _OPERATORS[type(operator)]
                self.emit(Use(self.all_terms([left, right]), (f"__{name}__", f"__r{name}__"), node))
                pattern = _pattern([left, right]) if type(operator) is ast.Add else PLAIN
                is_text = str in (type(getattr(each, "value", None)) for each in (left, right))
                return pattern if is_text else (Term(node),)
            case ast.IfExp(test, first, second):
                self.use(test, _TRUTH)
                return self.all_terms([first, second])
            case ast.Dict(keys, values):
                pairs = (self.terms(value) for value in values)
                held = [_items(v) if k is None else v for k, v in zip(keys, pairs, strict=True)]
                return self.hold(node, sum(held, self.all_terms(filter(None, keys))))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self.comprehension(node)
            case ast.Starred(inner):
                return _items(self.terms(inner))
            case ast.Lambda():
                return self.function(node)
            case ast.NamedExpr(target, value):
                self.assign(target, terms := self.terms(value))
                return terms
            case ast.Await(value):
                return self.terms(value)
            case ast.Yield(value) | ast.YieldFrom(value):
                given = PLAIN if value is None else self.terms(value)
                is_one = isinstance(node, ast.Yield)
                self.emit(Bind(RESULT, self.hold(node, given if is_one else _items(given))))
                return UNSEEN
            case _:
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        self.use(child)
        return PLAIN

    def comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> Terms:
        for loop in node.generators:
            self.assign(loop.target, _items(self.terms(loop.iter)), is_inner=True)
            for test in loop.ifs:
                self.use(test, _TRUTH)
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        return self.hold(node, self.all_terms(parts))

    def call(self, node: ast.Call, is_dropped: bool = False) -> Terms:
        callee = self.terms(node.func)
        args: list[Terms] = []
        keywords = []
        spread: Terms = ()
        for arg in node.args:
            if spread or type(arg) is ast.Starred:
                spread += self.terms(arg)
            else:
                args.append(self.terms(arg))
        for keyword in node.keywords:
            if keyword.arg is None:
                spread += _items(self.terms(keyword.value))
            else:
                keywords.append((keyword.arg, self.terms(keyword.value)))
        self.emit(Call(node, callee, tuple(args), tuple(keywords), spread, is_dropped))
        return (Term(node),)
