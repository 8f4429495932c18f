"""A project for real editors to open, and the programs that those tests need."""

import os
import shutil
import sysconfig
import time
import venv
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import pytest

from support.lsp import server_variables

EDITORS = Path(__file__).parents[2] / "editors"
SCRIPTS = sysconfig.get_path("scripts")

BAD = """\
from sglang.srt.layers.quantization.modelslim.schemes import ModelSlimW4A4MXFP4MoE

config = {"quant_method": "modelslim"}
scheme = ModelSlimW4A4MXFP4MoE(config, weight_prefix="W13")
"""
GOOD = BAD.replace("W13", "w13")
MESSAGE = "weight_prefix must be 'w13' or 'w2', got 'W13'"

_MOCK = """\
class ModelSlimW4A4MXFP4MoE:
    def __init__(self, quant_config, weight_prefix):
        if weight_prefix not in ("w13", "w2"):
            raise ValueError(f"weight_prefix must be 'w13' or 'w2', got '{weight_prefix}'")
"""


def make_project(folder: Path) -> Path:
    """A project with `serve.py`, and a mock of one SGLang class in its `.venv`."""
    venv.create(folder / ".venv", symlinks=True)
    site = next(folder.glob(".venv/lib/*/site-packages"))
    package = site
    for name in ("sglang", "srt", "layers", "quantization", "modelslim", "schemes"):
        package /= name
        package.mkdir()
        (package / "__init__.py").touch()
    (package / "__init__.py").write_text("from .modelslim_w4a4_mxfp4_moe import *\n")
    (package / "modelslim_w4a4_mxfp4_moe.py").write_text(_MOCK)
    (site / "sglang-0.5.19.dist-info").mkdir()
    (site / "sglang-0.5.19.dist-info" / "METADATA").write_text("Name: sglang\nVersion: 0.5.19\n")
    (folder / "pyproject.toml").touch()
    (folder / "serve.py").write_text(BAD)
    return folder


def editor_variables(home: Path) -> dict[str, str]:
    """Puts this checkout's server on the PATH, and keeps the editor out of the user's folders."""
    folders = {f"XDG_{k}_HOME": str(home / k.lower()) for k in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([SCRIPTS, *os.get_exec_path()])
    return server_variables(home / "willraise") | folders | {"PATH": path}


def program(name: str) -> str:
    return shutil.which(name) or absent(f"{name} is not on the PATH")


def built(name: str) -> Path:
    """A product of building the VS Code extension."""
    path = EDITORS / "vscode" / name
    return path if path.exists() else absent(f"editors/vscode/{name} has not been built")


def absent(reason: str) -> NoReturn:
    if os.environ.get("WILLRAISE_REQUIRE_EDITORS"):
        pytest.fail(reason)
    pytest.skip(f"{reason}; .ci/editors installs what these tests need")


def wait_for(condition: Callable[[], object], describe: Callable[[], str]) -> None:
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.1)
