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
from support.command_line import write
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
    "files.enableTrash": False,
    "explorer.confirmDelete": False,
    "git.enabled": False,
    "extensions.ignoreRecommendations": True,
}
TRAIN = """\
import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--mode", choices=["fast", "slow"])
parser.add_argument("--method", help="One of:\\n- awq, the first\\n- fp8, the second")
if parser.parse_args().method not in (None, "awq", "fp8"):
    raise ValueError("unknown method")
"""


def test_vscode_installs_the_server_then_shows_explains_and_fixes_errors(tmp_path):
    request = {
        "browserPath": program("chromium"),
        "playwright": built("node_modules/playwright-core"),
    }
    marker = tmp_path / "the workspace's server ran"
    with (
        editors.HeldIndex(tmp_path / "hold") as index,
        code_server(tmp_path, project := make_project(tmp_path / "project", marker, index)) as url,
    ):
        request |= {
            "url": url,
            "project": project,
            "marker": marker,
            "hold": index.hold,
            "storage": tmp_path / "user" / "User" / "globalStorage" / "willraise.willraise",
            "screenshot": os.environ.get("WILLRAISE_SCREENSHOT", tmp_path / "hover.png"),
            "failure": tmp_path / "failure.png",
        }
        command = [program("node"), HERE / "vscode.mjs", json.dumps(request, default=str)]
        seen = json.loads(subprocess.check_output(command, timeout=600))
    python = "willraise: Python {}.{}".format(*sys.version_info)
    assert seen["promptsForAReadme"] == 0
    assert seen["copies"] == {"cancelled": 0, "installed": 1, "repairCancelled": 1}
    assert seen["status"] == f"{python}, sglang 0.5.19"
    assert seen["statusOfAScript"] == python
    assert seen["statusAfterCancelling"] == "willraise: sglang not found"
    assert seen["statusAfterFetching"] == f"{python}, sglang 0.5.19 (fetched, not installed)"
    assert not seen["ranWithoutTrust"] and marker.exists()
    assert "Fetch the Python files of sglang==0.5.19" in seen["offer"]
    parts = [MESSAGE, "two weight groups", "Accepted", "if weight_prefix not in", "mxfp4_moe.py"]
    assert sorted(parts, key=seen["hover"].index) == parts
    assert "What it means" in seen["page"] and "format = 1" not in seen["page"]
    assert (project / "serve.py").read_text() == GOOD
    assert seen["cell"] == GOOD.splitlines()[-1]
    assert seen["script"] == "python train.py --mode fast"
    assert seen["completions"] == ["awq", "fp8"]
    assert seen["helpItems"] == ["awq, the first", "fp8, the second"]
    manifest = json.loads((editors.EDITORS / "vscode" / "package.json").read_text())
    declared = {f"willraise: {each['title']}" for each in manifest["contributes"]["commands"]}
    assert declared <= set(seen["commands"])


def test_variables_in_settings_are_filled_in(tmp_path):
    scope = {"folder": "/a/b", "named": {"b": "/a/b", "c": "/c$&"}, "environment": {"ENV": "e"}}
    values = {
        "${workspaceFolder}/x:${workspaceFolder}": "/a/b/x:/a/b",
        "${workspaceFolder:c}${/}${workspaceFolderBasename}": "/c$&/b",
        "${userHome}/${env:ENV}": f"{Path.home()}/e",
        "${env:UNSET}/${workspaceFolder:d}/${other}": "${env:UNSET}/${workspaceFolder:d}/${other}",
    }
    code = (
        "const [module, values, scope] = process.argv.slice(1);"
        "for (const v of JSON.parse(values))"
        "  console.log(require(module).substitute(v, JSON.parse(scope)))"
    )
    arguments = [compiled("variables", tmp_path), json.dumps([*values]), json.dumps(scope)]
    filled = subprocess.check_output([program("node"), "-e", code, *arguments], text=True)
    assert filled.splitlines() == [*values.values()]


def test_the_server_is_looked_for_in_order_and_never_in_an_untrusted_workspace(tmp_path):
    module = compiled("programs", tmp_path)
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


def compiled(name, folder):
    """One of the extension's files, as a module that plain Node can load."""
    source, module = editors.EDITORS / "vscode" / "src" / f"{name}.ts", folder / f"{name}.cjs"
    esbuild = built("node_modules/.bin/esbuild")
    subprocess.run([esbuild, source, "--format=cjs", f"--outfile={module}"], check=True)
    return module


def make_project(folder, marker, index):
    """Its environment has a server that leaves a mark when it is run, and uses the index."""
    editors.make_project(folder)
    editors.make_environment(folder / "newer", "0.5.19+newer")
    texts = {"README.md": "Run `vllm serve m`.\n", "requirements.txt": "sglang==0.5.19\n"}
    texts |= {
        "closed.py": BAD,
        "discarded.py": GOOD,
        "moved.py": BAD,
        ".vscode/settings.json": "{}",
    }
    write(folder, texts)
    server = folder / ".venv" / "bin" / "willraise"
    variables = (f"{name}={value}" for name, value in index.variables.items())
    real = shlex.join(["env", *variables, os.path.join(editors.SCRIPTS, "willraise")])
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
