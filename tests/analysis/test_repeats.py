"""One cause gives one finding."""

import pytest

import willraise
from support.layouts import lay_out
from willraise.analysis.repeats import MANY

TOOL = "def pick(mode):\n    if mode != 'fast':\n        raise ValueError('no such mode')\n"


@pytest.mark.parametrize(("calls", "shown"), [(MANY - 1, MANY - 1), (MANY, 1)])
def test_many_calls_that_fail_alike_in_the_project_are_shown_once(tmp_path, calls, shown):
    users = {f"user{n}.py": "import tool\ntool.pick()\n" for n in range(calls)}
    lay_out(tmp_path, {"tool.py": TOOL, **users})
    findings = willraise.check_path(tmp_path).findings
    assert len(findings) == shown
    assert ("4 more calls" in findings[0].message) == (shown == 1)


def test_a_wrong_value_is_shown_wherever_it_is_written(tmp_path):
    users = {f"user{n}.py": "import tool\ntool.pick('slow')\n" for n in range(MANY)}
    lay_out(tmp_path, {"tool.py": TOOL, **users})
    assert len(willraise.check_path(tmp_path).findings) == MANY
