"""The ways in which libraries hide their checks, each on a small library of our own."""

import sys

import pytest

from support.snippets import check, same_as_cpython, silent
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings


@pytest.fixture
def messages(tmp_path):
    """Checks a program against library files, which are not run."""

    def run(source, files):
        for name, text in files.items():
            (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "site" / name).write_text(text)
        main = tmp_path / "project" / "main.py"
        main.parent.mkdir(exist_ok=True)
        main.write_text(source)
        settings = Settings(
            python=sys.executable,
            extra_search_paths=(tmp_path / "site",),
            infer_receivers=False,
            cache=False,
        )
        report = Workspace(main.parent, settings).check(Document(main, source), fixes=False)
        return [finding.message.partition(" (assuming")[0] for finding in report.findings]

    return run


def test_a_stub_tells_that_a_compiled_sentinel_is_not_the_callers_value(messages):
    files = {
        "shapes/__init__.py": "from shapes._core import unset\n"
        "def draw(size=unset):\n"
        "    if size is not unset and size < 0:\n"
        "        raise ValueError('negative')\n",
        "shapes/_core.so": "",
        "shapes/_core.pyi": "class _Unset: ...\nunset: _Unset\n",
    }
    assert messages("import shapes\nshapes.draw()\nshapes.draw(-1)\n", files) == ["negative"]


def test_a_member_of_a_compiled_base_is_not_taken_for_a_method(messages):
    files = {
        "shapes/__init__.py": "from shapes._core import Base\nclass Shape(Base): pass\n",
        "shapes/_core.so": "",
    }
    assert messages("import shapes\nlen(shapes.Shape().points)\n", files) == []


def test_a_module_that_clones_another_has_its_names(messages):
    files = {
        "shapes/__init__.py": "",
        "shapes/real.py": "def draw(size):\n"
        "    if size < 0:\n"
        "        raise ValueError('negative')\n",
        "shapes/compat.py": "from ._internal import clone_module\nimport numpy\n"
        "clone_module('shapes.real', globals())\n",
    }
    assert messages("import numpy\nfrom shapes import compat\ncompat.draw(-1)\n", files) == [
        "negative"
    ]


def test_a_long_computation_is_given_up_and_its_object_stays_of_use(messages):
    files = {
        "shapes.py": "class Shape:\n"
        "    def __init__(self, n):\n"
        "        for i in range(n):\n"
        "            for j in range(n):\n"
        "                self.total = i + j\n"
        "    def draw(self, size):\n"
        "        if size < 0:\n"
        "            raise ValueError('negative')\n"
    }
    assert messages("import shapes\nshapes.Shape(1000).draw(-1)\n", files) == ["negative"]


def test_no_plugin_and_no_missing_package_can_claim_a_value(messages):
    files = {
        "shapes.py": "import sys\n"
        "from importlib.metadata import entry_points\n"
        "def draw(size):\n"
        "    if sys.modules.get('no_such_package') or entry_points(group='shapes.plugins'):\n"
        "        return\n"
        "    if size < 0:\n"
        "        raise ValueError('negative')\n"
    }
    assert messages("import shapes\nshapes.draw(-1)\n", files) == ["negative"]


def test_a_function_whose_defaults_are_replaced_is_not_followed():
    check("""
        def scale(size):
            return size
        scale.__defaults__ = (1,)
        scale()
    """)


def test_a_metaclass_made_by_a_call_decides_isinstance():
    same_as_cpython("""
        meta = type("Meta", (type,), {"__instancecheck__": classmethod(lambda cls, x: x == 1)})
        One = meta("One", (), {})
        result = [isinstance(1, One), isinstance(2, One)]
    """)


def test_the_end_of_a_context_manager_restores_a_setting():
    same_as_cpython("""
        from contextlib import contextmanager
        settings = {"strict": True}
        @contextmanager
        def lenient():
            old = settings["strict"]
            settings["strict"] = False
            try:
                yield
            finally:
                settings["strict"] = old
        with lenient():
            inside = settings["strict"]
        result = [inside, settings["strict"]]
    """)


def test_getattr_static_runs_no_hook():
    same_as_cpython("""
        import inspect
        class Lazy:
            size = 1
            def __getattr__(self, name):
                return 2
        result = [inspect.getattr_static(Lazy(), name, None) for name in ("size", "other")]
    """)


def test_what_a_costly_subclass_hook_may_add_is_not_missing():
    silent("""
        class Base:
            def __init_subclass__(cls):
                for i in range(100):
                    for j in range(100):
                        for k in range(100):
                            name = f"set_{k}"
                            setattr(cls, name, j)
        class Child(Base):
            pass
        Child().set_7
    """)


@pytest.mark.parametrize("source", ["lines", "enumerate(lines)"])
def test_a_loop_may_take_more_from_its_own_iterator(source):
    check(f"""
        lines = iter(["name", "1", "name", "2"])
        for line in {source}:
            int(next(lines))
    """)


def test_an_iterator_zipped_with_itself_gives_pairs():
    check("""
        words = iter(["name", "1", "name", "2"])
        assert len(dict(zip(words, words))) == 1
        [int(b) for a, b in zip(*[iter(["name", "1"])] * 2)][0]
    """)


def test_tee_gives_independent_iterators():
    same_as_cpython("""
        from itertools import tee
        first, second = tee([1, 2, 3])
        next(second)
        result = list(zip(first, second))
    """)


def test_a_skipped_wrapper_may_write_what_the_wrapped_method_writes():
    silent("""
        import random
        def logged(method):
            def wrapper(self):
                return method(self)
            return wrapper
        class Model:
            fitted = False
            @logged
            def fit(self):
                for i in range(300):
                    for j in range(300):
                        self.fitted = True
            def predict(self):
                if not self.fitted:
                    raise ValueError("not fitted")
        model = Model()
        def train(model):
            if random.random() < 2:
                model.fit()
        train(model)
        model.predict()
    """)


def test_a_named_tuple_may_get_its_defaults_afterwards():
    check("""
        from collections import namedtuple
        Point = namedtuple("Point", "x y")
        Point.__new__.__defaults__ = (0,)
        Point(1)
    """)


def test_a_librarys_compiled_code_may_write_to_a_dict(messages):
    files = {
        "shapes/__init__.py": "from shapes._core import solve\n"
        "def draw(size):\n"
        "    state = {'left': size}\n"
        "    solve(state)\n"
        "    if state['left']:\n"
        "        raise ValueError('not solved')\n",
        "shapes/_core.so": "",
    }
    assert messages("import shapes\nshapes.draw(1)\n", files) == []
