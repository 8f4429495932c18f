"""Code that serves several versions of a library, and picks by what it finds."""

import pytest

from support.installed import check_with, silent_with
from support.snippets import silent

LIBRARY = "class Plain: pass\ndef encode(text, level=1): return text\n"


def with_flag(statement):
    return f"""
from kit import encode
{statement}
def pack(text):
    if OLD:
        return encode(text, legacy=True)
"""


@pytest.mark.parametrize(
    "statement",
    [
        "try:\n    from kit import Legacy\n    OLD = True\nexcept ImportError:\n    OLD = False",
        "try:\n    import kit.legacy\n    OLD = True\nexcept ImportError:\n    OLD = False",
        "try:\n    import absent\n    OLD = True\nexcept Exception:\n    OLD = False",
        "try:\n    from absent import OLD\nexcept ImportError:\n    OLD = None",
        "import absent\nOLD = absent.__version__ < '2'",
        "import absent\nif hasattr(absent, 'x'):\n    OLD = True\nelse:\n    OLD = False",
    ],
)
def test_a_call_under_a_flag_for_another_version_is_left_alone(tmp_path, statement):
    silent_with(tmp_path, LIBRARY, with_flag(statement))


@pytest.mark.parametrize(
    "statement",
    [
        "try:\n    from kit import Plain\n    OLD = True\nexcept ImportError:\n    OLD = False",
        "import sys\nOLD = len(sys.argv) > 1",
    ],
)
def test_a_flag_that_is_true_or_asks_nothing_of_the_environment_hides_nothing(tmp_path, statement):
    source = with_flag(statement).replace("True)", "True)  # raises: TypeError")
    check_with(tmp_path, LIBRARY, source, then="OLD = True; pack('a')")


def test_a_helper_that_only_raises_is_meant_to():
    silent("""
        def refuse(version):
            if version < 5:
                raise ValueError("no longer accepted")
            raise TypeError("not yet accepted")
        def load(data):
            if data.wide:
                refuse(4)
    """)


def test_a_function_may_mark_a_test_to_fail():
    marks = "import pytest\ndef expires(version):\n    return pytest.mark.xfail()\n"
    program = "from marks import expires\n@expires(5)\ndef test_old():\n    int('x')\n"
    silent(program, {"marks.py": marks})
