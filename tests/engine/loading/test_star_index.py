"""A name is found among many star imports, with few of their modules parsed."""

import pytest

from support.installed import check_with, install
from willraise.base.documents import Document

REFUSES = "def wanted(size):\n    if size < 1:\n        raise ValueError(size)\n"
PROGRAM = "from kit import wanted\nwanted(0)  # raises: ValueError\n"


def package(**special):
    files = {f"m{n}.py": f'\n__all__ = ["f{n}"]\ndef f{n}(): pass\n' for n in range(30)}
    stars = "".join(f"from .m{n} import *\n" for n in range(30))
    return files | {"__init__.py": stars} | {f"{name}.py": text for name, text in special.items()}


@pytest.mark.parametrize(
    "special",
    [
        {"m7": f'\n__all__ = ["wanted"]\n{REFUSES}'},
        {"m7": REFUSES},
        {"m7": f'\n__all__ = ["other"]\n__all__ += ["wanted"]\nother = 1\n{REFUSES}'},
        {"m7": "from .inner import *\n", "inner": REFUSES},
        {"m7": "from kit.inner import *\n", "inner": REFUSES},
        {"m3": "def wanted(size): pass\n", "m7": REFUSES},
        {"m7": REFUSES, "m9": "\n__all__ = []\ndef wanted(size): pass\n"},
    ],
)
def test_the_last_star_that_gives_the_name_counts(tmp_path, special):
    check_with(tmp_path, package(**special), PROGRAM)


def test_modules_that_lack_the_name_are_not_parsed(tmp_path):
    workspace = install(tmp_path, package(m7=REFUSES), PROGRAM)
    assert len(workspace.check(Document(tmp_path / "main.py", PROGRAM)).findings) == 1
    parsed = {each.name for each in workspace.evaluator.program.modules.values() if each.parsed}
    assert {name for name in parsed if name.startswith("kit.")} == {"kit.m7"}
