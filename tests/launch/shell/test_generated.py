"""Generated scripts: bash is the judge of the arguments, and no text may cause a crash."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from support.commands import commands
from willraise.base.documents import Language
from willraise.launch.edits import spellings
from willraise.launch.steps import Insert, Remove, Replace

PIECES = [
    *("a", "--b", "=", "1", "'c d'", '"e f"', "''", '""', "\\ ", '\\"', "\\\\", "g\\\nh", "é"),
    *("$A", '"$A"', "${B}", '"x${B}y"', "$E", '"$E"', '"${L[@]}"', "${L[@]}", '"${L[*]}"'),
    *("${L[1]}", "${E:-p q}", '"${E:-p q}"', "${A:+r}", "${E-s}", "$'t\\tu'", '"\\$\\a"', "'\\'"),
    *('"$@"', "$*", '"$1"', "$#", '"it\'s"', '"{\\"k\\": $A}"', '"${N[@]}"', "a#b"),
]
VALUES = ["", "v", "'v w'", "' v  w '", '"$A z"', "'\"q\"'", "$B"]
FORMS = [
    "{}",
    "{} 2>&1 | cat",
    'if [ "$A" = v ]; then {}; else A=k; fi',
    "[[ -z $B ]] || {}",
    "for A in 1 '2 3'; do {}; done",
    "f() {{ local B=$1; {}; }}; f m 'n o'",
    "case $A in v*) {};; *) B+=x;; esac",
]
SAMPLES = {
    Language.SHELL: 'X=(a "b")\nf() { for x in "$@"; do acme ${x:-y} $(b `c`) "${X[@]}"; done; }\n'
    "if [[ $a == b ]]; then f 1 2; fi\ncase $1 in a) docker run -e A=1 acme/server x;; esac\n"
    "while read a; do bash -c 'acme \\ b' <<E\nx\nE\ndone\n",
    Language.DOCKERFILE: 'FROM acme/server:1 AS a\nENV A=1 \\\n B="2"\nRUN acme $A\n'
    "ARG C=c D\nRUN <<-E\n\tacme $C\nE\nFROM ${D:-a}\n"
    'ENTRYPOINT ["acme", "\\u00e9"]\nCMD ["a", ""]\n',
    Language.YAML: "services:\n  a: &a\n    image: acme/server\n    environment: [A=1]\n"
    "    command: >\n      a 'b' ${C}\n---\ncontainers:\n- command: [acme, \"a\\n\"]\n"
    "  env:\n  - {name: A, value: ''}\n  args:\n  - $(A)\n  - {{ a }}\n  - ''\n",
    Language.MARKDOWN: "> ```console\n> $ acme <a> N \\\n>  --b=C ...\n> ```\n```\nacme 'a'\n```\n",
}


def generate(generator: random.Random) -> str:
    lines = ["A=; B=; E=; N=(); L=(i 'j k' ''); set -- 'p 1' p2"]
    for _ in range(4):
        lines.append(f"{generator.choice('AB')}={generator.choice(VALUES)}")
        words = ("".join(generator.choices(PIECES, k=generator.randint(1, 3))) for _ in range(3))
        command = "acme " + generator.choice([" ", " \\\n  "]).join(words)
        lines.append(generator.choice(FORMS).format(command))
    return "\n".join(lines) + "\n"


@pytest.mark.skipif(shutil.which("bash") is None, reason="needs bash")
def test_arguments_are_those_of_bash(tmp_path: Path) -> None:
    generator = random.Random(1)
    recorder = "acme() { for word; do printf '%s\\0' \"$word\"; done; printf '\\1'; }\n"
    compared = 0
    for _ in range(150):
        script = generate(generator)
        done = subprocess.run(
            ["bash", "-c", recorder + script], cwd=tmp_path, capture_output=True, check=False
        )
        real = [call.split("\0")[:-1] for call in done.stdout.decode().split("\1")[:-1]]
        ours = [[word.value for word in command.words[1:]] for command in commands(script)]
        if len(ours) == len(real) and not any(None in argv for argv in ours):
            assert ours == real, script
            compared += 1
    assert compared >= 135


@pytest.mark.parametrize("language", SAMPLES)
def test_mutated_files_give_words_inside_the_file(language: Language) -> None:
    generator = random.Random(2)
    found = 0
    for _ in range(200):
        text = SAMPLES[language]
        for _ in range(generator.randint(1, 4)):
            start = generator.randrange(len(text) + 1)
            noise = generator.choice(
                [*"\\'\"`$(){}[]<>|&;#=*-: \n\r\0é", "", text[start // 2 :][:9]]
            )
            text = text[:start] + noise + text[start + generator.randint(0, 3) :]
        for command in commands(text, language):
            found += 1
            list(spellings(Remove(command.words[1:])))
            for word in command.words:
                list(spellings(Replace(word, 0, len(word.text), "new value")))
                list(spellings(Insert(word, ("new",))))
                assert len(word.content.origins) == len(word.text)
                assert all(0 <= o.start <= o.end <= len(text) for o in word.content.origins), text
    assert found > 100
