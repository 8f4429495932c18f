"""Generated scripts with one mistake: bash judges that `--fix` changes no other path."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from support.launches import Project

# Each program prints its words and what it can see of the script's variables.
RECORDER = """\
show() { printf '%s|' "$@"; printenv D E | tr '\\n' ,; echo; }
acme() { show acme "$@"; }
"""
MISTAKES = {"--dtype": ("HALF", "half"), "": ("--old", None)}
RIGHT = {"--dtype": ["half", "float"], "": ["--eager", "--size=2"]}
FORMS = [
    "acme serve m {flag} {a}{redirect}",
    'D={a}; {reader}; acme serve m {flag} "$D"{redirect}',
    "D={a}; acme serve m --size 1 {flag} $D{redirect}; {reader}",
    "D={a}; E=$D; acme serve m {flag} $E; {reader}",
    'export D={a}; acme serve m {flag} "$D"; show other',
    "set -a; D={a}; set +a; acme serve m {flag} $D; show other",
    'for D in {a} {b}; do {reader}; acme serve m {flag} "$D"{redirect}; done',
    "for D in 1 2; do acme serve m --size $D {flag} {a}{redirect}; done",
    "for D in 'acme serve' show; do $D m {flag} {a}; done",
    'f{n}() {{ acme serve m {flag} "$1"; {parameter}; }}; f{n} {a}; f{n} {b}',
    'f{n}() {{ {parameter}; acme serve m "$@"{redirect}; }}; f{n} {flag} {a}; f{n} {flag} {b}',
    "f{n}() {{ local D=$1; acme serve m {flag} $D; {reader}; }}; f{n} {a}; f{n} {b}",
    'f{n}() {{ acme serve m {flag} $D; }}; if [ "$WAY" ]; then D={a}; f{n}; else D={b}; f{n}; fi',
    'D={a}; if [ "$WAY" ]; then acme serve m {flag} $D; else {reader}; fi',
    'E=; for D in "" {b}; do acme serve m {flag} "${{D:-{a}}}"; done',
    'D=({flag} {a}); acme serve m "${{D[@]}}"; {reader}',
    "D='acme serve m {flag} {a}'; eval $D; {reader}",
]
READERS = [":", ":", 'show "$D"', "show ${#D}", '[ "$D" = HALF ] && show same', "declare -p D"]
PARAMETERS = [":", ":", 'show "$1"', "show $#", 'show "$@"']
REDIRECTS = ["", "", ">>log", " 2>&1 | cat", ' >"$D.log"']


def generate(generator: random.Random) -> tuple[str, str]:
    """A script, and the flag whose mistake it has."""
    lines, count = [], generator.randint(1, 2)
    wrong, flag = generator.randrange(count), generator.choice(list(MISTAKES))
    for n in range(count):
        values = generator.sample(RIGHT[flag], 2)
        form = generator.choice(FORMS)
        if n == wrong:
            values[generator.randrange(1 + ("{b}" in form))] = MISTAKES[flag][0]
        parts = {"reader": READERS, "parameter": PARAMETERS, "redirect": REDIRECTS}
        chosen = {name: generator.choice(choices) for name, choices in parts.items()}
        lines.append(form.format(n=n, flag=flag, a=values[0], b=values[1], **chosen))
    return "\n".join(lines) + "\n", flag


def observed(script: str, folder: Path) -> list[str]:
    """All that it prints and writes, on both of its paths."""
    folder.mkdir()
    run = f"{RECORDER}for WAY in '' 1; do (\n{script}); done; grep -r '' . | sort"
    bare = {"PATH": os.environ["PATH"]}
    done = subprocess.run(
        ["bash", "-c", run], cwd=folder, env=bare, capture_output=True, text=True, check=False
    )
    return (done.stdout + done.stderr).splitlines()


def mended(line: str, flag: str) -> str:
    """What a line may become: only the failing program's own words change."""
    wrong, right = MISTAKES[flag]
    is_failing = "acme|serve|" in line
    return line.replace(f"|{wrong}|", f"|{right}|" if right else "|") if is_failing else line


@pytest.mark.skipif(shutil.which("bash") is None, reason="needs bash")
def test_a_safe_fix_changes_only_the_failing_runs(tmp_path: Path) -> None:
    project, generator = Project(tmp_path), random.Random(13)
    fixed = 0
    for number in range(120):
        script, flag = generate(generator)
        after = project.after_fixes(script)
        if after != script:
            fixed += 1
            expected = [mended(line, flag) for line in observed(script, tmp_path / f"{number}a")]
            assert sorted(observed(after, tmp_path / f"{number}b")) == sorted(expected), script
    assert 40 <= fixed <= 110
