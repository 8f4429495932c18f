"""The engine computes what CPython computes."""

import pytest

from support.snippets import same_as_cpython

EXPRESSIONS = """
1 + 2 * 3 - 4 // 3 % 5, 2 ** 10, 7 / 2, -3, ~5, 1 << 4, 6 & 3, 6 | 3, 6 ^ 3
"a" + "b" * 2, "%s-%03d" % ("a", 7), "%(x)r" % {"x": "y"}, "{}:{k!r:>5}".format(1, k="v")
f"{1 + 1}{'x'!r}{3.14159:.2f}{[1, 'a']}{(1,)}{ {'a': None} }"
" A,b ".strip().lower().split(","), "-".join(["a", "b"]), "abc"[::-1], "abc".partition("b")
1 < 2 <= 2, 1 < 0 < 5, "a" in "cat", 3 not in (1, 2), None is None, [1] == [1], (1, 2) < (1, 3)
0 or "" or "x", 1 and [] and 2, not [], "y" if {} else "n"
[1, *(2, 3)], {**{"a": 1}, "b": 2}, [1, 2, 3][1:], (1, 2) + (3,), [0] * 3, {"a": 1} | {"a": 2}
[x * y for x in range(3) if x for y in (1, 2)], {k: v for k, v in zip("ab", (1, 2))}
sorted({3, 1, 2} - {2}), sorted({1, 2} & {2, 3}), {1} <= {1, 2}, len({1, 1.0, True})
list(enumerate("ab", 1)), list(reversed([1, 2])), list(map(str, (1, 2))), list(filter(None, [0, 1]))
sum(x for x in range(5)), min(3, 1), max(["a", "bb"], key=len), any([]), all(x for x in (1, 0))
sorted(["b", "A"], key=str.lower, reverse=True), abs(-2), round(2.567, 1), divmod(7, 2)
int("12"), float("1.5"), str(None), bool("x"), tuple("ab"), dict([("a", 1)], b=2), repr("a")
isinstance(True, int), isinstance(1, (str, float)), isinstance(1, int | None), issubclass(bool, int)
{"a": 1}.get("b", 2), list({"a": 1}.items()), "a" in {"a": 1}.keys(), dict.fromkeys("ab", 0)
[1, 2, 1].count(1), (1, 2).index(2), next(iter([7])), next((x for x in ()), "none")
(lambda a, b=2, *c, d=4, **e: (a, b, c, d, e))(1, 5, 6, z=0), (n := 5) + n
type(1).__name__, callable(len), callable(1), hasattr("", "strip"), getattr(1, "nothing", None)
""".strip().splitlines()


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(expression):
    same_as_cpython(f"result = ({expression})")


