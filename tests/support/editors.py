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

from support.command_line import write
from support.lsp import server_variables
from support.package_index import PackageIndex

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
_PACKAGES = ("sglang", "srt", "layers", "quantization", "modelslim", "schemes")
_SCHEMES = "/".join(_PACKAGES)
SGLANG = {
    **{"/".join([*_PACKAGES[:count], "__init__.py"]): "" for count in range(1, len(_PACKAGES))},
    f"{_SCHEMES}/__init__.py": "from .modelslim_w4a4_mxfp4_moe import *\n",
    f"{_SCHEMES}/modelslim_w4a4_mxfp4_moe.py": _MOCK,
}


def make_environment(folder: Path, version: str = "0.5.19") -> None:
    """A virtual environment with a mock of one SGLang class."""
    venv.create(folder, symlinks=os.name != "nt")
    metadata = {f"sglang-{version}.dist-info/METADATA": f"Name: sglang\nVersion: {version}\n"}
    write(next(folder.glob("[Ll]ib/**/site-packages")), SGLANG | metadata)


def make_project(folder: Path) -> Path:
    """A project with `serve.py`, and such an environment as its `.venv`."""
    make_environment(folder / ".venv")
    (folder / "pyproject.toml").touch()
    (folder / "serve.py").write_text(BAD)
    return folder


class HeldIndex(PackageIndex):
    """An index with SGLang's mock. While the file `hold` exists, it answers nothing."""

    def __init__(self, hold: Path) -> None:
        super().__init__()
        self.hold = hold
        for version in ("0.5.19", "0.5.20"):
            self.publish("sglang", version, SGLANG)
        self.variables = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": self.url}
        self.variables |= {"PIP_EXTRA_INDEX_URL": "", "PIP_FIND_LINKS": ""}

    def finish_request(self, *arguments) -> None:
        if self.hold.exists():
            self.hold.with_suffix(".asked").touch()
        wait_for(lambda: not self.hold.exists(), lambda: "the index was never let go")
        super().finish_request(*arguments)

    def __exit__(self, *_: object) -> None:
        self.hold.unlink(missing_ok=True)
        self.shutdown()
        self.server_close()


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
