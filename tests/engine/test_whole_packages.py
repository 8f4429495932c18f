"""Shapes from real packages that work, and that once got a finding."""

import pytest

from support.snippets import check, silent

NEED = """
        def need(value, wanted):
            if value != wanted:
                raise ValueError(value)
"""


def test_a_metaclass_gives_each_class_its_own_attribute():
    library = """
        class Meta(type):
            def __new__(mcs, name, bases, members):
                members.setdefault("abstract", False)
                return type.__new__(mcs, name, bases, members)
        class Node(metaclass=Meta):
            abstract = True
            arity = 1
            def __init__(self, *parts):
                if self.abstract:
                    raise TypeError("abstract")
                if len(parts) != self.arity:
                    raise ValueError("arity")
        class Leaf(Node):
            pass
    """
    check(
        "from nodes import Leaf\nLeaf(1)\nLeaf(1, 2)  # raises: ValueError", {"nodes.py": library}
    )


@pytest.mark.parametrize(
    "lazy", ["iter(queue)", "(n for n in queue)", "walk(queue)", "map(int, queue)", "zip(queue)"]
)
def test_a_list_grows_while_it_is_read(lazy):
    check(f"""{NEED}
        def walk(items):
            yield from items
        queue, passes = [1], 0
        for _ in {lazy}:
            passes += 1
            if passes < 3:
                queue.append(1)
        need(passes, 3)
        queue = [1, 2]
        steps = {lazy}
        next(steps)
        queue.append(3)
        need(len(list(steps)), 2)
    """)


def test_replacing_the_elements_that_were_read_keeps_a_list_known():
    check(f"""{NEED}
        items = [1, 2]
        for index, item in enumerate(items):
            items[index] = 2 * item
        need(items[1], 2)  # raises: ValueError
    """)


def test_a_generator_sees_a_variable_as_it_is_at_each_step():
    check(f"""{NEED}
        offset = 0
        steps = (n + offset for n in (1, 2))
        next(steps)
        offset = 10
        need(next(steps), 12)
    """)


def test_a_function_that_a_framework_reads_and_never_runs():
    framework = """
        import ast, inspect
        class Choices:
            def __init__(self, *values):
                self.values = values
        def expand(function):
            tree = ast.parse(inspect.getsource(function))
            return [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    """
    source = """
        from tracing import Choices, expand
        def template():
            return Choices(1, 2) + 1
        def called():
            return Choices(1, 2) + 1  # raises: TypeError
        expand(template)
        called()
    """
    check(source, {"tracing.py": framework})


def test_a_branch_that_raises_by_failing_a_check_on_purpose():
    silent("""
        class Reader:
            def validate(self, pages):
                if not pages:
                    raise ValueError("at least one page is needed")
            def read(self, document):
                if document.paged:
                    self.validate(document.pages)
                else:
                    self.validate([])
    """)


def test_a_registration_is_not_repeated_when_its_module_is_imported_back():
    files = {
        "factory.py": """
            class Factory:
                builders = {}
                @classmethod
                def register(cls, name):
                    if name in cls.builders:
                        raise ValueError("twice")
                    cls.builders[name] = 1
        """,
        "user.py": """
            def find():
                from main import Factory
                return Factory.builders
        """,
    }
    source = """
        import user
        from factory import Factory
        user.find()
        Factory.register("first")
    """
    silent(source, files)


def test_extra_fields_are_not_in_a_models_dict():
    check(f"""{NEED}
        from pydantic import BaseModel
        class Options(BaseModel, extra="allow"):
            size: int
        need(len(vars(Options(size=1, colour="red"))), 1)
    """)


def test_a_method_that_is_installed_as_a_hook_changes_its_object():
    check("""
        import sys
        class Recorder:
            seen = None
            def __init__(self):
                self.seen = None
            def hook(self, value):
                self.seen = [value]
        recorder = Recorder()
        earlier, sys.displayhook = sys.displayhook, recorder.hook
        exec(compile("1", "input", "single"))
        sys.displayhook = earlier
        recorder.seen[0]
    """)


def test_a_callback_that_a_test_defines_in_order_to_fail():
    silent("""
        import pytest
        def test_key_errors_propagate(items):
            class Broken:
                def __lt__(self, other):
                    return int("x")
            with pytest.raises(ValueError):
                sorted([Broken(), *items])
        def failing():
            return 1 / 0
    """)


