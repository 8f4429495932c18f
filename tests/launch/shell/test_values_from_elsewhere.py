"""Words that come from another command's output, a sourced file, a launcher or one branch."""

import subprocess

import pytest

from support.commands import all_commands, argvs


@pytest.mark.parametrize(
    "script",
    [
        'acme $(echo --a 1) "$(echo b  c)"',
        "acme $(printf '%s %s\\n' --a 1 --b 2)",
        "acme \"$(printf -- '--%s=%d' a 7)\"",
        "printf -v A '%s-%s' x y; acme $A",
        'f() { echo "--a $1"; }; acme $(f 2)',
        'acme "$(echo -n a; echo b)" "$(echo c > /dev/null)"',
        'acme "$(basename /m/x.bin)" "$(dirname /m/x.bin)"',
    ],
)
def test_known_output_is_what_bash_gives(script):
    real = subprocess.run(
        ["bash", "-c", f"acme() {{ printf '%s\\0' \"$@\"; }}; {script}"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert argvs(script) == [real.stdout.split("\0")[:-1]]


@pytest.mark.parametrize(
    "substitution",
    ["echo -e 'a\\tb'", "printf %5s a", "printf %d 0x10", "echo a | tr a b", "echo a; date"],
)
def test_other_output_is_unknown(substitution):
    assert argvs(f'acme "$({substitution})"') == [["?"]]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("source env.sh", ["--a", "1"]),
        (". ./env.sh 2", ["--a", "2"]),
        ('source "$(dirname "$0")/env.sh"', ["--a", "1"]),
        ('HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd); . "$HERE/env.sh"', ["--a", "1"]),
        ("source env.sh; source absent.sh", ["*"]),
        ('source "$ELSEWHERE/env.sh"', ["*"]),
    ],
)
def test_a_sourced_file_sets_variables(tmp_path, line, expected):
    (tmp_path / "env.sh").write_text('N=1\nif [ "$1" = 2 ]; then N=2; fi\nA=(--a $N)\n')
    script = f'set --\n{line}\nacme "${{A[@]}}"'
    assert argvs(script, path=tmp_path / "run.sh") == [expected]


def test_files_that_source_each_other_are_read_once(tmp_path):
    (tmp_path / "a.sh").write_text("source b.sh\n")
    (tmp_path / "b.sh").write_text("source a.sh\n")
    assert argvs("source a.sh; A=1; acme $A", path=tmp_path / "run.sh") == [["1"]]


def supposed(script):
    found = (each for each in all_commands(script) if each.supposing)
    return [[word.text for word in each.words[1:] if not word.many] for each in found]


def test_flags_that_one_branch_adds_are_supposed():
    script = 'A=(); if [ -f x ]; then A+=(--a 1); else A+=(--b); fi; acme "${A[@]}"'
    assert argvs(script) == [["*"]]
    assert supposed(script) == [["--a", "1", "--b"]]


def test_a_variable_s_default_is_supposed():
    assert argvs('acme --a "${N:-4}"') == [["--a", "?"]]
    assert supposed('acme --a "${N:-4}"') == [["--a", "4"]]


def test_a_loop_that_keeps_appending_ends():
    script = 'A=(); while read -r x; do A+=(--a "$x"); done; acme "${A[@]}"'
    assert argvs(script) == [["*"]]


def test_a_here_document_may_be_a_manifest():
    script = "kubectl apply -f - <<EOF\ncontainers:\n- image: acme/server\n  args: [--a, $N]\nEOF\n"
    assert supposed(script) == [["serve", "--a", "\0"]]
