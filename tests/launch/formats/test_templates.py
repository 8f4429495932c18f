"""Helm's templates, alone and with a file of values."""

import pytest

from support.command_line import write
from support.commands import all_commands, argvs
from willraise.base.documents import Language

POD = "spec:\n  containers:\n  - image: acme/server:v1\n    args:\n"


def rendered(text, path):
    commands = all_commands(text, Language.YAML, path)
    assert all(each.supposing for each in commands)
    return [
        " ".join(word.text.replace("\0", "?") for word in each.words[2:] if not word.many)
        for each in commands
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("- --a\n{{- if .b }}\n- --b\n{{- end }}", ["--a --b"]),
        ("{{- if .b }}\n- --a\n{{- else }}\n- --b\n{{- end }}", ["--a", "--b"]),
        ("- --a\n{{- if false }}\n- --b\n{{- end }}", ["--a"]),
        ("- --a\n{{- toYaml .b | nindent 4 }}\n- --c", ["--a --c"]),
        ("{{- with .b }}\n- --b={{ . }}\n{{- end }}", ["--b=?"]),
        ("{{- /* - --a */}}\n{{- $n := 2 }}\n- --b={{ $n }}", ["--b=2"]),
    ],
)
def test_every_branch_of_a_template_is_read(tmp_path, arguments, expected):
    text = POD + "".join(f"    {line}\n" for line in arguments.split("\n"))
    assert rendered(text, tmp_path / "templates/pod.yaml") == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("size: 3", ["--size 3"]),
        ("extra: [--a, '1']", ["--a 1"]),
        ("eager: true\nsize: 2", ["--size 2"]),
        ("unrelated: 1", []),
    ],
)
def test_values_give_the_options_that_they_have_a_part_in(tmp_path, values, expected):
    template = """\
    - --size
    - {{ .Values.size | quote }}
    {{- if .Values.eager }}
    - --eager
    {{- end }}
    {{- include "extra" . }}
"""
    helper = '{{- define "extra" }}{{ range .Values.extra }}\n    - {{ quote . }}{{ end }}{{ end }}'
    write(
        tmp_path,
        {
            "chart/Chart.yaml": "name: chart\n",
            "chart/values.yaml": "size: 1\neager: false\nextra: []\n",
            "chart/templates/pod.yaml": POD + template,
            "chart/templates/_helpers.tpl": helper,
        },
    )
    assert rendered(values, tmp_path / "prod.yaml") == expected


def test_an_expression_may_be_folded_over_two_lines():
    assert argvs(POD + '    - "--a={{ or .b\n      1 }}"\n', Language.YAML) == [["serve", "--a=?"]]


def test_a_template_that_includes_itself_is_given_up(tmp_path):
    loop = '{{- define "a" }}{{ include "a" . }}{{ include "a" . }}{{ end }}\n'
    text = f'{loop}{POD}    {{{{- include "a" . }}}}\n'
    assert rendered(text, tmp_path / "templates/pod.yaml") == []
