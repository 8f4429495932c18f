"""Idioms of web, database and network frameworks, in which working code must stay silent."""

import textwrap

import pytest

from support.installed import check_with, silent_with
from support.layouts import SITE, lay_out
from support.snippets import check, silent

# Each is a library, a program that uses it, and perhaps the library's other module.
WORKING = {
    "an object that is given another class": (
        """
        class Node:
            @classmethod
            def create(cls):
                made = Node()
                made.__class__ = cls
                return made
        class Query(Node):
            def __and__(self, other): ...
        """,
        "kit.Query.create() & 1",
    ),
    "a metaclass beside a long __init_subclass__": (
        """
        class Managed(type):
            def __init__(cls, *parts):
                attach(cls)
        class Checked:
            def __init_subclass__(cls):
                for _ in range(2000):
                    cls.checked = True
        class Model(Checked, metaclass=Managed): ...
        class Page(Model): ...
        """,
        "kit.Page.objects",
    ),
    "a member that another module gives a class": (
        "class Column: ...",
        "kit.Column().dispatch, kit.Column.dispatch",
        "def attach(target_cls):\n    target_cls.dispatch = 1",
    ),
    "members with computed names": (
        """
        class Context:
            @classmethod
            def wrap(cls, name, function):
                setattr(cls, name, function)
        """,
        "kit.Context().zeta(2)",
    ),
    "a blank that another module fills": (
        "stats = None",
        "kit.stats.lines",
        "import kit\nkit.stats = object()",
    ),
    "a name that is only declared": (
        """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from kit.other import INTEGER
        def check(column, strict):
            import kit
            if column is None or not isinstance(column, kit.INTEGER):
                if strict:
                    raise TypeError
        """,
        "from kit import INTEGER\nkit.check(input() or None, True)",
        "import kit\nkit.INTEGER = INTEGER = str",
    ),
    "a module that replaces itself": (
        "import sys\ndel sys.modules['kit']",
        "kit.call_later(1)",
    ),
    "an interface": (
        """
        from elsewhere import Interface
        class IService(Interface):
            def start(delay):
                "Starts it."
        """,
        "kit.IService(object()).start(1)",
    ),
    "a thread's context": (
        """
        import threading
        _local = threading.local()
        def current(silent=False):
            try:
                return _local.stack[-1]
            except AttributeError as problem:
                if not silent:
                    raise RuntimeError("no context") from problem
        """,
        "def command():\n    kit.current()",
    ),
    "a task's context": (
        """
        import contextvars
        _request = contextvars.ContextVar("request", default=None)
        def header(name):
            request = _request.get()
            if request is None:
                raise RuntimeError("no request")
        """,
        "def view():\n    kit.header('Host')",
    ),
    "a manager that counts what happens in its block": (
        """
        import logging
        class Expect:
            def __init__(self, count):
                self.seen, self.count = 0, count
            def filter(self, record):
                self.seen += 1
            def __enter__(self):
                logging.getLogger().addFilter(self)
            def __exit__(self, *raised):
                if self.seen < self.count:
                    raise AssertionError
        """,
        "def test(client):\n    with kit.Expect(1):\n        client.fetch()",
    ),
    "an observer in a shared list": (
        """
        _observers = []
        def capture():
            events = []
            _observers.append(events.append)
            return events
        """,
        "def test(client):\n    events = kit.capture()\n    client.fetch()\n    events[0]",
    ),
    "a hook under a computed keyword": (
        "def run(**hooks): ...",
        "def test(name):\n    seen = []\n    def hook():\n        seen.append(1)\n"
        "    kit.run(**{name: hook})\n    seen[0]",
    ),
    "a star import whose list isn't known": (
        "from kit.units import *\nfrom kit.other import *",
        "kit.scale()",
        "from elsewhere import names\nscale = None\n__all__ = names()",
    ),
    "a private name that is looked up as it is stored": (
        """
        class Base:
            __chosen = None
            @classmethod
            def choose(cls, size):
                Base.__chosen = size
            @classmethod
            def share(cls, total):
                return total / (Base.__chosen if vars(Base).get("_Base__chosen") else 0)
        """,
        "kit.Base.choose(2)\nkit.Base.share(1)",
    ),
    "a module that a call makes anew": (
        "from kit.other import remake\nold, new = remake(__name__, ['chord'])",
        "from kit import chord",
        "import sys\ndef remake(name, names):\n    sys.modules[name] = Lazy(names)",
    ),
    "a module behind a proxy": (
        """
        import sys
        class Default: ...
        setup = Default()
        sys.modules[__name__] = Proxy()
        """,
        "from kit import setup\nsetup(), kit.setup()",
    ),
    "an object that a function fills at import": (
        """
        class Codes: ...
        codes = Codes()
        def fill():
            for title in ("ok", "gone"):
                setattr(codes, title, 1)
        fill()
        """,
        "kit.codes.ok",
    ),
    "an object that another module replaces": (
        "class Needs: ...\nneeds = Needs()",
        "kit.needs.arrays",
        "import kit\nkit.needs = object()",
    ),
    "a shared dict that loads itself": (
        """
        from elsewhere import traced
        class Config(dict):
            @traced
            def load(self, text):
                dict.update(self, parse(text))
        config = Config(debug=False)
        """,
        "def test(server):\n    server.start()\n    kit.config['my']",
    ),
    "a private attribute behind __setattr__": (
        """
        class Frozen:
            def __init__(self, target):
                self.__target = target
            def __setattr__(self, name, value):
                if name != "_Frozen__target":
                    raise AttributeError(name)
                super().__setattr__(name, value)
        """,
        "kit.Frozen(1)",
    ),
    "a string of unknown text that isn't called": (
        "",
        "def resolve(name):\n    alias = str(name)\n    return alias() if callable(alias) else 0",
    ),
    "members that a model leaves out": (
        "",
        "import functools, inspect, typing\nfunctools.partial.func\n"
        "typing.Tuple[int].copy_with\ninspect.Parameter.VAR_KEYWORD.description",
    ),
    "a dict that is put in a module to be filled": (
        "cache = {}",
        "def test(make):\n    cache = kit.cache = {}\n    make()\n    cache['a']",
    ),
    "an object that goes far down": (
        """
        from elsewhere import traced
        class Result:
            def __init__(self):
                self.errors = []
            def fail(self):
                self.errors.append(1)
        class Suite:
            @traced
            def run(self, result): one(result)
        def one(result): two(result)
        def two(result): three(result)
        def three(result): four(result)
        def four(result): result.fail()
        def run(result): Suite().run(result)
        """,
        "result = kit.Result()\nkit.run(result)\nresult.errors[0]",
    ),
}


