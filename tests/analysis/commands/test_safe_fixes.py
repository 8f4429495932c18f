"""What `--fix` changes in a command, and what it leaves. `HALF` and `--old` have plain fixes."""

from pathlib import Path

import pytest

from support.launches import Project

SERVE = "acme serve m"
USE = f'{SERVE} --dtype "$D"'
IMAGE = "acme/server:v1.2.0"
SERVICE = f"services:\n  a:\n    image: {IMAGE}\n    command:"
POD = f"containers:\n- image: {IMAGE}\n  args:"
IMPORT = "import os, subprocess\n"
RUN = 'subprocess.run(["acme", "serve", "m", '


@pytest.fixture(scope="module")
def acme(tmp_path_factory: pytest.TempPathFactory) -> Project:
    files = {
        "project/main.sh": 'source "$(dirname "$0")/lib.sh"\necho "$D"\n',
        "project/train.py": (
            "import argparse\np = argparse.ArgumentParser()\n"
            "p.add_argument('--name')\np.parse_args()\n"
        ),
        "project/report.py": "from settings import D\nprint(D)\n",
    }
    return Project(tmp_path_factory.mktemp("fixes"), files)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.sh", f"# D is the type.\nD=HALF\n{USE}"),
        ("run.sh", f"dtype=HALF; {SERVE} --dtype $dtype; {SERVE} --eager --dtype=$dtype"),
        ("run.sh", f"for D in HALF float; do {USE}; done"),
        ("run.sh", f"for n in 1 2; do {SERVE} --size $n --dtype HALF > $n.log; done"),
        ("run.sh", f'f() {{ {SERVE} --dtype "$1"; }}; g() {{ echo "$1"; }}; f HALF; f float'),
        ("run.sh", f'A=(--dtype HALF); A+=(--eager); {SERVE} "${{A[@]}}"'),
        ("compose.yaml", f"x-a: &a HALF\n{SERVICE} [m, --dtype, *a]"),
        ("Dockerfile", f"FROM {IMAGE}\nRUN D=HALF; {USE}"),
        ("README.md", f"```sh\n{SERVE} --dtype HALF\n```"),
        ("a.py", f'{IMPORT}for d in ["HALF", "float"]:\n    {RUN}"--dtype", d])'),
        ("a.py", f'{IMPORT}def f():\n    d = "HALF"\n    {RUN}"--dtype", d])'),
        ("a.py", f'{IMPORT}os.system("{SERVE} --dtype HALF")'),
    ],
)
def test_a_value_with_no_other_reader_is_fixed_where_it_is(
    acme: Project, name: str, text: str
) -> None:
    assert acme.after_fixes(text, name) == text.replace("HALF", "half")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.sh", f"D=HALF; echo $D; {USE}"),
        ("run.sh", f"export D=HALF; report; {USE}"),
        ("run.sh", f"D=HALF; export D; {USE}"),
        ("run.sh", f"set -a; D=HALF; set +a; {USE}"),
        ("run.sh", f"#!/bin/bash -ea\nD=HALF; {USE}"),
        ("run.sh", f"#!/usr/bin/env -S bash -o allexport\nD=HALF; {USE}"),
        ("run.sh", f"bash -a -c 'D=HALF; report; {USE}'"),
        ("run.sh", f"D=HALF; {USE} > $D.log"),
        ("run.sh", f"D=HALF; {USE}; source report.sh"),
        ("run.sh", f"D=HALF; {USE}; echo ${{!1}}"),
        ("run.sh", f"D=HALF; {USE}; cat <<END\n# $D\nEND"),
        ("run.sh", f'D=HALF; {USE}; if [ "$D" = HALF ]; then :; fi'),
        ("run.sh", f"E=HALF; D=$E; {USE}; docker run -e E other"),
        ("lib.sh", f"D=HALF; {USE}"),
    ],
)
def test_a_shared_value_is_fixed_at_the_command(acme: Project, name: str, text: str) -> None:
    assert acme.after_fixes(text, name) == text.replace('--dtype "$D"', "--dtype half")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", f'{IMPORT}D = "HALF"\nprint(D)\n{RUN}"--dtype", D])'),
        ("settings.py", f'{IMPORT}D = "HALF"\n{RUN}"--dtype", D])'),
    ],
)
def test_a_shared_constant_is_fixed_at_the_call(acme: Project, name: str, text: str) -> None:
    assert acme.after_fixes(text, name) == text.replace("D])", '"half"])')


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.sh", f"for D in HALF float; do {USE} > $D.log; done"),
        ("run.sh", f'f() {{ echo "$*"; {SERVE} --dtype "$1"; }}; f HALF'),
        ("run.sh", f'D=; echo $D; {SERVE} --dtype "${{D:-HALF}}" > "${{D:=x}}"'),
        ("run.sh", f"D=float; {USE}; D=HALF; echo $D; {USE}"),
        ("run.sh", f"f() {{ {SERVE} --dtype HALF; }}; f; (source /absent/bin/activate; f)"),
        ("run.sh", "for p in 'acme serve' other; do $p m --dtype HALF; done"),
        ("run.sh", '"$PYTHON" -m acme m --dtype HALF'),
        ("compose.yaml", f"x-a: &a HALF\n{SERVICE} [m, --dtype, *a]\n    labels: {{a: *a}}"),
        ("run.sh", "f() { $1 serve m --dtype HALF; }; f acme; export -f f"),
        ("compose.yaml", f"{SERVICE} &a [m, --dtype, HALF]\n  b: {{image: other, command: *a}}"),
        ("compose.yaml", f"{SERVICE} [m, --dtype, HALF]\n  b: {{extends: a, image: other}}"),
        ("pod.yaml", f"{POD} [m, --dtype, $(D)]\n  env: [{{name: D, value: HALF}}]"),
        ("Dockerfile", f"FROM {IMAGE}\nENV D=HALF\nENTRYPOINT {USE}"),
        ("Dockerfile", f"FROM {IMAGE}\nARG D=HALF\nRUN {USE}"),
        ("Dockerfile", f'ARG I={IMAGE}\nFROM $I\nCMD ["m", "--dtype", "HALF"]'),
        ("Dockerfile", 'FROM acme/server:latest\nCMD ["m", "--dtype", "HALF"]'),
        ("a.py", f'{IMPORT}for d in ["HALF", "float"]:\n    print(d)\n    {RUN}"--dtype", d])'),
        ("a.py", f'{IMPORT}q = ["HALF"]\n{RUN}"--dtype", q.pop()])\nprint(q)'),
    ],
)
def test_what_is_not_proved_is_only_offered(acme: Project, name: str, text: str) -> None:
    assert acme.after_fixes(text, name) == text
    assert acme.after_fixes(text, name, unsafe=True) == text.replace("HALF", "half")


