"""A verdict comes only from a release that the code can run against."""

import json

import pytest

from support.catalogs import SITE, check, install, verdicts
from support.command_line import willraise, write
from willraise import MissingSource, check_path
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings
from willraise.sources.environments.releases import store_folder

CALL = "from vllm import SamplingParams\nSamplingParams(best_of=2)\n"
COMMAND = "vllm serve m --enable-reasoning --reasoning-parser qwen3\n"
WHICH = "import acme\nacme.which(1)\n"


def telling(version):
    return f"def which(n):\n    if n > 0:\n        raise ValueError('read {version}')\n"


def fetch(name, version):
    manifest = json.dumps({"files": 1, "size": 1, "dependencies": {}})
    files = {"release.json": manifest, f"site/{name}/__init__.py": telling(version)}
    write(store_folder() / name / version, files)


def script(*dependencies):
    return f"# /// script\n# dependencies = {list(dependencies)}\n# ///\n"


def read(root, text, name="main.py"):
    return [finding["message"] for finding in check(root, text, name)]


@pytest.mark.parametrize(("text", "name"), [(CALL, "main.py"), (COMMAND, "run.sh")])
@pytest.mark.parametrize(
    ("files", "severities"),
    [
        ({"requirements.txt": "vllm>=0.8"}, ["warning"]),
        ({"requirements.txt": "vllm>0.35.0"}, ["warning"]),
        ({"requirements.txt": "vllm<0.9"}, []),
        ({"requirements.txt": "vllm>=0.8,<0.34"}, []),
        ({"requirements.txt": "vllm @ git+https://example.org/a/b"}, []),
        ({"requirements-a.txt": "vllm==0.8.5", "requirements-b.txt": "vllm==0.35.0"}, ["hint"]),
        ({"requirements.txt": "vllm==0.35.0", "app/requirements.txt": "vllm~=0.8.5"}, []),
        ({"requirements.txt": "vllm==0.8.5", "app/requirements.txt": "vllm>=0.8"}, []),
        ({"other/requirements.txt": "vllm==0.8.5"}, ["warning"]),
    ],
)
def test_the_catalog_judges_only_what_is_left_open(bare_project, text, name, files, severities):
    write(bare_project, files)
    assert [each[0] for each in verdicts(bare_project, text, f"app/{name}")] == severities


def test_an_official_image_does_not_run_the_projects_release(bare_project):
    write(bare_project, {"requirements.txt": "vllm<0.9"})
    text = "docker run vllm/vllm-openai:latest --model m --dtype bf16"
    assert [each[1] for each in verdicts(bare_project, text, "run.sh")] == ["vllm-dtype"]


def test_a_scripts_metadata_counts_for_that_file_alone(bare_project):
    files = {"a.py": CALL, "b.py": script("vllm==0.8.5") + CALL, "c.py": CALL}
    write(bare_project, {"requirements.txt": "vllm==0.35.0", **files})
    assert [each.span.path.name for each in check_path(bare_project).findings] == ["a.py", "c.py"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (script("acme"), ["read 2.0"]),
        (script("acme>=2"), ["read 2.0"]),
        (script("acme<2"), ["read 1.0"]),
        (script("acme<2").replace("\n", " \r\n"), ["read 1.0"]),
        (script("acme==1.5"), []),
        (script("acme @ git+https://example.org/a/b"), []),
        (script("acme==1.5; python_version < '3'", "acme"), ["read 2.0"]),
        ("# /// script\n# dependencies = [\n# ///\n", ["read 2.0"]),
    ],
)
def test_a_script_can_rule_out_the_installed_release(bare_project, header, expected):
    install(bare_project, telling("2.0"), version="2.0")
    fetch("acme", "1.0")
    assert read(bare_project, header + WHICH) == expected


@pytest.mark.parametrize(("pythons", "lines"), [(">=3.11.4", [5, 7]), (">=3.99", [7])])
def test_a_script_for_another_python_is_not_held_to_this_ones_library(bare_project, pythons, lines):
    text = f'# /// script\n# requires-python = "{pythons}"\n# ///\nimport copy\n'
    text += "def a(): copy.newer(1)\n\ndef b(): int('x')\n"
    assert [finding["line"] for finding in check(bare_project, text)] == lines


