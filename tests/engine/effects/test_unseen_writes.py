"""Code that isn't followed, and that makes a name or an attribute which seemed to be missing."""

import textwrap

import pytest

from support.installed import check_with, silent_with
from support.launches import Project
from support.layouts import SITE, lay_out
from support.snippets import check, silent


@pytest.mark.parametrize(
    ("call", "helper"),
    [
        (
            "fill(here())",
            "def fill(module):\n    setattr(module, 'SP' + 'EED', 3)\n"
            "def here():\n    return sys.modules[sys._getframe(1).f_globals['__name__']]\n",
        ),
        ("fill(__name__)", "def fill(name):\n    other(name)\n"),
        ("fill()", "def fill():\n    sys._getframe(1).f_globals.update(SPEED=3)\n"),
    ],
)
def test_a_call_at_import_may_fill_a_module(tmp_path, call, helper):
    lay_out(tmp_path, {f"{SITE}/kit/tools.py": f"import sys\n{helper}"})
    library = f"from kit.tools import fill, here\nif True:\n    {call}\n"
    silent_with(tmp_path, library, "from kit import SPEED\n")


def test_other_calls_at_import_leave_a_module_closed(tmp_path):
    library = "def prepare(options):\n    setattr(options, 'ready', True)\nprepare(prepare)\n"
    check_with(tmp_path, library, "from kit import SPEED  # raises: ImportError\n")


def test_an_unfollowed_method_runs_the_overrides_of_its_receiver(tmp_path):
    overrides = {
        f"{SITE}/kit/{name}.py": (
            "from kit import Base\nclass Model(Base):\n"
            f"    def _fit(self):\n        self.{name}_ = 1\n"
        )
        for name in ("one", "two", "three", "four")
    }
    lay_out(tmp_path, overrides)
    library = """
        class Base:
            def fit(self, depth=20):
                self.fit(depth - 1) if depth else self.prepare()
            def prepare(self):
                run(self)
        def run(self):
            self._fit()
        def train(model):
            model.fit()
    """
    check_with(
        tmp_path,
        library,
        """
        from kit import train
        from kit.two import Model
        model = Model()
        train(model)
        model.two_
        model.misspelt  # raises: AttributeError
        """,
    )


def test_a_decorator_may_fill_the_module_of_its_class(tmp_path):
    helper = "def export(cls):\n    setattr(sys.modules[cls.__module__], 'show', cls.show)\n"
    lay_out(tmp_path, {f"{SITE}/kit/tools.py": f"import sys\n{helper}"})
    library = "from kit import tools\n@tools.export\nclass Backend:\n    show = print\n"
    check_with(tmp_path, library, "from kit import show\n")


def test_a_child_may_take_its_package_over(tmp_path):
    lay_out(
        tmp_path,
        {f"{SITE}/kit/_build.py": "import sys\nLoader().exec_module(sys.modules['kit'])\n"},
    )
    silent_with(tmp_path, "from . import _build\n", "import kit.curried\nfrom kit import merge\n")


def test_a_member_may_replace_itself_when_it_is_named(tmp_path):
    library = """
        class Forward:
            def __set_name__(self, owner, name):
                def method(instance, size):
                    return 1 / size
                setattr(owner, name, method)
        class Axes:
            scale = Forward()
    """
    program = "from kit import Axes\nAxes().scale(1)\nAxes().scale(0)  # raises: ZeroDivisionError"
    check_with(tmp_path, library, program)


def test_a_caught_lookup_may_find_what_another_module_adds(tmp_path):
    lay_out(tmp_path, {f"{SITE}/kit/dates.py": "import kit\nkit.converters['date'] = len\n"})
    library = """
        converters = {"text": len}
        def converter(kind):
            try:
                return converters[kind]
            except KeyError:
                return None
        import kit.dates
    """
    check_with(tmp_path, library, "import kit\nkit.converter('date')('x')\n")


WRITERS = {
    "method": "class Log:\n    def add(self):\n        self.seen.append(1)\n"
    "log = Log()\nseen = log.seen = []\nwrite = log.add",
    "closure": "seen = []\ndef write():\n    seen.append(1)",
    "builtin method": "seen = []\nwrite = seen.append",
}
CHOICES = [
    "write if unknown else unknown.other",
    "{1: write, 2: unknown.other}[unknown]",
    "{1: write, 2: unknown.other}.get(unknown)",
    "{**{n: len for n in range(50)}, 51: write}[unknown]",
    "[write, print][unknown]",
    "unknown and write",
    "next(each for each in [write, unknown.other] if unknown)",
    "random.choice([write, print])",
]


@pytest.mark.parametrize("choice", CHOICES)
@pytest.mark.parametrize("writer", WRITERS)
def test_a_callable_that_is_picked_in_an_unknown_way_may_still_write(writer, choice):
    call = "chosen(1)" if writer == "builtin method" else "chosen()"
    body = f"{WRITERS[writer]}\nchosen = {choice}\n{call}\nseen[0]"
    silent(f"import random\ndef run(unknown):\n{textwrap.indent(body, '    ')}\n")


@pytest.mark.parametrize("choice", CHOICES)
def test_a_list_that_is_picked_in_an_unknown_way_may_still_be_filled(choice):
    body = f"write = []\nchosen = {choice}\nchosen.append(1)\nwrite[0]"
    silent(f"import random\ndef run(unknown):\n{textwrap.indent(body, '    ')}\n")


