"""What is reported through the standard library, and what it keeps from being reported."""

import sys

import pytest

from support.command_line import write
from support.snippets import check, no_internal_failure, silent
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings

LIBRARY = """
import functools, logging, os
logger = logging.getLogger(__name__)
def __getattr__(name):
    if name == "ALLOW":
        return os.getenv("ACME_ALLOW") == "1"
    raise AttributeError(name)
@functools.cache
def limit():
    return int(os.getenv("ACME_LIMIT", "8"))
def plain(size, variable="ACME_ALLOW"):
    options = {"size": size}
    logger.info("%s", options)
    if options["size"] > 8 and not os.getenv(variable):
        raise ValueError("too large")
def hooked(size):
    import acme
    if size > 8 and not acme.ALLOW:
        raise ValueError("too large")
def cached(size):
    if size > limit():
        raise ValueError("too large")
@functools.singledispatch
def show(value):
    if value is not None:
        raise TypeError("unsupported")
@show.register(int)
def _(value):
    return str(value)
"""


@pytest.fixture
def messages(tmp_path):
    write(tmp_path, {"site/acme.py": LIBRARY, "project/main.py": ""})
    settings = Settings(python=sys.executable, extra_search_paths=(tmp_path / "site",), cache=False)
    workspace = Workspace(tmp_path / "project", settings)

    def run(code):
        document = Document(tmp_path / "project/main.py", f"import acme, os\n{code}\n")
        with no_internal_failure():
            return [finding.message for finding in workspace.check(document, fixes=False).findings]

    return run


@pytest.mark.parametrize("function", ["plain", "hooked"])
def test_a_library_takes_a_variable_as_unset_until_the_program_sets_it(messages, function):
    call = f"acme.{function}(9)"
    assert messages(call) == ["too large (assuming that ACME_ALLOW is unset)"]
    assert messages(f"os.environ['ACME_ALLOW'] = '1'\n{call}") == []
    assert messages(f"os.environ['ACME_ALLOW'] = ''\n{call}") == ["too large"]
    assert messages(f"unknown_setter('ACME_ALLOW')\n{call}") == []


@pytest.mark.parametrize("variable", ["HOME", "CUDA_VISIBLE_DEVICES", "LOCAL_RANK", "ACME_API_KEY"])
def test_a_variable_that_is_often_set_is_unknown(messages, variable):
    assert messages(f"acme.plain(9, {variable.lower()!r}.upper())") == []


def test_a_cached_result_does_not_depend_on_what_was_checked_before(messages):
    raised = "os.environ['ACME_LIMIT'] = '16'\nacme.cached(9)"
    assert messages(raised) == []
    assert messages("acme.cached(9)") == ["too large (assuming that ACME_LIMIT is unset)"]
    assert messages(raised) == []


def test_a_librarys_dispatcher_has_its_registrations(messages):
    assert messages("acme.show(1)") == []
    assert messages("acme.show('a')") == ["unsupported"]


@pytest.mark.parametrize(
    ("call", "exception"),
    [
        ("os.environ['WORKERS'] = 4", "TypeError"),
        ("open('a.txt', 'rw')", "ValueError"),
        ("json.loads(\"{'a': 1}\")", "JSONDecodeError"),
        ("datetime.datetime(2026, 13, 1)", "ValueError"),
        ("re.compile('(a')", "error" if sys.version_info < (3, 13) else "PatternError"),
        ("collections.namedtuple('P', 'x class')", "ValueError"),
        ("functools.cache(len)([1])", "TypeError"),
    ],
)
def test_a_mistake_in_a_call_of_the_standard_library(call, exception):
    check(f"import collections, datetime, functools, json, os, re\n{call}  # raises: {exception}")


def test_expected_exceptions_are_not_reported():
    check("""
        import contextlib, unittest
        from pytest import raises as fails_with
        @contextlib.contextmanager
        def quietly():
            try:
                yield
            except ValueError:
                pass
        with contextlib.suppress(ValueError):
            int("a")
        with quietly():
            int("b")
        with fails_with(ValueError):
            int("c")
        unittest.TestCase().assertRaises(ValueError, int, "d")
        with contextlib.ExitStack() as stack:
            stack.enter_context(quietly())
            int("e")
        with contextlib.suppress(KeyError), contextlib.nullcontext():
            int("f")  # raises: ValueError
    """)


def test_the_users_own_variables_and_files_are_unknown():
    silent(
        """
        import json, os
        int(os.environ.get("WORKERS", "many"))
        os.environ["NOT_SET"]
        json.load(open("results.json"))["score"]
    """,
        {"results.json": "{}"},
    )


def test_a_configuration_file_is_read():
    source = """
        import json
        with open("config.json") as file:
            settings = json.load(file)
        int(settings["workers"])  # warns: ValueError
    """
    (finding,) = check(source, {"config.json": '{"a": [1, {"b": "\\""}],\n"workers": "many"}'})
    assert "config.json line 2 has 'many'" in finding.message


def test_a_path_has_no_string_methods():
    check("""
        from pathlib import Path
        def is_remote(model):
            return model.lower().startswith("s3://")
        is_remote(Path("model"))  # raises: AttributeError
    """)


def test_loading_variables_from_a_file_may_replace_one_that_the_program_set():
    silent("""
        import os
        from dotenv import load_dotenv
        os.environ["WORKERS"] = "many"
        load_dotenv(override=True)
        int(os.environ["WORKERS"])
    """)
