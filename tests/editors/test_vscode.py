"""The built extension in code-server, driven through Chromium.

Starting these is slow, so one session covers everything. To take the README's picture, set
WILLRAISE_SCREENSHOT to its path and WILLRAISE_SCREENSHOT_PYTHON to an environment with SGLang.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

from support import editors
from support.editors import BAD, GOOD, MESSAGE, built, program

HERE = Path(__file__).parent
SETTINGS = {
    "security.workspace.trust.startupPrompt": "never",
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.lightbulb.enabled": "off",
    "editor.hover.above": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "extensions.ignoreRecommendations": True,
}
TRAIN = """\
import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--mode", choices=["fast", "slow"])
parser.parse_args()
"""


def test_vscode_installs_the_server_then_shows_explains_and_fixes_errors(tmp_path):
    request = {
        "browserPath": program("chromium"),
        "playwright": built("node_modules/playwright-core"),
    }
    marker = tmp_path / "the workspace's server ran"
    project = make_project(tmp_path / "project", marker)
    with code_server(tmp_path, project) as url:
        request |= {
            "url": url,
            "project": project,
            "marker": marker,
            "screenshot": os.environ.get("WILLRAISE_SCREENSHOT", tmp_path / "hover.png"),
            "failure": tmp_path / "failure.png",
        }
        command = [program("node"), HERE / "vscode.mjs", json.dumps(request, default=str)]
        seen = json.loads(subprocess.check_output(command, timeout=600))
    assert seen["status"] == "willraise: Python {}.{}, sglang 0.5.19".format(*sys.version_info)
    assert not seen["ranWithoutTrust"] and marker.exists()
    assert "Fetch sources" in seen["offer"]
    assert MESSAGE in seen["hover"]
    assert 'if weight_prefix not in ("w13", "w2")' in seen["hover"]
    assert (project / "serve.py").read_text() == GOOD
    assert seen["cell"] == GOOD.splitlines()[-1]
    assert seen["script"] == "python train.py --mode fast"


def test_the_server_is_looked_for_in_order_and_never_in_an_untrusted_workspace(tmp_path):
    module = tmp_path / "programs.cjs"
    source = editors.EDITORS / "vscode" / "src" / "programs.ts"
    esbuild = built("node_modules/.bin/esbuild")
    subprocess.run([esbuild, source, "--format=cjs", f"--outfile={module}"], check=True)
    inside, outside = tmp_path / "project" / ".venv" / "bin", tmp_path / "bin"
    for file in inside / "willraise", inside / "python", outside / "willraise":
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o755)
    (tmp_path / "link").symlink_to(inside)

    def find(**changes):
        search = {
            "configured": "",
            "interpreters": [str(inside / "python")],
            "searchPath": os.pathsep.join([".venv/bin", str(tmp_path / "link"), str(outside)]),
            "installed": "stored",
            "folders": [str(tmp_path / "project")],
            "trusted": True,
        }
        code = (
            "try { console.log(require(process.argv[1]).findServer(JSON.parse(process.argv[2]))) }"
            "catch (error) { console.log(error.message) }"
        )
        command = [program("node"), "-e", code, module, json.dumps(search | changes)]
        return subprocess.check_output(command, cwd=tmp_path / "project", text=True).strip()

    assert find(configured=str(outside / "willraise")) == str(outside / "willraise")
    assert find(configured="nowhere") == "willraise.path is not a program: nowhere"
    assert find() == find(interpreters=[str(inside.parent)]) == str(inside / "willraise")
    assert find(interpreters=[]) == str(tmp_path / "link" / "willraise")
    assert find(interpreters=[], searchPath="") == "stored"
    assert find(trusted=False) == str(outside / "willraise")
    assert "isn't trusted" in find(trusted=False, configured=".venv/bin/willraise")


def make_project(folder, marker):
    """Its environment has a server that leaves a mark when it is run."""
    editors.make_project(folder)
    server = folder / ".venv" / "bin" / "willraise"
    real = shlex.quote(os.path.join(editors.SCRIPTS, "willraise"))
    server.write_text(f'#!/bin/sh\ntouch {shlex.quote(str(marker))}\nexec {real} "$@"\n')
    server.chmod(0o755)
    (folder / "train.py").write_text(TRAIN)
    (folder / "run.sh").write_text("python train.py --mode fsat\n")
    *start, last = BAD.splitlines()
    cells = [
        {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}
        for source in ("\n".join(["%load_ext autoreload", *start]), last)
    ]
    metadata = {"language_info": {"name": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 2}
    (folder / "book.ipynb").write_text(json.dumps(notebook))
    return folder


@contextlib.contextmanager
def code_server(home, project):
    """Serves on a loopback port, with the extension installed and no willraise on the PATH."""
    launcher, package = program("code-server"), built("willraise.vsix")
    venv.create(home / "empty", symlinks=True)
    first = os.environ.get("WILLRAISE_SCREENSHOT_PYTHON", str(project / ".venv/bin/python"))
    folders = [os.path.dirname(launcher), str(home / "empty/bin"), *os.get_exec_path()]
    variables = editors.editor_variables(home) | {
        "PATH": os.pathsep.join(f for f in folders if not os.path.exists(f"{f}/willraise")),
        "MOCK_INTERPRETERS": json.dumps([first, str(home / "empty/bin/python")]),
        "EXTENSIONS_GALLERY": "{}",
    }
    # pip finds the user's index settings through these. To VS Code, an empty one means ".".
    for name, usual in (("XDG_CONFIG_HOME", "~/.config"), ("XDG_CACHE_HOME", "~/.cache")):
        variables[name] = os.environ.get(name) or os.path.expanduser(usual)
    shutil.copytree(HERE / "python_extension", home / "extensions" / "ms-python.python-0.0.1")
    for scope in ("User", "Machine"):
        (home / "user" / scope).mkdir(parents=True)
        (home / "user" / scope / "settings.json").write_text(json.dumps(SETTINGS))
    command = [launcher, "--config", home / "code-server.yaml", "--user-data-dir", home / "user"]
    command += ["--extensions-dir", home / "extensions"]
    subprocess.run([*command, "--install-extension", package], env=variables, check=True)
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none"]
    command += ["--disable-telemetry", "--disable-update-check", "--disable-proxy"]
    log = home / "code-server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, env=variables, stdout=output, stderr=output, start_new_session=True
        )
    try:
        editors.wait_for(lambda: "listening on http" in log.read_text(), log.read_text)
        yield re.search(r"listening on (http\S+)", log.read_text())[1]
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
