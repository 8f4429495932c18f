"""Idioms from the source of large libraries, which once gave a wrong result."""

from support.snippets import check, same_as_cpython, silent


def test_an_exception_keeps_its_attributes():
    same_as_cpython("""
        class Refusal(Exception):
            def __init__(self, message, parameter):
                super().__init__(message)
                self.parameter = parameter
            def __str__(self):
                return f"{super().__str__()} ({self.parameter})"
        result = str(Refusal("too small", "size"))
    """)


def test_a_framework_calls_the_objects_that_it_is_given():
    silent("""
        import _csv
        class Layer(_csv.Dialect):
            def __init__(self):
                self.seen = None
            def forward(self, batch):
                self.seen = batch
        layer = Layer()
        _csv.reader([layer])
        layer.seen.shape
    """)


def test_a_bound_method_of_a_list_may_be_called_by_whoever_has_it():
    check("""
        from unittest import mock
        seen = []
        mock.Mock(side_effect=seen.append)(1)
        seen[0]
    """)


def test_a_library_may_dispatch_to_the_users_method_by_name():
    check("""
        import ast
        class Names(ast.NodeVisitor):
            def __init__(self):
                self.found = []
            def visit_Name(self, node):
                self.found.append(node)
        names = Names()
        names.visit(ast.parse("a"))
        names.found[0]
    """)


def test_a_suspended_generator_has_not_cleaned_up_yet():
    check("""
        def borrow(pool):
            pool.append(1)
            yield
            pool.clear()
        pool = []
        next(borrow(pool))
        pool[0]
    """)


def test_a_metaclass_may_keep_a_registry():
    check("""
        BY_NAME = {}
        class Registered(type):
            known = {}
            def __init__(cls, name, bases, members):
                Registered.known[name] = BY_NAME[name] = cls
        class Plugin(metaclass=Registered): ...
        Registered.known["Plugin"], BY_NAME["Plugin"]
    """)


def test_a_function_may_add_to_a_shared_class():
    library = """
        class Limits: ...
        def configure():
            Limits.most = 1
        configure()
    """
    check("from library import Limits\nLimits().most, Limits.most", {"library.py": library})


def test_a_stored_callback_may_be_called_by_code_that_is_not_followed():
    library = """
        import asyncio
        class Store:
            async def upload(self):
                loop = asyncio.get_running_loop()
                await loop.run_in_executor(None, lambda: self.client.send("a"))
        store = Store()
    """
    check(
        """
        import asyncio, types
        from library import store
        def main():
            sent = {}
            def send(path):
                sent["path"] = path
            store.client = types.SimpleNamespace(send=send)
            asyncio.run(store.upload())
            sent["path"]
        main()
        """,
        {"library.py": library},
    )


def test_a_module_loaded_from_a_file_may_change_its_arguments():
    check(
        """
        import importlib.util
        class Model: ...
        spec = importlib.util.spec_from_file_location("plugin", "plugin.py")
        plugin = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(plugin)
        model = Model()
        plugin.attach(model)
        model.adapter
        """,
        {"plugin.py": "def attach(model):\n    model.adapter = 1"},
    )


def test_a_patch_in_a_helper_counts():
    library = """
        def limit():
            return 1
        def load(size):
            if size > limit():
                raise ValueError(size)
    """
    check(
        """
        from unittest import mock
        import library
        def load_without_limit(size):
            with mock.patch("library.limit", return_value=10):
                library.load(size)
        load_without_limit(5)
        """,
        {"library.py": library},
    )


def test_a_global_may_be_assigned_through_globals():
    library = """
        _context = None
        def publish(context):
            globals()["_context"] = context
        def read(key):
            if _context is None:
                raise RuntimeError(key)
    """
    check("import library\nlibrary.publish(1)\nlibrary.read('a')", {"library.py": library})


def test_yaml_may_be_given_unknown_text():
    silent("import yaml\nyaml.safe_load(input())")


def test_another_module_may_fill_in_a_shared_objects_attribute():
    files = {
        "library/__init__.py": "",
        "library/settings.py": """
            class Settings:
                def __init__(self):
                    self.backend = None
            settings = Settings()
        """,
        "library/api.py": """
            from library.settings import settings
            def use(backend):
                settings.backend = backend
            def run(backend=None):
                backend = backend or settings.backend
                assert backend is not None, "no backend"
        """,
    }
    check(
        """
        from library import api
        def main():
            api.run()
        api.use("local")
        main()
        """,
        files,
    )
