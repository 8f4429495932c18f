import ast
from pathlib import Path

import pytest

from support.commands import argvs, commands
from willraise.base.documents import Language
from willraise.base.text import Text
from willraise.launch.commands import Container
from willraise.launch.mapped import Stretch
from willraise.launch.python_strings import map_string

POD = "spec:\n  containers:\n  - image: acme/server:v1\n"
CONFIG_MAP = "---\nkind: ConfigMap\nmetadata: {name: c}\ndata: {A: a}\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('FROM acme/server\nCMD ["--a", \\\n  # why\n  "b\\"c"]', [["serve", "--a", 'b"c']]),
        ("FROM python\nENV X=1 Y='a b'\nCMD acme $X \\ \n  $Y $Z", [["1", "a", "b", "?"]]),
        ("FROM python\nARG X=1 Y\nRUN acme $X $Y\nCMD acme $X", [["1", "?"], ["?"]]),
        ("ARG X=1\nFROM python\nRUN acme $X\nARG X\nENV Y=$X\nCMD acme $Y", [["?"], ["1"]]),
        ("FROM python\nENV X=1\nARG X=2\nRUN acme $X", [["1"]]),
        ('ARG N=acme/server\nARG I=${N}:v1\nFROM --platform=a $I\nCMD ["a"]', [["serve", "a"]]),
        ('ARG I\nFROM $I\nCMD ["a"]', []),
        ("FROM acme/server\nCMD a b", [["serve", "/bin/sh", "-c", "a b"]]),
        ('FROM python\nENTRYPOINT ["tini", "--"]\nCMD acme a', [["a"]]),
        ("FROM python\nENTRYPOINT acme a\nCMD b", [["a"]]),
        ('FROM python\nSHELL ["pwsh", "-c"]\nRUN acme a', []),
        ("FROM python\nRUN <<-'END'\n\tx=a\n\tacme $x\n\tEND\nCMD acme b", [["a"], ["b"]]),
        ("FROM python\nRUN <<END\n#!/usr/bin/env python\nacme\nEND", []),
        ("FROM python\nRUN cat <<A <<B && acme a\nacme b\nA\nacme c\nB", [["a"]]),
        ('FROM python\nRUN echo "a <<B" $((1<<C))\nCMD acme a', [["a"]]),
        ("FROM python AS a\nENV X=1\nCMD acme $X\nFROM a\nENV X=2", [["2"]]),
        ("FROM python AS a\nCMD acme 1\nFROM a\nCMD acme 2", [["1"], ["2"]]),
        (
            'FROM acme/server AS a\nCMD ["1"]\nFROM a\nENTRYPOINT ["acme"]',
            [["serve", "1"], ["*"]],
        ),
        ('FROM python\nENV X=""\nCMD acme --a $X', [["--a", "?"]]),
        ("FROM python\nENV X 1\nCMD acme $X", [["1"]]),
        ('FROM python\nENTRYPOINT ["acme", "a"]', [["a", "*"]]),
        ('FROM python\nENTRYPOINT ["acme"]\nCMD ["x"]\nCMD ["$y"]', [["$y"]]),
        ('FROM acme/server AS base\nFROM base\nCMD ["a"]', [["serve", "a"]]),
        ('FROM acme/server\nENTRYPOINT []\nCMD ["acme", "a"]', [["a"]]),
        ("FROM python\nCOPY <<END /x\nCMD acme a\nEND\n", []),
    ],
)
def test_dockerfile(text: str, expected: list[list[str]]) -> None:
    assert argvs(text, Language.DOCKERFILE) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "services:\n  a:\n    image: acme/server\n    command: >\n      --a ${X:-1}\n"
            "      --b '{\"c\": 1}'\n",
            [["serve", "--a", "?", "--b", '{"c": 1}']],
        ),
        (
            "x: &x\n  image: acme/server\nservices:\n  a:\n    <<: *x\n    command: [a]",
            [["serve", "a"]],
        ),
        ("services:\n  a:\n    entrypoint: [sh, -c]\n    command: ['X=1; acme $$X']", [["1"]]),
        (POD + "    args: [--a, '$(X)', 8]", [["serve", "--a", "?", "8"]]),
        (
            POD + "    args: ['$(B)', '$$(A)', '$(C)']\n"
            "    env: [{name: A, value: a}, {name: B, value: '$(A)b'}, {name: C, valueFrom: {}}]",
            [["serve", "ab", "$(A)", "?"]],
        ),
        (
            POD + "    args: ['$(P_A)', '$(B)']\n"
            "    envFrom: [{configMapRef: {name: c}, prefix: P_}]\n"
            "    env: [{name: B, valueFrom: {configMapKeyRef: {name: c, key: A}}}]\n" + CONFIG_MAP,
            [["serve", "a", "a"]],
        ),
        (
            POD + "    args: ['$(A)']\n"
            "    envFrom: [configMapRef: {name: c}, secretRef: {name: s}]\n" + CONFIG_MAP,
            [["serve", "?"]],
        ),
        (
            POD + "    command: [sh, -c]\n    args:\n    - |\n      acme a \\\n        b\n",
            [["a", "b"]],
        ),
        (POD + "    args:\n    - --a\n    - {{ .Values.a }}\n", [["serve", "--a", "?"]]),
        ("args: [: :\n---\n" + POD + "    args: [a]", [["serve", "a"]]),
        ("command: acme a", []),
        (
            POD + "    args: [$A, --b=$B, $C]\n    env: [{name: C, value: c}]",
            [["serve", "?", "--b=?", "$C"]],
        ),
        ("resources: {}\nrun: |\n  x=a\n  acme $x $Y\n", [["a", "?"]]),
        ("jobs:\n  a:\n    steps:\n    - run: acme ${{ matrix.b }} c\n", [["?", "c"]]),
        ("jobs:\n  a:\n    steps:\n    - {run: acme a, shell: pwsh}\n", []),
        ("run: acme a", []),
    ],
)
def test_yaml(text: str, expected: list[list[str]]) -> None:
    assert argvs(text, Language.YAML) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        (Language.SHELL, "docker run -v ./a:/lib/site-packages/acme acme/server:v1 a"),
        (Language.DOCKERFILE, 'FROM acme/server:v1\nCOPY a /lib/dist-packages/acme\nCMD ["a"]'),
        (Language.DOCKERFILE, 'FROM acme/server:v1\nRUN git apply a.diff\nCMD ["a"]'),
        (Language.DOCKERFILE, 'FROM acme/server:v1\nRUN bash <<E\npip install b\nE\nCMD ["a"]'),
        (Language.DOCKERFILE, 'FROM acme/server:v1\nRUN ./set-up.sh\nCMD ["a"]'),
        (Language.YAML, POD + "    args: [a]\n    volumeMounts: [mountPath: /site-packages/a]"),
    ],
)
def test_a_tag_says_nothing_once_the_library_is_altered(language: Language, text: str) -> None:
    assert [each.container for each in commands(text, language)] == [Container("acme/server")]