def test_a_descriptor_sees_every_assignment():
    check(f"""{NEED}
        class Mirrored:
            def __set__(self, owner, value):
                vars(owner).update(left=value, right=value)
        class Pair:
            left = Mirrored()
        pair = Pair()
        pair.left = 1
        pair.left = 2
        need(pair.right, 2)
        need(pair.right, 1)  # raises: ValueError
    """)


def test_a_star_import_brings_a_packages_submodules():
    files = {
        "outer/__init__.py": "from outer.inner import *",
        "outer/inner/__init__.py": "from outer.inner.leaf import grow",
        "outer/inner/leaf.py": "def grow(): pass",
    }
    check("import outer\nouter.leaf.grow()\nouter.root  # raises: AttributeError", files)


def test_a_class_decides_what_deleting_does():
    check("""
        class Fixed:
            def __delattr__(self, name):
                pass
        fixed = Fixed()
        fixed.size = 1
        del fixed.size
        fixed.size
    """)


def test_compiled_code_calls_the_methods_of_what_it_is_given():
    check(f"""{NEED}
        import pickle
        class Sink:
            calls = 0
            def write(self, data):
                self.data = data
                Sink.calls += 1
        sink = Sink()
        pickle.dump(1, sink)
        sink.data
        need(Sink.calls, 1)
    """)


def test_an_assertion_helper_is_an_assert():
    silent("""
        from numpy.testing import assert_
        def test_parses(text):
            try:
                int(text)
            except ValueError:
                assert_(False, "does not parse")
    """)


def test_the_identity_and_the_classes_of_numpy_values():
    check(f"""{NEED}
        import warnings
        import numpy as np
        array = np.zeros(3)
        need(array.astype("f8", order="C", copy=False) is array, True)
        need((np.True_ | np.bool(0)) is np.bool(1), True)
        type(array.dtype)()
        with warnings.catch_warnings(action="ignore"):
            float(np.complex64(1j))
    """)


def test_an_object_that_is_given_another_class():
    library = """
        class Log:
            def say(self): pass
        log = Log()
    """
    source = """
        from logs import Log, log
        class Loud(Log):
            def say(self, volume): pass
        log.__class__ = Loud
        log.say(11)
    """
    check(source, {"logs.py": library})


def test_an_attribute_that_another_function_gives_to_a_shared_object():
    library = """
        class Settings:
            pass
        settings = Settings()
    """
    source = """
        import config
        from config import Settings, settings
        def prepare():
            settings.delay = config.speed = Settings.size = 1
        def use():
            return settings.delay + config.speed + Settings.size
        def misuse():
            return settings.dellay  # raises: AttributeError
        prepare(), use(), misuse()
    """
    check(source, {"config.py": library})


def test_a_stub_that_is_planted_in_an_unknown_object_gets_called():
    library = """
        class Stub:
            def __init__(self):
                self.args = None
            def __call__(self, *args):
                self.args = args
    """
    source = """
        from stubs import Stub
        def test_opens(window):
            window.open = stub = Stub()
            window.click()
            return stub.args[0]
    """
    silent(source, {"stubs.py": library})


def test_a_method_that_is_found_by_a_computed_name_changes_its_object():
    check("""
        import ast
        class Names(ast.NodeVisitor):
            def __init__(self):
                self.found = []
            def visit_Name(self, node):
                self.found.append(node.id)
        names = Names()
        names.visit(eval("ast.Name('x')"))
        names.found[0]
    """)


def test_a_placeholder_that_is_filled_in_by_name():
    check("""
        import sys
        clock = None
        def setup():
            for name in ("clock",):
                setattr(sys.modules[__name__], name, sys)
        def now():
            return clock.version
    """)


def test_a_property_of_a_parent_class_is_not_its_value():
    silent("""
        import numpy as np
        class Shaped(np.ndarray):
            def reshape_in_place(self, shape):
                super(Shaped, type(self)).shape.__set__(self, shape)
    """)


def test_an_attribute_with_an_empty_name():
    source = 'from shapes import Shape\ngetattr(Shape(), "")  # raises: AttributeError'
    check(source, {"shapes.py": "class Shape: pass"})


def test_a_context_that_records_the_error_that_it_swallows():
    check("""
        import contextlib
        @contextlib.contextmanager
        def recording(errors):
            try:
                yield
            except ValueError as error:
                errors.append(error)
        errors = []
        with recording(errors):
            int("x")
        errors[0]
    """)


