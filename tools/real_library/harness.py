"""What it takes to run one library's argument checks with no GPU, and where to stop."""

import importlib
from pathlib import Path
from types import ModuleType


class Cut(BaseException):
    """The arguments were accepted. Workers or kernels would start here."""


def find_harness(library: str) -> ModuleType | None:
    """The module with `VARIABLES` and `prepare()` for a library. Most libraries need none."""
    name = f"{library}_harness"
    if not Path(__file__).with_name(f"{name}.py").is_file():
        return None
    return importlib.import_module(name)
