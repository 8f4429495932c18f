from pathlib import Path

import pytest

from support.commands import commands
from willraise.base.documents import Language
from willraise.base.findings import Edit
from willraise.base.text import Text
from willraise.launch.commands import Word
from willraise.launch.edits import replace_text, spellings
from willraise.launch.steps import Insert, Remove

SHELL, DOCKERFILE, YAML = Language.SHELL, Language.DOCKERFILE, Language.YAML
SERVICE = "services:\n  a:\n    image: acme/server\n    command:"


def words(text: str, language: Language, *values: str) -> list[Word]:
    return [word for word in commands(text, language)[0].words if word.text in values]


def apply(text: str, *edits: Edit | None) -> str:
    assert None not in edits
    return Text(Path("/project/file"), text).apply(edit for edit in edits if edit)


@pytest.mark.parametrize(
    ("language", "before", "new", "after"),
    [
        (SHELL, "acme 'old' \\\n x", "new", "acme 'new' \\\n x"),
        (SHELL, "acme old", '{"a": 1}', "acme '{\"a\": 1}'"),
        (SHELL, 'acme "old"', '"$', 'acme "\\"\\$"'),
        (SHELL, 'X=old; acme "$X"', "new", 'X=new; acme "$X"'),
        (SHELL, 'f() { acme "$1"; }; f old', "new", 'f() { acme "$1"; }; f new'),
        (SHELL, "bash -c \"acme 'old'\"", 'a"b', 'bash -c "acme \'a\\"b\'"'),
        (DOCKERFILE, 'FROM a\nCMD ["acme", "old"]', 'a"', 'FROM a\nCMD ["acme", "a\\""]'),
        (YAML, SERVICE + "\n    - old", '{"a": 1}', SERVICE + '\n    - "{\\"a\\": 1}"'),
    ],
)
def test_replace(language: Language, before: str, new: str, after: str) -> None:
    (word,) = words(before, language, "old")
    assert apply(before, replace_text(word, 0, 3, new)) == after


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        (SHELL, "acme --x 1 a", "acme a"),
        (SHELL, "acme a \\\n  --x 1 \\\n  b\n", "acme a \\\n  b\n"),
        (SHELL, "acme a \\\r\n  --x '1'\r\nb\r\n", "acme a\r\nb\r\n"),
        (SHELL, "acme a \\\n  --x 1 b\n", "acme a \\\n  b\n"),
        (SHELL, 'X="--x 1 a"; acme $X', 'X="a"; acme $X'),
        (SHELL, 'X=(\n  a\n  --x 1\n)\nacme "${X[@]}"', 'X=(\n  a\n)\nacme "${X[@]}"'),
        (DOCKERFILE, 'FROM a\nCMD ["acme", "--x", "1"]', 'FROM a\nCMD ["acme"]'),
        (YAML, SERVICE + " [--x, 1, a]", SERVICE + " [a]"),
        (YAML, SERVICE + "\n    - --x\n    - '1'\n    - a\n", SERVICE + "\n    - a\n"),
        (YAML, SERVICE + " >\n      a\n      --x 1\n      b\n", SERVICE + " >\n      a\n      b\n"),
    ],
)
def test_remove(language: Language, before: str, after: str) -> None:
    spelling = next(spellings(Remove(tuple(words(before, language, "--x", "1")))))
    assert apply(before, *spelling.edits) == after


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        (SHELL, "acme a \\\n b", "acme a --x 'y z' \\\n b"),
        (DOCKERFILE, 'FROM a\nCMD ["acme", "a"]', 'FROM a\nCMD ["acme", "a", "--x", "y z"]'),
        (YAML, SERVICE + "\n    - a\n", SERVICE + '\n    - a\n    - "--x"\n    - "y z"\n'),
    ],
)
def test_insert(language: Language, before: str, after: str) -> None:
    (spelling,) = spellings(Insert(words(before, language, "a")[0], ("--x", "y z")))
    assert apply(before, *spelling.edits) == after
