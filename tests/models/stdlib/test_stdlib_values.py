"""Each program leaves in `result` what CPython does."""

import pytest

from support.snippets import result_of, same_as_cpython
from willraise.engine.values.host import NotKnown

PROGRAMS = {
    "wraps": """
        import functools
        def logged(function):
            @functools.wraps(function)
            def wrapper(*args): return function(*args)
            return wrapper
        @logged
        def double(x): return 2 * x
        result = double(2), double.__name__, double.__wrapped__(3)
    """,
    "partial": """
        from functools import partial
        def f(a, b, c=0, **rest): return a, b, c, rest
        p = partial(f, 1, c=2, d=3)
        result = p(5), p(6, c=7), p.args, p.keywords, isinstance(p, partial)
    """,
    "cache": """
        from functools import cache, lru_cache
        calls = []
        @lru_cache(maxsize=None)
        def f(x):
            calls.append(x)
            return [x]
        class A:
            @cache
            def g(self, x): return x + 1
        f(1).append(2), f(2)
        first = f(1)
        f.cache_clear()
        result = first, f(1), calls, A().g(1)
    """,
    "cached_property": """
        from functools import cached_property
        class A:
            count = 0
            @cached_property
            def value(self):
                self.count += 1
                return self.count
        a = A()
        result = a.value, a.value
    """,
    "singledispatch": """
        from functools import singledispatch
        @singledispatch
        def kind(x): return "other"
        @kind.register
        def _(x: int): return "int"
        @kind.register(bool)
        def _(x): return "bool"
        result = kind(1), kind(True), kind("a")
    """,
    "reduce": """
        import functools, operator
        result = functools.reduce(operator.mul, [2, 3, 4], 10), operator.itemgetter(1)("ab")
    """,
    "environ": """
        import os
        from unittest import mock
        os.environ["WILLRAISE_TEST"] = "1"
        first = os.getenv("WILLRAISE_TEST"), "WILLRAISE_TEST" in os.environ
        del os.environ["WILLRAISE_TEST"]
        result = first, os.environ.get("WILLRAISE_TEST", "gone")
    """,
    "version_info": """
        import sys
        result = sys.version_info >= (3, 8), sys.version_info[:2], sys.version_info.major
    """,
    "import_module": """
        import importlib, importlib.util
        found = importlib.util.find_spec("json") is not None
        result = importlib.import_module("math").floor(2.5), found
    """,
    "contextmanager": """
        from contextlib import contextmanager, nullcontext
        @contextmanager
        def doubled(x):
            yield 2 * x
        with doubled(2) as a, nullcontext(3) as b:
            result = a, b
    """,
    "copy": """
        import copy
        class A: pass
        a = A()
        a.items = [[1]]
        a.same = a.items
        shallow, deep = copy.copy(a), copy.deepcopy(a)
        a.items[0].append(2)
        result = shallow.items, deep.items, deep.same is deep.items
    """,
    "json": """
        import json
        result = json.loads('{"a": [1, null]}'), json.dumps({"b": (1, 2)}, sort_keys=True)
    """,
    "paths": """
        import os
        from pathlib import Path
        path = Path("a") / "b.tar.gz"
        result = (
            str(path.with_suffix(".x")), path.name, path.parts, os.path.join(path, "c"),
            os.path.splitext("a.b"), isinstance(path, (str, os.PathLike)), isinstance(path, Path),
        )
    """,
    "re": r"""
        import re
        match = re.compile(r"(?P<n>\d+)(\.\d+)*([kmg])", re.I).fullmatch("1.5K")
        result = match["n"], match.groups(), re.sub(r"\s+", "_", "a  b"), re.match("a", "b")
    """,
    "dicts": """
        from collections import Counter, OrderedDict, defaultdict
        groups = defaultdict(list)
        groups["a"].append(1)
        ordered = OrderedDict(a=1, b=2)
        ordered.move_to_end("a")
        result = dict(groups), list(ordered.copy()), dict(Counter("aab")), Counter()["x"]
    """,
    "deque": """
        from collections import deque
        queue = deque([1, 2])
        queue.appendleft(0)
        result = queue.popleft(), queue.pop(), len(queue), list(queue), bool(queue)
    """,
    "namedtuple": """
        from collections import namedtuple
        Point = namedtuple("Point", "x, y", defaults=[0])
        point = Point(1)
        result = point.x, tuple(point._replace(y=2)), Point._fields, point._asdict()
    """,
    "itertools": """
        import itertools as it
        result = (
            list(it.chain("a", [1])), list(it.chain.from_iterable([[1], [2]])),
            list(it.product("ab", repeat=2)), list(it.zip_longest([1], "ab")),
            list(it.islice("abc", 1, None)), list(it.accumulate([1, 2])), list(it.repeat(0, 2)),
        )
    """,
    "math": """
        import math
        result = math.ceil(2.5), math.isnan(math.nan), math.prod([2, 3]), math.comb(5, 2)
    """,
    "signature": """
        import inspect
        def f(a, /, b=2, *rest, c, d=4, **more): pass
        signature = inspect.signature(f)
        bound = signature.bind(1, c=3, e=5)
        given = dict(bound.arguments)
        bound.apply_defaults()
        result = (
            [(p.name, p.kind.name, p.default is p.empty) for p in signature.parameters.values()],
            given, bound.arguments, bound.args, bound.kwargs, inspect.isclass(f),
        )
    """,
    "types": """
        import types
        space = types.SimpleNamespace(a=1)
        space.b = types.MethodType(lambda self: self.a, space)
        proxy = types.MappingProxyType({"k": 1})
        result = space.b(), hasattr(space, "c"), proxy["k"], "z" in proxy, dict(proxy)
    """,
    "datetime": """
        from datetime import date, timedelta
        result = (date(2024, 2, 28) + timedelta(days=2)).isoformat(), timedelta(1).total_seconds()
    """,
    "texts": """
        import shlex, string, textwrap
        result = shlex.split("a 'b c'"), textwrap.dedent("  a"), string.digits
    """,
    "thread state": """
        import contextvars, threading
        variable = contextvars.ContextVar("variable", default=1)
        token = variable.set(2)
        local = threading.local()
        with threading.Lock():
            local.seen = variable.get()
        variable.reset(token)
        result = local.seen, variable.get(), hasattr(local, "other")
    """,
    "asyncio": """
        import asyncio
        async def one(): return 1
        result = asyncio.run(one())
    """,
    "versions": """
        from packaging import version
        result = version.parse("1.10") > version.Version("1.9rc1"), version.parse("2.1").release
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_value_is_cpythons(name):
    same_as_cpython(PROGRAMS[name])


@pytest.mark.parametrize("root", ["__lt__", "__le__", "__gt__", "__ge__"])
def test_total_ordering(root):
    same_as_cpython(f"""
        import functools
        @functools.total_ordering
        class A:
            def __init__(self, n): self.n = n
            def __eq__(self, other): return self.n == other.n
            def {root}(self, other): return self.n.{root}(other.n)
        result = [(A(1) < A(n), A(1) <= A(n), A(1) > A(n), A(1) >= A(n)) for n in range(3)]
    """)


@pytest.mark.parametrize(
    "expression",
    [
        "os.getenv('ANYTHING')",
        "os.getcwd()",
        "os.cpu_count()",
        "os.path.exists('output')",
        "os.path.expanduser('~/a')",
        "sys.platform",
        "sys.argv",
        "time.time()",
        "random.random()",
        "platform.system()",
        "datetime.date.today().year",
        "pathlib.Path.home().name",
        "importlib.util.find_spec('not_installed_here') is None",
        "re.match('(a+)+$', 'a' * 60 + 'b')",
    ],
)
def test_what_varies_is_unknown(expression):
    imports = "import datetime, importlib.util, os, pathlib, platform, random, re, sys, time"
    assert result_of(f"{imports}\nresult = {expression}") is NotKnown


def test_a_context_restores_what_it_set():
    source = """
        from contextlib import contextmanager
        level = 0
        @contextmanager
        def raised():
            global level
            level = 1
            try:
                yield
            finally:
                level = 0
        with raised():
            inside = level
        result = {}
    """
    assert result_of(source.format("inside")) == 1
    assert result_of(source.format("level")) == 0
