"""The expected words and variables are those that `docker compose config` prints."""

from pathlib import Path

import pytest

from support.commands import argvs, commands
from support.launches import Project
from willraise.base.documents import Language

SERVICE = "services:\n  a:\n    image: acme/server:v1.2.0\n"
NO_ENTRY_POINT = SERVICE + "    entrypoint: []\n    command: acme main\n"


def started(folder: Path, name: str, files: dict[str, str]) -> list[list[str]]:
    for each, text in files.items():
        (folder / each).parent.mkdir(exist_ok=True)
        (folder / each).write_text(text)
    return argvs(files[name], Language.YAML, folder / name)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("a # b *.json ~ {c,d}", ["a", "#", "b", "*.json", "~", "{c,d}"]),
        ("a > log b", ["a"]),
        ("a 2>&1", ["a"]),
        ("a x2>log", ["a", "x2"]),
        ("a && b", ["a"]),
        ("""'a\\q' "b\\q" c\\ d "" '(e;f)'""", ["a\\q", "bq", "c d", "", "(e;f)"]),
        ('{"k": 1}', ["{k:", "1}"]),
        ("$$X $$$Y ${Z:-p q} ${A:-${B:-c}} $1", ["$X", "$?", "?", "?", "$1"]),
        ("a \\\n      b", ["a", "\nb"]),
        ("a (b)", None),
        ('a "b', None),
    ],
)
def test_a_string_is_split_with_no_shell(command: str, expected: list[str] | None) -> None:
    found = argvs(f"{SERVICE}    command: |-\n      {command}\n", Language.YAML)
    assert found == ([] if expected is None else [["serve", *expected]])


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ("{extends: a, entrypoint: [acme, x]}", [["x", "base"]]),
        ("{extends: {service: a}, command: own}", [["serve", "own"]]),
        ("{extends: a, entrypoint: [acme, x], command: null}", [["x"]]),
        ("{extends: a, entrypoint: [acme, x], command: !reset []}", [["x"]]),
        ("{extends: {file: more/base.yaml, service: c}, command: [own]}", [["far", "own"]]),
        ("{extends: {file: absent.yaml, service: a}, entrypoint: [acme]}", []),
        ("{extends: b, entrypoint: [acme]}", []),
    ],
)
def test_extends(tmp_path: Path, own: str, expected: list[list[str]]) -> None:
    files = {
        "compose.yaml": f"{SERVICE}    command: [base]\n  b: {own}\n",
        "more/base.yaml": "services: {c: {extends: a}, a: {entrypoint: acme far}}",
    }
    assert started(tmp_path, "compose.yaml", files) == [["serve", "base"], *expected]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("compose.override.yaml", SERVICE + "    command: acme own\n", [["own"]]),
        ("docker-compose.override.yml", "services: {a: {command: acme own}}", [["own"]]),
        ("compose.gpu.yaml", "services: {a: {command: acme own}}", [["own"]]),
        ("compose.gpu.yaml", SERVICE + "    command: acme own\n", []),
        ("other.yaml", SERVICE + "    command: own\n", [["serve", "own"]]),
    ],
)
def test_a_file_on_top_of_the_main_one(
    tmp_path: Path, name: str, text: str, expected: list[list[str]]
) -> None:
    assert started(tmp_path, name, {"compose.yaml": NO_ENTRY_POINT, name: text}) == expected


def test_the_main_file_gets_what_its_override_sets(tmp_path: Path) -> None:
    files = {
        "compose.yaml": SERVICE + "    command: [main]\n",
        "compose.override.yml": "services: {a: {entrypoint: [acme, other]}}",
    }
    assert started(tmp_path, "compose.yaml", files) == [["other", "main"]]


def test_variables_of_an_env_file(tmp_path: Path) -> None:
    (tmp_path / "a.env").write_bytes(b'# c\r\nA=1 # c\r\nB=2\nexport C="x y"\nD\nE: 5\nF=$A\n')
    text = SERVICE + "    command: a\n    env_file: [{path: a.env}]\n    environment: [B=3]\n"
    (command,) = commands(text, Language.YAML, tmp_path / "compose.yaml")
    values = {name: word and word.value for name, word in command.environment.items()}
    assert values == {"A": "1", "B": "3", "C": "x y", "D": None, "E": "5", "F": None}


def test_an_env_file_that_is_missing_may_set_anything_and_an_unsaved_one_counts(
    tmp_path: Path,
) -> None:
    project = Project(tmp_path)
    text = SERVICE + "    command: m --size 65\n    env_file: a.env\n"
    assert project.marked(text, "compose.yaml") == []
    project.workspace.set_text(project.root / "a.env", "OTHER=1\n")
    assert project.marked(text, "compose.yaml") == [("warning", "invalid-value", "65")]
    project.workspace.set_text(project.root / "a.env", "ACME_LARGE=1\n")
    assert project.marked(text, "compose.yaml") == []


def test_a_mistake_that_is_inherited_from_another_file_is_marked_in_this_one(
    tmp_path: Path,
) -> None:
    project = Project(tmp_path, {"project/base.yaml": "services: {b: {command: m --dtype HALF}}"})
    text = SERVICE + "    extends: {file: base.yaml, service: b}\n"
    assert project.marked(text, "compose.yaml") == [("error", "invalid-value", "a")]
    (finding,) = project.check(text, "compose.yaml", fixes=True)
    assert finding.fixes[0].edits[0].span.path.name == "base.yaml"
    assert finding.automatic_fix() is None
