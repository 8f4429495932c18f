"""Damaged scripts go through the whole check, and each fix leaves a script that bash accepts."""

import shutil
import subprocess

import pytest

from support.damage import damaged
from support.launches import Project
from support.snippets import no_internal_failure
from willraise.base.text import Text

SCRIPT = """\
TYPE=hlaf
serve() { acme serve "$1" --dtype "$TYPE" --nodes 2; }  # willraise: ignore[conflict]
serve m
acme serve m --sise 2 \\
    --limits '{"images": 1}' | tee log
docker run acme/server:v1.2.0 m --dtype=Half
"""


def parses(script):
    return (
        subprocess.run(["bash", "-n"], input=script.encode(), capture_output=True).returncode == 0
    )


@pytest.mark.skipif(shutil.which("bash") is None, reason="needs bash")
def test_every_fix_parses(tmp_path):
    project, tried = Project(tmp_path), 0
    for script in damaged(SCRIPT, 8):
        with no_internal_failure():
            findings = project.check(script, fixes=True)
        for fix in (fix for finding in findings for fix in finding.fixes if parses(script)):
            assert parses(Text(project.root / "run.sh", script).apply(fix.edits)), script
            tried += 1
    assert tried > 10
