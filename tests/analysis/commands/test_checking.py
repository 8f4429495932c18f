"""Commands, through a route and a library's own parser, to findings and fixes."""

from pathlib import Path

import pytest

from support.launches import ROUTES, Project

SCRIPT = """\
import argparse

def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--mode", choices=["fast", "slow"])
    parser.add_argument("--rate", type=float, default=0.1)
    if parser.parse_args().rate > 1:
        raise ValueError("the rate must be at most 1")

if __name__ == "__main__":
    main()
"""
OPEN_SCRIPT = """\
import argparse, elsewhere
parser = argparse.ArgumentParser()
elsewhere.add_arguments(parser)
parser.parse_args()
"""
SERVICE = "services:\n  a:\n    image: acme/server:v1.2.0\n    command: "


@pytest.fixture(scope="module")
def acme(tmp_path_factory: pytest.TempPathFactory) -> Project:
    files = {
        "project/train.py": SCRIPT,
        "project/open.py": OPEN_SCRIPT,
        "project/server.yaml": "size: 2\ndtype: hlaf  # small\n",
    }
    return Project(tmp_path_factory.mktemp("launch"), files)


@pytest.mark.parametrize(
    ("text", "severity", "kind", "marked"),
    [
        ("acme serve m --sise 2", "error", "unknown-argument", "--sise"),
        ("acme serve m --dtype=hlaf", "error", "invalid-value", "hlaf"),
        ("acme serve m --size", "error", "missing-argument", "--size"),
        ("acme serve --eager", "error", "missing-argument", "serve"),
        ("acme serve m --slow", "error", "invalid-value", "--slow"),
        ("acme serve m --limits '{\"image\": True}'", "error", "invalid-value", "True"),
        ("acme serve m --limits '{\"images\": 1}'", "error", "invalid-value", "images"),
        ("acme serve m --nodes 2 --size 3", "error", "conflict", "3"),
        ("acme serve m --size 65", "warning", "invalid-value", "65"),
        ('acme serve "$1" --nodes 2 --size 3', "warning", "conflict", "3"),
        ('acme serve m "$@" --dtype hlaf', "warning", "invalid-value", "hlaf"),
        ("acme serve m $EXTRA --sise 2", "warning", "unknown-argument", "--sise"),
        ("acme serve m --config server.yaml", "warning", "invalid-value", "--config"),
        ("docker run acme/server:v1.2.0 m --sise 2", "error", "unknown-argument", "--sise"),
        ("docker run acme/server:latest m --sise 2", "warning", "unknown-argument", "--sise"),
        ("docker run acme/server:latest m --sizes 2", "warning", "unknown-argument", "--sizes"),
        ("docker run acme/server:latest m --turbo", "hint", "unknown-argument", "--turbo"),
        ("docker run acme/server:v2.0.0 m --size x", "warning", "invalid-value", "x"),
        ("pip install acme==1.1.0\nacme serve m --turbo", "hint", "unknown-argument", "--turbo"),
        ("uvx acme serve m --size 2 \\ \n --eager", "warning", "unknown-argument", "\\ "),
        ("uvx acme serve m --size 2 3", "warning", "unknown-argument", "3"),
        ("pip install acme==1.2.0\nacme serve m --sise 2", "error", "unknown-argument", "--sise"),
        ("acme serve m \\\n# --eager \\\n  --size 2", "hint", "unknown-argument", "m"),
        ("python3 -u train.py --mode fsat", "error", "invalid-value", "fsat"),
        ("python -m train --rate 2", "error", "invalid-value", "2"),
    ],
)
def test_finding(acme: Project, text: str, severity: str, kind: str, marked: str) -> None:
    assert acme.marked(text) == [(severity, kind, marked)]


