"""Files that are not what their names promise, are not UTF-8, or are very large."""

import json
import os

import pytest

from support.command_line import notebook, places, willraise, write
from willraise.sources.disk.decoding import MAX_FILE_BYTES

ODD = {
    "notes.md": (b"# caf\xe9\n", "line 1 is not valid utf-8"),
    "old.py": (b"# caf\xe9\n", "line 1 is not valid utf-8"),
    "pointer.ipynb": (b"version 1\noid sha256:00\nsize 1\n", "invalid JSON"),
    "data.yaml": (b"- 1\n" * (MAX_FILE_BYTES // 4 + 1), "larger than the limit"),
    "samples.yaml": (b"- python\n" * 200_000, "too long to search"),
}
TRAIN = """\
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--mode", choices=["fast", "größer"])
parser.add_argument("--prompt")
parser.parse_args()
"""


@pytest.mark.parametrize("name", ODD)
def test_an_odd_file_is_skipped_in_a_folder_and_refused_by_name(project, name):
    content, cause = ODD[name]
    write(project, {name: content})
    for arguments in (["."], ["."], ["--fix", "."], ["--force-exclude", name, "paints.py"]):
        result = willraise("check", *arguments)
        notice, total = result.stderr.splitlines()
        assert (result.status, total) == (0, "Found nothing that will raise in 1 file.")
        assert name in notice and cause in notice and notice.endswith("so it was skipped")
    result = willraise("check", name)
    assert result.status == 2 and cause in result.stderr


def test_a_folder_that_cant_be_listed_fails_the_run_only_if_it_is_named(project, monkeypatch):
    write(project, {"volume/a.py": ""})
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("volume"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    result = willraise("check", "--quiet")
    notice = "willraise: volume: permission denied, so it was skipped\n"
    assert (result.status, result.stderr) == (0, notice)
    assert willraise("check", "volume").status == 2


@pytest.mark.parametrize(("name", "start"), [("run.sh", b""), ("Dockerfile", b"FROM a\nRUN ")])
def test_a_script_that_is_not_utf8_is_fixed_in_place(project, name, start):
    command = b"vllm serve m --served-model-name caf\xe9\x85 --dtype bf16"
    script = b"# \xe9\xff \xc3\xa9\n" + start + command + b"\n"
    write(project, {name: script, "requirements.txt": "vllm==0.35.0", ".venv/pyvenv.cfg": ""})
    check = ("check", "--python", ".venv", "--fix", "--unsafe-fixes")
    fixed = script.replace(b"bf16", b"bfloat16")
    assert willraise(*check, "--stdin-filename", name, stdin=script).data == fixed
    assert willraise(*check).status == 0
    assert (project / name).read_bytes() == fixed


@pytest.mark.parametrize("form", ["full", "concise", "json", "github", "sarif"])
def test_a_byte_that_is_not_utf8_is_printed_as_valid_text(project, form):
    script = "python train.py --mode größer\n".encode() + b"python train.py --mode f\xe4st\n"
    script += b"python train.py --prompt \xe9 --m\xf6de fast\n"
    write(project, {"train.py": TRAIN, "run.sh": script})
    assert places() == ["run.sh:2:24", "run.sh:3:28"]
    result = willraise("check", "--output-format", form)
    assert result.status == 1 and "run.sh" in result.stdout
    if form in ("json", "sarif"):
        assert b"--mode" in json.dumps(result.json, ensure_ascii=False).encode()


def test_a_notebook_with_large_outputs_is_checked_and_fixed(project):
    text = notebook("from paints import paint", 'paint("RED")')
    text = text.replace('"outputs": []', f'"outputs": ["{"A" * MAX_FILE_BYTES}"]', 1)
    write(project, {"big.ipynb": text})
    assert places() == places("--stdin-filename", "big.ipynb", stdin=text.encode()) != []
    assert willraise("check", "--fix", "--unsafe-fixes").status == 0
    assert (project / "big.ipynb").read_text() == text.replace("RED", "red")
