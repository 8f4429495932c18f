"""When a raise is a finding, and where the finding sits."""

import pytest

from support.snippets import check, silent

LIBRARY = {
    "lib.py": """
        def pick(mode, size=1):
            if mode not in ("fast", "slow"):
                raise ValueError(f"mode must be 'fast' or 'slow', got {mode!r}")
            assert size > 0, "size must be positive"
            return mode

        def window(low=0, high=10):
            if low > high:
                raise ValueError("low is above high")

        def die():
            raise SystemExit(1)

        def valid(mode):
            import os
            return os.getpid() > 0 and mode == "fast"

        class Model:
            def __init__(self, steps=1):
                self.steps = steps
            def fit(self):
                if self.steps < 1:
                    raise ValueError("steps must be at least 1")
                self.fitted = True
            def predict(self):
                if not hasattr(self, "fitted"):
                    raise RuntimeError("not fitted")
    """
}


def with_library(source, test=check, **options):
    lines = [line.removeprefix(" " * 8) for line in source.strip("\n").split("\n")]
    header = "import os; from lib import Model, die, pick, valid, window"
    return test("\n".join([header, *lines]), LIBRARY, **options)


def test_the_finding_has_the_message_the_site_and_the_guard():
    (finding,) = with_library('pick("Fast")  # raises: ValueError on "Fast"')
    assert finding.message == "mode must be 'fast' or 'slow', got 'Fast'"
    assert (finding.code, finding.site.path.name, finding.site.line) == (
        "invalid-value",
        "lib.py",
        3,
    )
    assert finding.guard.splitlines()[0] == 'if mode not in ("fast", "slow"):'


def test_a_variable_is_blamed_at_the_call_and_related_to_where_it_was_written():
    (finding,) = with_library("""
        mode = "quick"
        pick(size=2, mode=mode)  # raises: ValueError on mode
    """)
    assert [(related.span.line, related.span.column) for related in finding.written] == [(2, 8)]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('pick("fast", sise=2)  # raises: TypeError on sise', "unknown-argument"),
        ('pick("fast", 1, 2)  # raises: TypeError on 2', "unknown-argument"),
        ("pick(size=2)  # raises: TypeError on pick", "missing-argument"),
        ('pick("fast", mode="slow")  # raises: TypeError on mode', "conflict"),
        ('pick(**{"mode": "fast", "sise": 2})  # raises: TypeError on "sise"', "unknown-argument"),
        ("window(5, high=2)  # raises: ValueError on 2", "conflict"),
        ("window(11)  # raises: ValueError on 11", "invalid-value"),
        ('pick("fast", "2")  # raises: TypeError on "2"', "invalid-value"),
        ("Model().predict()  # raises: RuntimeError on predict", "invalid-value"),
        ("from lib import nothing  # raises: ImportError on nothing", "missing-import"),
    ],
)
def test_kinds(line, code):
    assert [finding.code for finding in with_library(line)] == [code]


FAILING = {
    "an unknown argument hides no other mistake": """
        pick("fast" if os.getpid() else os.getcwd(), 0)  # raises: AssertionError on 0
    """,
    "independent mistakes in one call": """
        pick(
            "quick",  # raises: ValueError
            size=0,  # raises: AssertionError
        )
    """,
    "evaluation goes on": """
        pick("a")  # raises: ValueError
        pick("b")  # raises: ValueError
    """,
    "state across statements": """
        model = Model(steps=0)
        model.fit()  # raises: ValueError on fit
    """,
    "a wrapper's caller passes the bad value": """
        def load(mode, **more):
            return pick(mode, **more)
        load("fast")
        load("fast", size=-1)  # raises: AssertionError on -1
    """,
    "a function's own mistake is reported once": """
        def main():
            pick("quick")  # raises: ValueError
        if __name__ == "__main__":
            main()
    """,
    "a module constant in a function body": """
        MODE = "quick"
        def main(size):
            pick(MODE, size)  # raises: ValueError on MODE
        main(os.getpid())
    """,
    "one pass of a loop": """
        for mode in ("fast", "quick"):
            pick(mode)  # raises: ValueError
    """,
    "every option is bad": """
        pick("a" if os.getpid() else "b")  # raises: ValueError
    """,
    "another class is handled": """
        try:
            pick("a")  # raises: ValueError
        except KeyError:
            pass
    """,
    "a handler that raises again": """
        try:
            pick("a")  # raises: ValueError
        except ValueError:
            print("failed")
            raise
    """,
    "under an unknown condition": """
        if os.getpid():
            pick("a")  # raises: ValueError
    """,
}


@pytest.mark.parametrize("source", FAILING.values(), ids=FAILING)
def test_failing(source):
    with_library(source)