@pytest.mark.parametrize(
    "text",
    [
        "acme serve m --dt float --eag --size=4 --nodes 2",
        "acme serve m --size 3 --nodes 2 --size 4",
        'acme serve m --nodes 2 "$@"',
        "acme serve m --nodes 2 $EXTRA",
        'acme serve m --nodes 2 "$EXTRA" 4',
        'acme serve m --nodes 2 --size "$N" --dtype=$D',
        'acme serve m --size "$@"',
        "acme serve $ARGS",
        "acme serve m --$FLAG 2",
        "ACME_LARGE=1 acme serve m --size 65",
        "acme serve m --sise 2 || true",
        "acme serve --sise --help",
        "acme serve m --nodes 2 --config absent.yaml",
        "docker run acme/server:v1.2.0 m --config server.yaml",
        "python open.py --anything",
        "cd $X; python train.py --mode fsat",
    ],
)
def test_quiet(acme: Project, text: str) -> None:
    assert acme.marked(text) == []


def test_a_default_that_is_a_class_attribute_is_known(acme: Project) -> None:
    """`default=Config.nodes, type=int` is no assignment to `nodes`."""
    hover = acme.workspace.hover(acme.document("acme serve m --nodes 1"), 1, 16)
    assert hover is not None
    assert "Default: 1" in hover.plain


def test_independent_mistakes_are_all_found(acme: Project) -> None:
    found = acme.marked("acme serve m --dtype hlaf --size x --sise 2")
    assert [marked for _, _, marked in found] == ["hlaf", "x", "--sise"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job.sbatch", "#SBATCH -N 1\nsrun -N 1 acme serve m \\\r\n  --dtype hlaf\r\n"),
        ("Dockerfile", 'FROM acme/server:v1.2.0\nCMD ["m", "--dtype", "hlaf"]\n'),
        ("compose.yaml", SERVICE + "m --dtype hlaf\n"),
        ("pod.yaml", "containers:\n- image: acme/server:v1.2.0\n  args: [m, --dtype, hlaf]\n"),
        ("README.md", "```sh\n$ acme serve m --dtype hlaf\n```\n"),
        ("a.py", "import os\nos.system('acme serve m --dtype hlaf')\n"),
        ("b.py", "import subprocess as s\ns.run(['acme', 'serve', 'm', '--dtype', 'hlaf'])\n"),
        ("c.py", "import subprocess\nsubprocess.run('acme serve m --dtype hlaf'.split())\n"),
        (
            "d.py",
            "import shlex, subprocess\nsize = 2\n"
            "line = f'acme serve m --size {size} --dtype hlaf'\n"
            "subprocess.Popen(shlex.split(line))\n",
        ),
        (
            "e.py",
            "import asyncio, sys\nasync def f():\n    await asyncio.create_subprocess_exec(\n"
            "        sys.executable, '-m', 'acme', 'm', '--dtype', 'hlaf')\n",
        ),
        (
            "f.py",
            "from subprocess import check_call\nwords = ['acme', 'serve', 'm']\n"
            "words += ['--dtype', 'hlaf']\ncheck_call(words)\n",
        ),
    ],
)
def test_same_finding_and_fix_in_each_kind_of_file(acme: Project, name: str, text: str) -> None:
    (finding,) = acme.check(text, name)
    assert finding.severity == "error"
    assert (
        finding.message == "argument --dtype: invalid choice: 'hlaf' (choose from 'half', 'float')"
    )
    assert acme.fixed(text, name) == text.replace("hlaf", "half")


@pytest.mark.parametrize(("wanted", "count"), [("== 2", 0), ("!= 0", 0), ("== 0", 1)])
def test_a_process_that_is_asserted_to_fail(acme: Project, wanted: str, count: int) -> None:
    start = "import subprocess\ndone = subprocess.run(['acme', 'serve', 'm', '--dtype', 'hlaf'])\n"
    assert len(acme.check(f"{start}assert done.returncode {wanted}\n", "g.py")) == count