@pytest.mark.parametrize(
    "text",
    [
        f"for F in --old --eager; do {SERVE} $F; done",
        f'f() {{ {SERVE} "$1"; }}; f --old; f --eager',
        f"for n in 1 2; do {SERVE} --nodes $n --size 3; done",
        f"{SERVE} --limits '{{\"other\": 1}}'",
        f"{SERVE} --size 2.5",
        f"N=; {SERVE} --size $N --eager",
        f"{SERVE} --size 2 4",
        f"{SERVE} --size 2 '>' log",
        f"{SERVE} --eager '&'",
        f"{SERVE} --size 2 \\ # `why`\n --eager",
        f'A="--size 2 4"; {SERVE} $A',
        f"K=secret; {SERVE} --eager $K",
    ],
)
def test_no_guess_spoils_a_run_or_drops_a_setting(acme: Project, text: str) -> None:
    assert acme.check(text)
    assert acme.after_fixes(text, unsafe=True) == text


@pytest.mark.parametrize(
    "text",
    [
        f"{SERVE} --swap $(count)",
        f'{SERVE} --old "$EXTRA"',
        "acme serve --old m",
        f"{SERVE} \\ \nother --eager",
    ],
)
def test_a_word_that_may_matter_is_not_removed_unasked(acme: Project, text: str) -> None:
    assert acme.check(text)
    assert acme.after_fixes(text) == text


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("run.sh", f"{SERVE} --size 1 --old>log", f"{SERVE} --size 1 >log"),
        ("run.sh", f"{SERVE} --old --swap 4 --dtype HALF", f"{SERVE} --dtype half"),
        ("run.sh", f"{SERVE} --old \\ \n --dtype HALF", f"{SERVE} \\\n --dtype half"),
        ("run.sh", f"S=4; {SERVE} --swap $S", f"S=4; {SERVE}"),
        ("run.sh", f"F=--old; echo $F; {SERVE} $F", f"F=--old; echo $F; {SERVE}"),
        ("run.sh", f'f() {{ {SERVE} "$@"; }}; f --old; f', f'f() {{ {SERVE} "$@"; }}; f; f'),
        (
            "Dockerfile",
            f'FROM {IMAGE}\nCMD ["m", \\\n# Why.\n"--old"]',
            f'FROM {IMAGE}\nCMD ["m" \\\n# Why.\n]',
        ),
        (
            "Dockerfile",
            f'FROM {IMAGE}\nCMD ["--old", \\\n# Why.\n"--size=2", "m"]',
            f'FROM {IMAGE}\nCMD [\\\n# Why.\n"--size=2", "m"]',
        ),
        (
            "Dockerfile",
            f"FROM {IMAGE}\nENTRYPOINT {SERVE} \\\n# Why.\n  --old\nEXPOSE 1",
            f"FROM {IMAGE}\nENTRYPOINT {SERVE}\n# Why.\nEXPOSE 1",
        ),
        ("pod.yaml", f"{POD}\n  - m\n  - --old # Why.\n", f"{POD}\n  - m\n  # Why.\n"),
        ("a.py", f'{IMPORT}{RUN}("--old"), "--eager"])', f'{IMPORT}{RUN}"--eager"])'),
        ("a.py", f'{IMPORT}{RUN}"--swap", "4", "--eager"])', f'{IMPORT}{RUN}"--eager"])'),
    ],
)
def test_removal(acme: Project, name: str, before: str, after: str) -> None:
    assert acme.after_fixes(before, name) == after