def test_yaml_that_is_nested_too_deeply_costs_only_its_document() -> None:
    deep = f"image: acme/server\na: {'[' * 10_000}{']' * 10_000}\n---\n"
    assert len(commands(deep + POD + "    args: [a]\n", Language.YAML)) == 1


def test_yaml_aliases_do_not_multiply() -> None:
    bomb = "a0: &a0 [x]\n" + "".join(
        f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 40)
    )
    (command,) = commands(bomb + POD + "    args: [a]\n  - args: *a39", Language.YAML)
    assert command.container == Container("acme/server", "v1")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("acme a\n```bash\nacme b \\\n  c\n```\n```python\nacme\n```", [["b", "c"]]),
        ("1. Run:\n\n   ```sh\n   acme a\n   ```\n> ~~~\n> acme b\n> ~~~", [["a"], ["b"]]),
        ("```console\n$ acme a \\\n> b\nacme says hello\n```", [["a", "b"]]),
        ("```sh\nacme <your model> --a ... [options]\n```", [["?", "--a", "?", "?"]]),
        (
            "```sh\nacme --port PORT --n N --x EAGLE\n```",
            [["--port", "?", "--n", "?", "--x", "EAGLE"]],
        ),
        (
            "```sh\nacme --a your_a --b=xxx --max-len max_len --c my ^\n```",
            [["--a", "?", "--b=?", "--max-len", "?", "--c", "my", "*"]],
        ),
        ("```\nacme starts a server\nacme a --b\n```", [["a", "--b"]]),
        ("````md\n```sh\nacme a\n```\n````", []),
    ],
)
def test_markdown(text: str, expected: list[list[str]]) -> None:
    assert argvs(text, Language.MARKDOWN) == expected


@pytest.mark.parametrize(
    "source",
    [
        '"a\\tb bad"',
        "('a '  # it's\n 'bad')",
        'f"{{a}} {1 + 1} bad"',
        'r"\\d bad"',
        '"""a\\\n bad"""',
    ],
)
def test_python_string_positions(source: str) -> None:
    value = eval(compile(ast.parse(source, mode="eval"), "literal", "eval"))
    mapped = map_string(value, Stretch(Text(Path("/a.py"), source), 0, len(source)))
    extent = mapped.extent(value.index("bad"))
    assert mapped.text == value
    assert source[extent.start : extent.end] == "bad"
    assert extent.editable


def test_a_stage_keeps_what_its_base_installed_and_no_other_stage_does() -> None:
    text = (
        "FROM python AS a\nRUN <<E\npip install acme==1.0.0\nE\n"
        "FROM a\nCMD acme\nFROM python\nCMD acme\nFROM a\nRUN git apply b.diff\nCMD acme"
    )
    pins = [command.pins for command in commands(text, Language.DOCKERFILE)]
    assert pins == [{"acme": "1.0.0"}, {}, {"acme": None}]


def test_kubernetes_variables_do_not_multiply() -> None:
    variables = "".join(f"    - {{name: V{n + 1}, value: '$(V{n})$(V{n})'}}\n" for n in range(60))
    assert argvs(POD + "    args: [a]\n    env:\n" + variables, Language.YAML) == []


def test_a_placeholder_in_brackets_leaves_the_backslash_after_it() -> None:
    (found,) = argvs("```bash\nacme --a [path] \\\n  --b\n```\n", Language.MARKDOWN)
    assert (found[0], found[-1]) == ("--a", "--b")