def test_unknown_parts_of_python_strings(acme: Project) -> None:
    start = "import os, subprocess\ndef f(m, more):\n    "
    assert acme.marked(start + "os.system(f'acme serve {m} --dtype hlaf')", "g.py") == [
        ("warning", "invalid-value", "hlaf")
    ]
    quiet = "subprocess.run(['acme', 'serve', m, '--nodes', '2', *more])"
    assert acme.marked(start + quiet, "g.py") == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("--dtyp3 half", "--dtype half"),
        ("\\\n  --colour red \\\n  --eager", "\\\n  --eager"),
        ("--eager true", "--eager"),
        ("--slow", "--eager"),
        ("\\ \n  --eager", "\\\n  --eager"),
        ("--size 1,024 --size 2", "--size 1024 --size 2"),
        ("--size 2\n  --eager", "--size 2 \\\n  --eager"),
        ("--nodes 2\n  --size 4", "--nodes 2 \\\n  --size 4"),
        ("--size 65", "--size 64"),
        ("'--size 2'", "'--size=2'"),
        ("--limits image=2", "--limits '{\"image\": 2}'"),
        ('--limits "{"image": 2}"', "--limits '{\"image\": 2}'"),
        ("--limits '{\"images\": 2}'", "--limits '{\"image\": 2}'"),
    ],
)
def test_fix(acme: Project, before: str, after: str) -> None:
    assert acme.fixed(f"acme serve m {before}\n") == f"acme serve m {after}\n"


def test_a_variable_is_fixed_though_it_is_printed_and_added_to(acme: Project) -> None:
    text = 'C="acme serve m --dtype hlaf"\nC="$C --eager"\necho "Running $C"\neval $C\n'
    assert acme.fixed(text) == text.replace("hlaf", "half")


def test_backslashes_in_folded_yaml_are_removed(acme: Project) -> None:
    text = SERVICE + ">\n      m \\\n      --size 2 \\\n      --eager\n"
    assert acme.fixed(text, "compose.yaml") == text.replace(" \\", "")


def test_a_variable_that_no_shell_expands_is_named_and_kept(acme: Project) -> None:
    text = 'FROM acme/server:v1.2.0\nCMD ["m", "--size", "$SIZE"]'
    (finding,) = acme.check(text, "Dockerfile", fixes=True)
    assert finding.message.endswith("(no shell expands the variable here)")
    assert finding.automatic_fix(unsafe=True) is None


def test_a_setting_is_fixed_in_its_file(acme: Project) -> None:
    (finding,) = acme.check("acme serve m --config server.yaml", fixes=True)
    (edit,) = finding.fixes[0].edits
    assert finding.written[0].span == edit.span
    assert (edit.span.path.name, edit.span.line, edit.span.column) == ("server.yaml", 2, 8)
    assert edit.text == "half"


def test_hover_on_a_flag(acme: Project) -> None:
    document = acme.document("acme serve m --dt half --nodes 1")
    dtype, nodes = (acme.workspace.hover(document, 1, column) for column in (15, 26))
    assert dtype is not None and nodes is not None
    assert dtype.plain == "Flag: --dtype\n\nDefault: half\n\nChoices: half, float\n\nThe <type>."
    assert "\\<type\\>" in dtype.markdown
    assert nodes.plain.endswith("How many machines share the work.")


@pytest.mark.parametrize(("text", "start"), [("--dtype ", 22), ("--dtype h", 22), ("--dtype=", 22)])
def test_completion(acme: Project, text: str, start: int) -> None:
    document = acme.document(f"acme serve m {text}")
    found = acme.workspace.complete(document, 1, len(document.text) + 1)
    assert [(each.text, each.span.column) for each in found] == [("half", start), ("float", start)]


def test_yaml_that_does_not_parse_is_named(acme: Project) -> None:
    report = acme.workspace.check(acme.document(SERVICE + "a\n\tb: c\n", "compose.yaml"))
    assert report.notices == ("line 5 is not valid YAML, so its document was skipped",)


def test_a_bad_route_is_reported_with_its_line(tmp_path: Path) -> None:
    project = Project(tmp_path, {"catalog/routes.toml": ROUTES.replace("routes.py", "absent.py")})
    (problem,) = project.workspace.catalog.problems
    assert (problem.path.name, problem.line) == ("routes.toml", 3)
    assert project.marked("acme serve m --sise 2") == []
