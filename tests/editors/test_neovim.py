import json
import subprocess
from pathlib import Path

from support.editors import EDITORS, GOOD, MESSAGE, editor_variables, make_project, program


def test_neovim_shows_explains_and_fixes_an_error(tmp_path):
    command = [program("nvim"), "--clean", "--headless", "-n", "-l"]
    project = make_project(tmp_path / "project")
    # Text that is wider in bytes than in characters stands before the finding.
    text = GOOD.replace("(config,", '({"é😀": 1},')
    (project / "serve.py").write_text(text, encoding="utf-8")
    finished = subprocess.run(
        [*command, Path(__file__).with_name("neovim.lua"), EDITORS / "nvim"],
        cwd=project,
        env=editor_variables(tmp_path),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert finished.returncode == 0, finished.stderr
    seen = json.loads(finished.stdout)
    assert seen["status"] == "sglang 0.5.19"
    assert seen["marked"] == ['"W13"']
    assert MESSAGE in seen["message"]
    assert seen["related"][-1]["location"]["uri"].endswith("modelslim_w4a4_mxfp4_moe.py")
    assert 'if weight_prefix not in ("w13", "w2")' in seen["hover"]
    assert seen["fixed"] == text
    assert "OK sglang 0.5.19" in seen["health"]
    assert "ERROR" not in seen["health"] and "WARNING" not in seen["health"]
