import pytest

from support.commands import argvs, commands
from willraise.launch.commands import Container


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("acme a \\\n  b\\\nc 'd e' \"f\"g", [["a", "bc", "d e", "fg"]]),
        ("acme a \\\r\n  b\r\nacme c\r", [["a", "b"], ["c"]]),
        ("acme a \\ \n  --b", [["a", " "]]),
        ("acme a `# why` \\\n  b # c", [["a", "b"]]),
        ("# acme a \\\nacme b", [["b"]]),
        ("echo 'acme a'; cat <<END\nacme b\nEND\nacme c", [["c"]]),
        ("acme a > log b 2>&1 | tee x &", [["a", "b"]]),
        ("echo é😀; acme é", [["é"]]),
        ('X="a b"; acme $X "$X" ${X}c', [["a", "b", "a b", "a", "bc"]]),
        ("A=1\nB=2 C=3\nacme $B", [["2"]]),
        ('acme "${X:-a}" "--p=$P" "$@"', [["?", "--p=?", "*"]]),
        ("X=; Y=y; acme ${X:-a} ${Y:-b} ${Y:+c} ${X:+d}", [["a", "y", "c"]]),
        (
            'A=(a "b c"); A+=(d); acme "${A[@]}" ${A[1]} ${#A[@]}',
            [["a", "b c", "d", "b", "c", "3"]],
        ),
        ('f() { local x=$1; shift; acme "$x" "$@"; }; x=0; f a b; acme $x', [["a", "b"], ["0"]]),
        ('f() { acme "$1" a; }', [["?", "a"]]),
        ("acme() { :; }; acme a", []),
        ("for x in a b; do acme $x; done", [["a"], ["b"]]),
        ("for x in {1..3}; do [ $x = 2 ] && continue; acme $x; done", [["1"], ["3"]]),
        ("x=1; y=2; while read l; do acme $x $y; x=3; done", [["?", "2"]]),
        ("x=1; for ((i=0;i<2;i++)); do ((x++)); done; acme $x", [["?"]]),
        ('x=1; if [ "$x" = 2 ]; then acme a; elif [[ $x == 1* ]]; then acme b; fi', [["b"]]),
        ("x=a; if [ -f y ]; then x=b; fi; acme $x", [["?"]]),
        ("x=a; if [ -f y ]; then x=b; exit; fi; acme $x", [["a"]]),
        ("x=a; if c; then x=b; else x=b; fi; acme $x", [["b"]]),
        ('x="a b"; c && x="$x c"; acme $x', [["a", "b", "?"]]),
        ('x=(a b); if c; then x+=(c); fi; acme "${x[@]}"', [["a", "b", "*"]]),
        ("x=a; f() { if c; then x=b; return; fi; }; f; acme $x", [["?"]]),
        ("x=b; case $x in a) acme 1;; b|c) acme 2;; *) acme 3;; esac", [["2"]]),
        ("x=a; (x=b); x=c | cat; acme $x", [["a"]]),
        ("x=a; source env.sh; acme $x", [["?"]]),
        ("x=a; . .venv/bin/activate; acme $x", [["a"]]),
        ("x=a; read x; acme $x", [["?"]]),
        ('x=a; eval "$y"; acme $x', [["?"]]),
        ("declare -i x; x=1+1; acme $x", [["?"]]),
        ("IFS=,; x=a,b; acme $x", [["?"]]),
        ("acme *.json ~/x {a,b} $(date) {{ value }}", [["?", "?/x", "?", "?", "?"]]),
        ("exit 0; acme a", []),
        ("exec nohup timeout -s 9 5m env A=1 uv run --frozen acme a", [["a"]]),
        ("srun -N 2 --gres=gpu:8 --exclusive acme a", [["a"]]),
        ("command -v acme", []),
        ("x=a; bash -lc \"acme $x 'b c'\"", [["a", "b c"]]),
        ("docker run --rm -it --gpus all -p 1:1 acme/server:v1 --a", [["serve", "--a"]]),
        ("podman run --entrypoint acme acme/server a", [["a"]]),
        ("docker run --entrypoint bash acme/server -c 'acme a'", [["a"]]),
        ('x=\'acme a "b c"\'; eval "$x" d', [["a", "b c", "d"]]),
        ("x=a; y=b; f() { y=c; echo $x; }; $run; acme $x $y", [["a", "?"]]),
        ("x=a; f() { . env; }; $run; acme $x", [["?"]]),
        (". lib.sh; x=; y=b; configure; acme $x $y", [["?", "b"]]),
        (". lib.sh; y=b; parse_options; acme $y", [["?"]]),
        ("x=; parse_options; acme a $x", [["a"]]),
        ("#!/bin/zsh\nx=(a b); y=c; acme $x ${x[1]} $y", [["*", "*", "c"]]),
        ('#!/bin/zsh\nx="a b"; e=; g="*"; acme $x $e $g ${e:-c d}', [["a b", "*", "c d"]]),
        ('#!/bin/zsh\nx="a b"; acme ${=x} $x[1] $x:u ${x}:u', [["*", "*", "*", "a b:u"]]),
        ('#!/bin/zsh\nsetopt SH_WORD_SPLIT; x="a b"; y=c; acme $x $y', [["*", "c"]]),
        ('#!/bin/zsh\nx="a b"; acme $=x "$=x" $~x $^x $#x $+x =ls', [[*"******?"]]),
        ("x=a; acme $=x =ls", [["$=x", "=ls"]]),
        ('#!/bin/zsh\nset -ey; x="a b"; acme $x', [["*"]]),
        ('#!/bin/zsh -y\nx="a b"; acme $x', [["*"]]),
        ("zsh -yc 'x=\"a b\"; acme $x'", [["*"]]),
        ("#!/bin/zsh\nx=a; set -A x b c; acme $x", [["?"]]),
        ("#!/bin/zsh\nx=a; echo | x=b; acme $x", [["b"]]),
        ("zsh -c 'x=\"a b\"; eval acme \\$x'", [["a b"]]),
        ("#!/bin/zsh\nbash -c 'x=\"a b\"; acme $x'", [["a", "b"]]),
        ("f() { x=b; }; x=a; time f; acme $x", [["b"]]),
        ("x=a; time -p { x=b; }; time for y in c; do acme $x $y; done", [["b", "c"]]),
        ("time -v acme a; /usr/bin/time -o log acme b; acme time c", [["a"], ["b"], ["time", "c"]]),
        ("sbatch -N 1 --wrap='acme a'; sbatch acme b", [["a"]]),
        ("ssh -t -p 22 host 'cd /x && acme a' b", [["a", "b"]]),
        ("tmux new -d -s x 'A=1 acme a'; tmux new acme 'b c'", [["a"], ["b c"]]),
        ("uvx --from x acme a; nsys profile -o x acme b", [["a"], ["b"]]),
        ("apptainer exec --writable-tmpfs x.sif acme a", [["a"]]),
        ("singularity run --nv docker://acme/server:v1 a", [["serve", "a"]]),
        ("docker run $OPTIONS --rm acme/server a", [["serve", "a"]]),
        ("docker run $IMAGE a", []),
        ("docker run mirror.example/acme/server a", [["serve", "a"]]),
        ("acme __PORT__ --a=@A@ '<b>' __init__", [["?", "--a=?", "?", "__init__"]]),
        ("acme a\nif then fi ((\n", [["a"]]),
    ],
)
def test_arguments(script: str, expected: list[list[str]]) -> None:
    assert argvs(script) == expected