STORE = """
class Store:
    def __init__(self):
        self.items = []
{members}
class Job:
    def __init__(self):
        self.store = Store()
    def work(self, depth=20):
        if depth:
            return self.work(depth - 1)
        {use}
def run():
    job = Job()
    job.work()
    return job.store.items
"""
IMPLICIT = {
    "def __getitem__(self, key):": "self.store[1]",
    "def __setitem__(self, key, value):": "self.store[1] = 2",
    "def __delitem__(self, key):": "del self.store[1]",
    "def append(self, value):": "self.store.append(1)",
    "def get(self, key):": "self.store.get(1)",
    "def __call__(self):": "self.store()",
    "def __next__(self):": "next(self.store)",
    "def __lshift__(self, value):": "self.store << 1",
    "def __enter__(self):": "with self.store: pass",
    "def __setattr__(self, name, value):": "self.store.size = 1",
    "@property\ndef size(self): ...\n@size.setter\ndef size(self, value):": "self.store.size = 1",
    "def put(self): self.append(1)\ndef append(self, value):": "self.store.put()",
}


@pytest.mark.parametrize("header", IMPLICIT)
def test_unfollowed_code_runs_methods_that_it_does_not_name(tmp_path, header):
    body = "self.items.append(1)"
    if "__setattr__" in header:
        body = f"{body} if name == 'size' else object.__setattr__(self, name, value)"
    members = textwrap.indent(f"{header}\n    {body}", "    ")
    library = STORE.format(members=members, use=IMPLICIT[header])
    silent_with(tmp_path, library, "import kit\nkit.run()[0]\n")


@pytest.mark.parametrize(
    "use",
    [
        "self.store.rows().append(1)",
        "rows = self.store.rows(); rows.append(1)",
        "Entry(self.store)",
        "self.store.fit()",
    ],
)
def test_unfollowed_code_changes_what_it_is_handed(tmp_path, use):
    rivals = {f"{SITE}/kit/other{n}.py": "def fit(): ...\n" for n in range(4)}
    base = "class Base:\n    def fit(self):\n        self.items.append(1)\n"
    lay_out(tmp_path, {**rivals, f"{SITE}/kit/base.py": base})
    members = "    def rows(self):\n        return self.items"
    entry = "class Entry:\n    def __init__(self, store):\n        store.items.append(self)\n"
    library = STORE.format(members=members, use=use).replace("Store:", "Store(Base):")
    check_with(tmp_path, f"from kit.base import Base\n{library}{entry}", "import kit\nkit.run()[0]")


def test_unfollowed_code_leaves_the_rest_of_an_object_known(tmp_path):
    members = "    def append(self, value):\n        self.items.append(1)"
    library = STORE.format(members=members, use="print(self.store)")
    check_with(tmp_path, library, "import kit\nkit.run()[0]  # raises: IndexError\n")


LENT_CLASS = """
    def use(registry):
        class Writer:
            saved = None
            seen = []
            {}
        registry.add({})
        {}
"""


@pytest.mark.parametrize("lent", ["Writer", "Writer()"])
@pytest.mark.parametrize(
    ("method", "use"),
    [
        ("def save(self): type(self).saved = 1", "Writer.saved + 1"),
        ("def save(self): self.__class__.saved = 1", "Writer.saved + 1"),
        ("@classmethod\n            def save(cls): cls.saved = 1", "Writer.saved + 1"),
        ("def save(self): self.seen.append(1)", "Writer.seen[0]"),
    ],
)
def test_whoever_gets_a_class_may_run_the_methods_that_change_it(lent, method, use):
    silent(LENT_CLASS.format(method, lent, use))


def test_a_lent_class_keeps_what_its_methods_set_only_on_an_instance():
    use = "Writer.saved + 1  # raises: TypeError"
    check(LENT_CLASS.format("def save(self): self.saved = 1", "Writer", use), then="use(set())")


SHAPES = """
    class Line:
        AXES = ["x"]

        @classmethod
        def axis(cls, index):
            return cls.AXES[index]

        def second(self):
            return self.axis(1){}
"""


def test_a_class_method_may_read_the_data_of_a_subclass():
    silent(SHAPES.format('\n    class Plane(Line):\n        AXES = ["x", "y"]'))
    check(SHAPES.format("  # warns: IndexError"), then="Line().second()")


METRICS = """
    import os

    def collect(folder):
        if folder is None:
            folder = os.environ.get("KIT_FOLDER")
        if not folder:
            raise ValueError("no folder")
"""


@pytest.mark.parametrize(
    ("setting", "count"),
    [
        ('os.environ["KIT_FOLDER"] = "a"', 0),
        ('os.environ.setdefault("KIT_FOLDER", "a")', 0),
        ('os.environ.update({"KIT_FOLDER": "a"})', 0),
        ('print(os.environ.get("KIT_FOLDER"))', 1),
    ],
)
def test_a_variable_that_the_project_sets_is_not_taken_to_be_unset(tmp_path, setting, count):
    files = {
        "site/kit/__init__.py": textwrap.dedent(METRICS),
        "project/prepare.py": f"import os\n\ndef run():\n    {setting}\n",
    }
    text = "import kit, prepare\n\ndef serve():\n    kit.collect(None)\n"
    assert len(Project(tmp_path, files).check(text, "main.py")) == count
