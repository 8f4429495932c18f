"""Helix has no headless mode, so it runs in tmux and the test reads its screen."""

import os
import shutil
import subprocess

from support.editors import (
    EDITORS,
    GOOD,
    SCRIPTS,
    editor_variables,
    make_project,
    program,
    wait_for,
)


def test_helix_shows_explains_and_fixes_an_error(tmp_path):
    helix, terminal = program("hx"), [program("tmux"), "-u", "-S", "tmux", "-f", "/dev/null"]
    project = make_project(tmp_path / "project")
    shutil.copytree(EDITORS / "helix", tmp_path / "config" / "helix")
    # Other servers' actions would stand before ours in the menu.
    (tmp_path / "willraise-only").mkdir()
    (tmp_path / "willraise-only" / "willraise").symlink_to(f"{SCRIPTS}/willraise")
    path = os.pathsep.join([str(tmp_path / "willraise-only"), os.defpath])
    variables = editor_variables(tmp_path) | {"PATH": path}

    def tmux(*arguments):
        return subprocess.check_output([*terminal, *arguments], cwd=project, env=variables).decode()

    def screen():
        return tmux("capture-pane", "-p")

    def press(*keys, until):
        tmux("send-keys", *keys)
        wait_for(lambda: until in screen(), screen)

    tmux("new-session", "-d", "-x", "160", "-y", "50", helix, "serve.py")
    try:
        wait_for(lambda: "● 1" in screen(), screen)
        press("]", "d", until="weight_prefix must be")
        press("h", "Space", "k", until="if weight_prefix not in")
        press("Space", "a", until='Use "w13"')
        press("Enter", until='weight_prefix="w13")')
        wait_for(lambda: "●" not in screen(), screen)
        press(":write", "Enter", until="written")
    finally:
        tmux("kill-server")
    assert (project / "serve.py").read_text() == GOOD