PROGRAMS = {
    "lists change in place": """
        a = [3, 1]; b = a
        b.append(2); b += [5]; b.sort(); b.insert(0, 9); b.remove(5); b[1] = 7; del b[0]
        result = a, a.pop()
    """,
    "dicts change in place": """
        d = {"a": 1}
        d.update(b=2); d.setdefault("c", []).append(1); d["a"] += 1
        result = d.pop("b"), d
    """,
    "unpacking": """
        a, (b, *c), d = 1, (2, 3, 4), 5
        a, d = d, a
        result = a, b, c, d
    """,
    "loops": """
        result = []
        for i in range(9):
            if i % 2: continue
            if i > 4: break
            result.append(i)
        else:
            result.append("unreached")
        while len(result) < 5:
            result.append(0)
        else:
            result.append("done")
    """,
    "a list that grows while it is iterated": """
        result = [1]
        for n in result:
            if n < 4:
                result.append(n + 1)
    """,
    "closures and globals": """
        total = 0
        def counter():
            count = 0
            def bump():
                nonlocal count
                global total
                count += 1
                total += 10
                return count
            return bump
        bump = counter()
        result = bump(), bump(), total
    """,
    "exceptions": """
        result = []
        def risky():
            try:
                {}["k"]
            except (ValueError, KeyError) as error:
                result.append(str(error))
                raise TypeError("wrapped") from error
            finally:
                result.append("finally")
        try:
            risky()
        except TypeError as error:
            result.append(error.args)
    """,
    "classes": """
        class A:
            kind = "a"
            def __init__(self, x): self.x = x
            def name(self): return "A"
            @property
            def double(self): return self.x * 2
            @double.setter
            def double(self, value): self.x = value // 2
            @classmethod
            def make(cls): return cls(1)
            @staticmethod
            def pure(): return 3
        class B(A):
            def name(self): return "B" + super().name()
        class C(A):
            def name(self): return "C" + super().name()
        class D(B, C): pass
        d = D.make(); d.double = 8
        result = d.name(), d.x, d.double, d.kind, d.pure(), type(d).__name__, dict(vars(d))
    """,
    "special methods": """
        class V:
            def __init__(self, n): self.n = n
            def __add__(self, o): return V(self.n + o.n) if isinstance(o, V) else NotImplemented
            def __radd__(self, o): return V(self.n + o)
            def __eq__(self, o): return self.n == o.n
            def __len__(self): return self.n
            def __getitem__(self, i): return i * self.n
            def __contains__(self, i): return i < self.n
            def __call__(self): return "called"
            def __getattr__(self, name): return name.upper()
            def __repr__(self): return f"V({self.n})"
        v = 1 + V(1) + V(1)
        result = v == V(3), v != V(3), len(v), v[2], 5 in v, v(), v.other, bool(V(0)), f"{v}"
    """,
    "descriptors and hooks": """
        class Field:
            def __set_name__(self, owner, name): self.name = "_" + name
            def __get__(self, obj, owner): return getattr(obj, self.name, 0)
            def __set__(self, obj, value): setattr(obj, self.name, value + 1)
        class Base:
            def __init_subclass__(cls, tag="", **kwargs): cls.tag = tag
        class Meta(type):
            def __call__(cls, *args): return ("made", super().__call__(*args).tag)
        class Thing(Base, tag="t"):
            size = Field()
        class Other(Base, metaclass=Meta, tag="o"): pass
        thing = Thing(); thing.size = 4
        result = thing.size, Thing.tag, Other()
    """,
    "subclasses of builtins": """
        class Name(str):
            def shout(self): return self.upper() + "!"
        class Counts(dict):
            def __missing__(self, key): return 0
        counts = Counts(a=1); counts["b"] += 2
        result = Name("x").shout(), Name("x") == "x", Name("x") in ("x",), dict(counts), len(counts)
    """,
    "decorators": """
        def twice(function):
            def wrapper(*args, **kwargs): return function(*args, **kwargs) * 2
            return wrapper
        @twice
        def f(a, b=1): return a + b
        result = f(1, b=2)
    """,
    "generators": """
        def numbers(n):
            yield from range(n)
            yield "end"
            raise ValueError
        g = numbers(2)
        result = next(g), next(g), next(g)
    """,
    "with": """
        result = []
        class Manager:
            def __enter__(self): result.append("in"); return 5
            def __exit__(self, *exc): result.append("out")
        with Manager() as value:
            result.append(value)
    """,
    "match": """
        class P:
            __match_args__ = ("x",)
            def __init__(self, x): self.x = x
        def kind(value):
            match value:
                case 0 | None: return "nothing"
                case [first, *rest]: return first, rest
                case {"k": v} if v > 1: return v
                case P(x): return x
                case str(): return "text"
                case _: return "other"
        result = [kind(v) for v in (None, [1, 2], {"k": 2}, {"k": 0}, P(9), "s")]
    """,
    "both arms of an unknown branch agree": """
        import os
        d = {"a": 1}
        if os.getpid() % 2:
            x = 1; d["b"] = 2
        else:
            x = 1; d["b"] = 2
        def early():
            if os.getpid() % 2:
                return 7
            return 7
        result = x, d, early()
    """,
}


@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_program(source):
    same_as_cpython(source)