def test_environment_holds_exports_and_prefixes() -> None:
    first, second = commands("export A=1; B=2; unset D; C=3 acme; acme")
    values = {name: word and word.text for name, word in first.environment.items()}
    assert values == {"A": "1", "B": "\0", "C": "3", "D": None}
    assert "C" not in second.environment


def test_directory() -> None:
    found = commands("acme; cd a/b; acme; cd ..; acme; cd $X; acme")
    assert [command.directory for command in found] == [".", "a/b", "a", None]


@pytest.mark.parametrize(
    ("script", "handled"),
    [
        ("acme", False),
        ("acme || true", True),
        ("acme || exit 1", False),
        ("if acme; then echo; fi", True),
        ("if ! acme; then exit 1; fi", False),
        ("f() { acme; }; f || echo no", True),
        ("acme && echo", False),
        ("! acme", True),
        ("! acme > log | cat", True),
        ("! acme || exit 1", True),
        ("! acme && exit 1", False),
        ("if true; then ! acme; fi", True),
        ("acme\n[ $? -eq 2 ]", True),
        ("acme; [ $? -ne 0 ] || exit 1", True),
        ("acme; [ $? -eq 0 ]", False),
        ("acme; [ $? -eq 0 ] || exit 1", False),
        ("acme > log\nif [ $? -ne 0 ]; then other; fi", True),
        ("acme\nif [ $? -ne 0 ]; then exit 1; fi", False),
        ("acme\nif [ $? -eq 0 ]; then exit 1; fi", True),
        ('acme\nstatus=$?\necho done\n[[ "$status" == 2 ]]', True),
        ("acme\nstatus=$?\necho done\nexit $status", False),
        ("acme | cat; test ${PIPESTATUS[0]} = 2", True),
        ("acme; case $? in 2) ;; esac", True),
        ('acme; echo "ended with $?"', False),
        ("acme; echo; [ $? -eq 2 ]", False),
        ("v=$(tool --version); if [[ $v == 1.* ]]; then acme; fi", True),
        ("if tool --help | grep -q x; then :; else acme; fi", True),
        ('case "$TOOL_VERSION" in 1) acme;; esac', True),
        ('[ "$VER" = 1 ] && acme', True),
        ('if [ "$SERVER" = 1 ]; then acme; fi', False),
        ('VERSION=1; if [ "$VERSION" = 1 ]; then acme; fi', False),
    ],
)
def test_handled(script: str, handled: bool) -> None:
    assert [command.handled for command in commands(script)] == [handled]