def test_a_function_that_is_skipped_may_add_to_a_class():
    check("""
        import sys
        def equip(cls, depth):
            if depth:
                return equip(cls, depth - 1)
            cls.ready = True
        class Plain:
            pass
        equip(Plain, 20)
        Plain.ready
    """)


def test_a_wrapper_that_is_given_up_may_have_called_its_method():
    check("""
        def patiently(action):
            def wrapper(tries):
                return wrapper(tries - 1) if tries else action()
            return wrapper
        class Model:
            def fit(self):
                self.weights = 1
        model = Model()
        patiently(model.fit)(20)
        model.weights
    """)


def test_the_arguments_of_an_assertion_helper_are_still_bound():
    check("""
        from numpy.testing import assert_allclose
        def test_close():
            assert_allclose(1, 1, tolerance=0.1)  # raises: TypeError
        test_close()
    """)


def test_tests_that_are_skipped_or_expected_to_fail():
    silent("""
        import pytest
        known_bug = pytest.mark.xfail(reason="later")
        @known_bug
        def test_named_mark():
            int("x")
        def test_marks_itself(request):
            request.applymarker(known_bug)
            int("x")
        def test_skips():
            pytest.skip("later")
            int("x")
        class TestLater:
            pytestmark = pytest.mark.skip
            def test_in_class(self):
                int("x")
    """)


def test_private_names_belong_to_their_class():
    check("""
        class Base:
            def __init__(self):
                self.__size = self.__measure()
            def __measure(self):
                return 1
        class Derived(Base):
            def __measure(self, unit):
                return 2
        Derived()._Base__size
    """)


def test_code_that_runs_later_changes_its_variables():
    check("""
        import asyncio
        async def main():
            seen = []
            class Temporary:
                def __del__(self):
                    seen.append(1)
            Temporary()
            seen[0]
            async def work():
                seen.append(2)
            task = asyncio.create_task(work())
            seen.clear()
            await asyncio.wait([task])
            seen[0]
        asyncio.run(main())
    """)


def test_a_function_that_is_patched_in_changes_its_variables():
    library = """
        def measure(): pass
        def run(depth):
            return run(depth - 1) if depth else measure()
    """
    source = """
        import serving
        def capture():
            captured = []
            serving.measure = lambda: captured.append(1)
            serving.run(20)
            return captured[0]
        capture()
    """
    check(source, {"serving.py": library})


def test_a_callback_that_keeps_its_state_in_its_own_attributes():
    check("""
        def callback(value):
            callback.last = [value]
        callback.last = None
        eval("lambda action: action(1)")(callback)
        callback.last[0]
    """)


def test_an_inherited_exit_calls_the_classes_own_close():
    silent("""
        import zipfile
        with zipfile.ZipFile("out.zip", "w") as archive:
            for name in ("a", "b"):
                with archive.open(name, "w"):
                    pass
    """)


def test_a_shape_whose_order_is_not_known():
    check("""
        import sys
        import numpy as np
        shape = [2, 3]
        shape.insert(len(sys.argv), 4)
        np.random.RandomState(0).random(size=tuple(shape))
    """)


def test_a_package_that_was_just_imported_is_in_the_table_of_modules():
    silent("""
        from pandas.compat._optional import import_optional_dependency
        import_optional_dependency("tables.nodes")
    """)


def test_a_method_that_the_file_replaces_on_some_object():
    library = """
        class Table:
            def parse(self, rows):
                return int(rows)
    """
    source = """
        from tables import Table
        class Frozen(Table):
            def sample(self):
                return self.parse(None)
        def freeze(table):
            table.parse = lambda rows: 1
    """
    silent(source, {"tables.py": library})


def test_an_attribute_that_one_path_assigns_to_an_object_that_was_passed_on():
    check(f"""{NEED}
        import sys
        class Box:
            pass
        box = Box()
        eval("lambda box: setattr(box, 'size', 2)")(box)
        if not sys.argv:
            box.size = 3
        need(box.size, 2)
    """)


def test_a_fallback_for_another_version():
    check("""
        import sys
        try:
            raw = bytes("abc", encoding=sys.getdefaultencoding())
        except TypeError:
            raw = bytes("abc")
    """)