@pytest.mark.parametrize(
    ("name", "before", "old", "new"),
    [
        ("run.sh", f'{SERVE} --old "$@"', " --old", ""),
        ("run.sh", "acme serve --old m", " --old", ""),
        ("run.sh", f"{SERVE} --dtype half--size 2", "half--", "half --"),
        ("run.sh", f"{SERVE} --eager--size 2", "eager--", "eager --"),
        ("run.sh", "acme serve m--size 2", "m--", "m --"),
        ("run.sh", f"{SERVE} --size2", "size2", "size 2"),
        ("run.sh", f"{SERVE} --size = 2", " = ", " "),
        ("run.sh", f"{SERVE} --size =2", " =", " "),
        ("run.sh", f"{SERVE} size=2", "size", "--size"),
        ("run.sh", f"{SERVE} --size 4e1", "4e1", "40"),
        ("run.sh", f"{SERVE} --size 2 \\ # Why so.\n --eager", "\\ # Why so.", "`# Why so.` \\"),
        ("run.sh", 'N="my model"; echo; acme serve $N --eager', "$N", '"$N"'),
        ("a.py", f'{IMPORT}{RUN}"--eager--size", "2"])', "eager--", 'eager", "--'),
        ("a.py", f'{IMPORT}{RUN}"--size", "2--eager"])', "2--", '2", "--'),
        (
            "run.sh",
            f"docker run -d {IMAGE} tail -f x",
            f"{IMAGE} tail",
            f"--entrypoint tail {IMAGE}",
        ),
        ("run.sh", f"docker run {IMAGE} {SERVE}", f"{IMAGE} acme", f"--entrypoint acme {IMAGE}"),
        ("Dockerfile", f'FROM {IMAGE}\nCMD ["python3", "-u", "a.py"]', "CMD", "ENTRYPOINT"),
        (
            "a.py",
            f"{IMPORT}subprocess.run(['docker', 'run', '{IMAGE}', 'tail', '-f', 'x'])",
            f"'{IMAGE}', 'tail'",
            f"'--entrypoint', 'tail', '{IMAGE}'",
        ),
        ("Dockerfile", f"FROM {IMAGE}\nCMD {SERVE}", "CMD", "ENTRYPOINT"),
        ("Dockerfile", f"FROM {IMAGE}\nCMD --size 2 m", "--size 2 m", '["--size", "2", "m"]'),
        ("compose.yaml", f"{SERVICE} sleep infinity", "command", "entrypoint"),
        ("pod.yaml", f"{POD} [bash, -c, ls]", "args", "command"),
        ("compose.yaml", f"{SERVICE}\n    - m\n    - --size\n    - 64,", "64,", '"64"'),
        ("pod.yaml", f"{POD} [m, --size, '65']", "65", "64"),
    ],
)
def test_a_guess_keeps_the_intent_and_the_structure(
    acme: Project, name: str, before: str, old: str, new: str
) -> None:
    assert acme.after_fixes(before, name, unsafe=True) == before.replace(old, new)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("--name my first run", "--name 'my first run'"),
        ("--name=my run", "--name='my run'"),
        ("--name $N", '--name "$N"'),
        ("--name=${N}_2", '--name="${N}_2"'),
        ("--name $K run", '--name "$K run"'),
        ("--name= $K", "--name $K"),
    ],
)
def test_a_value_that_falls_apart_is_kept_whole(acme: Project, before: str, after: str) -> None:
    start = 'N="my run"; K=first; python train.py '
    assert acme.after_fixes(start + before, unsafe=True) == start + after


def test_each_of_several_mistakes_gets_its_fix(acme: Project) -> None:
    text = f"{SERVE} --size 65 --dtype hlaf --limits '{{\"images\": 1}}'"
    expected = f"{SERVE} --size 64 --dtype half --limits '{{\"image\": 1}}'"
    assert acme.after_fixes(text, unsafe=True) == expected


def test_a_configuration_file_is_not_fixed_unasked_and_never_if_excluded(tmp_path: Path) -> None:
    files = {f"project/{name}.yaml": "dtype: HALF\n" for name in ("own", "theirs")}
    project = Project(tmp_path, files, exclude=("theirs.yaml",))
    (own,) = project.check(f"{SERVE} --config own.yaml", fixes=True)
    assert [(fix.preferred, fix.safe) for fix in own.fixes[:1]] == [(True, False)]
    (theirs,) = project.check(f"{SERVE} --config theirs.yaml", fixes=True)
    assert theirs.fixes == ()