@pytest.mark.parametrize(("wanted", "count"), [("acme>=2", 1), ("acme<2", 0)])
def test_a_command_that_runs_a_script_honours_its_metadata(bare_project, wanted, count):
    options = "def add(parser):\n    parser.add_argument('--mode', choices=['new'])\n"
    install(bare_project, options, version="2.0")
    body = "import acme, argparse\np = argparse.ArgumentParser()\nacme.add(p)\np.parse_args()\n"
    write(bare_project, {"train.py": script(wanted) + body})
    assert len(check(bare_project, "uv run train.py --mode old", "run.sh")) == count


@pytest.mark.parametrize(("wanted", "safe"), [("vllm", False), ("vllm==0.35.0", True)])
def test_a_scripts_command_has_a_safe_fix_only_under_a_pin(bare_project, wanted, safe):
    body = "import argparse, vllm\np = argparse.ArgumentParser()\np.add_argument('--dtype')\n"
    body += "vllm.LLM('m', dtype=p.parse_args().dtype)\n"
    write(bare_project, {"serve.py": script(wanted) + body})
    [finding] = check(bare_project, "python serve.py --dtype BFLOAT16", "run.sh")
    assert any(fix["safe"] for fix in finding["fixes"]) is safe


def test_a_scripts_lock_and_a_module_of_another_name(bare_project):
    record = {"acme_tools-2.0.dist-info/RECORD": "acme.py,,\n", "acme.py": telling("2.0")}
    write(bare_project / SITE, record)
    assert read(bare_project, script("acme-tools") + WHICH) == ["read 2.0"]
    write(bare_project, {"main.py.lock": '[[package]]\nname = "acme-tools"\nversion = "1.0"\n'})
    report = check_path("main.py")
    assert report.findings == ()
    assert report.notices == (
        "main.py.lock asks for acme-tools==1.0, so the installed acme-tools 2.0 is not used; "
        "run `willraise sources add acme-tools==1.0`",
    )


def test_a_fetched_release_that_does_not_fit_is_named_once_and_not_used(bare_project):
    fetch("vllm", "0.8.5")
    text = WHICH.replace("acme", "vllm")
    write(bare_project, {"requirements.txt": "vllm>=0.9", "a.py": text, "run.sh": "vllm serve m"})
    reason = "requirements.txt asks for vllm>=0.9, so the fetched vllm 0.8.5 is not used"
    notice = f'{reason}; run `willraise sources add "vllm>=0.9"`'
    for _ in ("fresh", "from the cache"):
        result = willraise("check", "--quiet")
        assert (result.status, result.stderr) == (0, f"willraise: {notice}\n")
    report = check_path("run.sh")
    assert (report.missing_libraries, report.notices) == (("vllm",), (notice,))
    assert report.missing_sources == (MissingSource("vllm", "vllm>=0.9", reason),)
    fetch("vllm", "0.9.1")
    assert "read 0.9.1" in willraise("check", "a.py").stdout


def test_an_open_file_follows_its_requirements(bare_project):
    for version in ("1.0", "2.0"):
        fetch("acme", version)
    workspace, path = Workspace(bare_project, Settings()), bare_project / "main.py"

    def messages(text):
        workspace.refresh()
        workspace.set_text(path, text)
        return [each.message for each in workspace.check(Document(path, text)).findings]

    assert messages(WHICH) == ["read 2.0"]
    write(bare_project, {"requirements.txt": "acme<2"})
    assert messages(WHICH) == ["read 1.0"]
    assert messages(script("acme==2.0") + WHICH) == ["read 2.0"]
    assert messages(script("acme==3.0") + WHICH) == []
    fetch("acme", "3.0")
    assert messages(script("acme==3.0") + WHICH) == ["read 3.0"]
    assert messages(WHICH) == ["read 1.0"]
