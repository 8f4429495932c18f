"""Only a file that may hold a command is searched for one, which is slow in a long file."""

from pathlib import Path

import pytest

from willraise.analysis import signs
from willraise.base.documents import Document, Language
from willraise.catalog import Catalog


@pytest.mark.parametrize(
    ("text", "is_searched"),
    [
        ('"""Start it with:\n\ntorchrun train.py\n"""', True),
        ('"""Usage:\n\npython3.12 train.py --fast\n"""', True),
        ('COMMAND = ["torchrun", "train.py"]', True),
        ('"""This needs `torchrun`."""', False),
        ('NOTE = "It was started with torchrun. That is fine."', False),
        ("from tools import (\n    accelerate_offload,\n)\n# ----", False),
    ],
)
def test_prose_is_no_sign_of_a_command(text, is_searched):
    document = Document(Path("main.py"), text, Language.PYTHON)
    assert signs.may_launch(document, Catalog.load()) is is_searched