PASSING = {
    "handled": """
        try:
            pick("a")
        except (KeyError, ValueError):
            pass
    """,
    "handled by every caller": """
        def old():
            pick("a")
        def older():
            old()
        try:
            older()
        except Exception:
            pass
    """,
    "one option is good": 'pick("fast" if os.getpid() else "b")',
    "a dead branch": """
        OLD = False
        if OLD:
            pick("a")
    """,
    "a check that we can't follow": """
        mode = "a"
        if os.path.exists(mode + "/b/c"):
            pick(mode)
    """,
    "passes that an unknown condition picks": """
        for index, mode in enumerate(["fast", "a"]):
            if index < os.getpid() * 0 + 1:
                pick(mode)
    """,
    "a global that a function rebinds": """
        MODE = "a"
        def configure():
            global MODE
            MODE = "fast"
        def main():
            pick(MODE)
        configure()
        main()
    """,
    "a global that the main block rebinds": """
        MODE = "a"
        def main():
            pick(MODE)
        if __name__ == "__main__":
            MODE = "fast"
            main()
    """,
    "a dict changed through an alias": """
        OPTIONS = {"kind": "fast"}
        def rename(options):
            options["mode"] = options.pop("kind")
        def prepare():
            rename(OPTIONS)
        def main():
            pick(**OPTIONS)
        prepare()
        main()
    """,
    "repaired before use": """
        model = Model(steps=0)
        model.steps = 2
        model.fit()
        model.predict()
    """,
    "changed in a loop of unknown length": """
        size = 0
        for _ in os.getcwd():
            size += 1
        pick("fast", size)
    """,
    "changed on the second pass": """
        size = later = 0
        for _ in os.getcwd() * 2:
            size, later = later, 1
        pick("fast", size)
    """,
    "changed before an exception": """
        mode = "a"
        try:
            mode = "fast"
            os.stat(os.getcwd() + "/no/such")
            mode = "b"
        except OSError:
            pass
        pick(mode)
    """,
    "a generator that is never run": """
        def later(mode):
            yield pick(mode)
        later("a")
    """,
    "a search that stops early": 'any(pick(mode) for mode in ("fast", "a"))',
    "a patched function": """
        import lib
        lib.pick = lambda mode: mode
        def main():
            lib.pick("a")
        main()
    """,
}


@pytest.mark.parametrize("source", PASSING.values(), ids=PASSING)
def test_passing(source):
    with_library(source)


def test_a_raise_that_the_caller_does_not_decide_is_no_finding():
    with_library("die()", silent)


def test_nothing_after_an_exit_is_reached():
    with_library(
        """
        size = 0
        if size < 1:
            die()
        pick("fast", size)
        """,
        silent,
    )


def test_an_object_given_to_unknown_code_is_forgotten():
    with_library(
        """
        from elsewhere import repair
        model, options = Model(0), {"mode": "a"}
        repair(model, options)
        model.fit()
        pick(**options)
        """,
        silent,
    )


def test_arms_that_raise_different_classes_give_their_common_base():
    check("""
        import os
        def get(key):
            if os.getpid():
                if key < 0:
                    raise KeyError(key)
            elif key < 0:
                raise IndexError(key)
        get(-1)  # raises: LookupError
    """)


def test_a_half_typed_statement_keeps_the_other_findings():
    with_library(
        """
        pick("fast", size=
        x = 1
        pick("a")  # raises: ValueError
        """,
        leaving_out='pick("fast", size=\n',
    )


def test_settings_in_layers_stay_known_past_layers_that_may_be_there():
    check("""
        import os
        layers = [("base", {"size": 0})]
        def lookup(layers, name):
            for _, layer in reversed(layers):
                if name in layer:
                    return layer[name]
        def flattened(layers):
            total = {}
            for _, layer in layers:
                total.update(layer)
            return total
        def positive(size):
            if size < 1:
                raise ValueError(size)
        for index in range(10):
            if os.getpid() % 2:
                layers.append(("extra", {f"other{index}": 1, "depth": 1}))
        layers.insert(0, ("first", {"depth": 0}))
        positive(lookup(layers, "size"))  # raises: ValueError
        positive(flattened(layers)["size"])  # raises: ValueError
        positive(lookup(layers, "depth"))
        positive(flattened(layers)["depth"])
    """)


def test_a_long_search_that_may_stop_on_any_pass_hides_no_later_mistake():
    check("""
        import os
        def serve(mode):
            for port in range(30000, 39000):
                if os.getpid() % 40000 < port + 10000:
                    break
            if mode != "fast":
                raise ValueError(mode)
        serve("slow")  # raises: ValueError
    """)


def test_a_function_that_only_says_that_it_was_removed_is_reported():
    library = """
        def settings():
            "Use context()."
            raise RuntimeError("settings() was removed; use context()")
    """
    check("import old\nold.settings()  # raises: RuntimeError", {"old.py": library})


def test_one_that_never_returns_is_reported_only_where_its_result_is_needed():
    library = """
        from typing import NoReturn
        def settings() -> NoReturn:
            raise RuntimeError("settings() was removed; use context()")
    """
    check("import old\nold.settings().port  # raises: RuntimeError", {"old.py": library})
    silent("import old\nold.settings()", {"old.py": library})


def test_a_dict_subclass_with_its_own_hash_can_be_a_key():
    check("""
        class Key(dict):
            def __hash__(self):
                return 1
        table = {}
        table[Key(size=1)] = 2
    """)


def test_a_stored_condition_can_be_settled_by_its_last_part():
    check(
        """
        import sys
        def start(fast, size):
            adjusts = sys.argv[1:] and sys.argv[2:] and fast
            if adjusts:
                size = 1
            if size < 1:
                raise ValueError(size)
        start(True, 0)
        start(False, 0)  # raises: ValueError
        """,
        leaving_out="start(True, 0)",
    )


def test_a_condition_narrows_an_attribute():
    check(
        """
        import sys
        class Job:
            def __init__(self, size):
                self.method = "packed" if sys.argv[1:] else None
                if self.method is None:
                    self.method = "packed"
                if self.method == "packed" and size % 2:
                    raise ValueError(size)
        Job(2)
        Job(3)  # raises: ValueError
        """,
    )
