"""Values that pydantic converts to no builtin type."""

import pytest

from support.snippets import check

HEADER = """
import re
from pathlib import Path
from pydantic import BaseModel

class Job(BaseModel):
    folder: str = ""
    shape: str | dict = ""
    steps: list[str | type] = []

def step():
    pass
"""


@pytest.mark.parametrize("argument", ['folder=Path("a")', 'folder=re.compile("a")', "steps=[step]"])
def test_it_is_refused(argument):
    check(f"{HEADER}Job({argument})  # raises: ValidationError\n")


def test_a_model_class_is_no_dict():
    check(f"{HEADER}Job(shape=Job)  # raises: ValidationError\n")


def test_their_converted_forms_pass():
    check(f'{HEADER}Job(folder=str(Path("a")), shape=Job.model_json_schema(), steps=[Job])\n')