@pytest.mark.parametrize("name", WORKING)
def test_working_code_is_silent(tmp_path, name):
    library, program, *other = WORKING[name]
    files = {"other.py": "".join(other), "units.py": "def scale(): ..."}
    lay_out(tmp_path, {f"{SITE}/kit/{file}": text for file, text in files.items()})
    silent_with(tmp_path, library, f"import kit\n{textwrap.dedent(program)}\n")


def test_a_blank_that_nothing_fills_is_reported(tmp_path):
    library = "stats = None\ndef report(name):\n    return name + stats"
    check_with(tmp_path, library, "import kit\nkit.report('a')  # raises: TypeError")


def test_a_metaclass_may_remove_a_member_in_a_helper():
    silent("""
        class Wrapping(type):
            def __init__(cls, name, bases, members):
                cls.wrap(members)
            def wrap(cls, members):
                cls.box = Boxed(members.get("box"))
        class Model(metaclass=Wrapping):
            @property
            def box(self):
                return (1, 2)
        Model().box.limits()
    """)


def test_a_metaclass_may_tell_descriptors_their_names():
    silent("""
        class Text:
            def __init__(self, name=None):
                self.name = name
            def __set__(self, instance, value):
                instance.__dict__[self.name] = value
        class Naming(type):
            def __new__(cls, title, bases, members):
                for key, member in members.items():
                    if isinstance(member, Text):
                        member.name = key
                return type.__new__(cls, title, bases, members)
        class Outer(type):
            def __new__(cls, title, bases, members):
                return Naming.__new__(cls, title, bases, members)
        class Link(metaclass=Outer):
            target = Text()
            def __init__(self, target="a"):
                self.target = target
        Link().target.upper()
    """)


def test_bodies_that_are_meant_to_raise_or_are_never_defined():
    silent("""
        import abc
        fast = None
        if fast is not None:
            def primes(count):
                return fast.primes(count)
        def assume(condition):
            if not condition:
                raise LookupError
        def discard():
            assume(False)
        def crash():
            1 + None
        class Base(abc.ABC):
            def setup_class(self): ...
            @abc.abstractmethod
            def kind(self): ...
            def build(self):
                return self.kind(name="a")
        class Derived(Base):
            def setup_class(self):
                super().setup_class(self)
    """)


def test_only_a_misspelt_encoding_is_reported():
    check("'a'.encode('utf-88')  # raises: LookupError")
    silent("'a'.encode('xtext')")