def test_container_and_its_environment() -> None:
    (command,) = commands("export B=1; docker run -e A=1 docker.io/acme/server:v1.2 x")
    assert command.container == Container("acme/server", "v1.2")
    assert list(command.environment) == ["A"]


@pytest.mark.parametrize(
    ("install", "pins"),
    [
        ("pip install -U acme 'b>=1'", {}),
        ("python -m pip install 'Acme[all]==1.0.1' 'b<2'", {"acme": "1.0.1", "b": None}),
        ("uv pip install acme==$V", {"acme": None}),
        ("pip install git+https://example.org/us/acme.git@fix", {"acme": None}),
        ("docker run other pip install acme==1.0.1", {}),
    ],
)
def test_pins(install: str, pins: dict[str, str | None]) -> None:
    assert [command.pins for command in commands(f"{install}\nacme")] == [pins]


def test_a_value_maps_back_through_its_variable() -> None:
    (command,) = commands('R=bad\nacme "{\\"role\\": \\"$R\\"}"')
    word = command.words[1]
    key, value = word.locate(2, 6), word.written(10, 13)
    assert (key.line, key.column, key.end_column) == (2, 10, 14)
    assert value is not None
    assert (value.line, value.column, value.end_column) == (1, 3, 6)


def test_blanks_after_a_backslash() -> None:
    (command,) = commands("acme a \\  \n  --b\n")
    assert command.stray_blanks is not None
    assert (command.stray_blanks.start, command.stray_blanks.end) == (8, 10)
    assert commands("acme a \\\\ \n")[0].stray_blanks is None


@pytest.mark.parametrize(
    "script",
    [
        "f() { f; f; }; f",
        "x=a\n" + "x=$x$x\n" * 100,
        "x=(a)\n" + 'x=("${x[@]}" "${x[@]}")\n' * 100,
        "for a in {1..60}; do " * 8 + ":" + "; done" * 8,
        "while a; do " * 40 + "x=$x." + "; done" * 40,
        "echo " + "$(" * 5000 + ")" * 5000,
        "( " * 5000 + "a" + " )" * 5000,
        "a && " * 5000 + "b",
    ],
    ids=lambda script: script[:12],
)
def test_work_is_bounded(script: str) -> None:
    assert argvs(f"acme first\n{script}\n") == [["first"]]
