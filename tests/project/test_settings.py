from __future__ import annotations

from pathlib import Path

import pytest

from support.command_line import write
from willraise.base.errors import WillraiseError
from willraise.project.settings import Settings, check_codes, find_root, load_settings

TABLE = """\
python = "envs/serve"
extra-search-paths = ["../fork"]
ignore = ["conflict"]
infer-receivers = false
per-file-ignores = { "tests/**" = ["invalid-value"] }
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("willraise.toml", TABLE),
        ("willraise.toml", "[tool.willraise]\n" + TABLE),
        ("pyproject.toml", "[project]\nname = 'a'\n[tool.willraise]\n" + TABLE),
        ("pyproject.toml", ("\ufeff[tool.willraise]\n" + TABLE).replace("\n", "\r\n")),
        ("pyproject.toml", ("# é\n[tool.willraise]\n" + TABLE).replace("\n", "\r")),
        ("pyproject.toml", ("[tool.willraise]\n" + TABLE).encode("utf-16")),
    ],
)
def test_reads_settings(tmp_path: Path, name: str, content: str | bytes) -> None:
    write(tmp_path, {name: content})
    assert load_settings(tmp_path) == Settings(
        python=str(tmp_path / "envs/serve"),
        extra_search_paths=(tmp_path.parent / "fork",),
        ignore=("conflict",),
        infer_receivers=False,
        per_file_ignores=(("tests/**", ("invalid-value",)),),
    )


def test_overrides_add_to_lists_and_replace_the_rest(tmp_path: Path) -> None:
    write(tmp_path, {"willraise.toml": TABLE})
    overrides = {"ignore": ["a"], "inferReceivers": True, "python": "", "catalog_paths": None}
    settings = load_settings(tmp_path, overrides)
    assert settings.ignore == ("conflict", "a")
    assert settings.infer_receivers
    assert settings.python == str(tmp_path / "envs/serve")


def test_a_bare_interpreter_name_is_left_for_the_path(tmp_path: Path) -> None:
    assert load_settings(tmp_path, {"python": "python3.12"}).python == "python3.12"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("exlude = []", "unknown setting 'exlude'; did you mean 'exclude'?"),
        ("catalog_paths = []", "did you mean 'catalog-paths'?"),
        ("ignore = 'conflict'", "ignore must be a list of strings, not 'conflict'"),
        ("cache = 'no'", "cache must be true or false"),
        ("per-file-ignores = ['a']", "per-file-ignores must be a table"),
        ("exclude = ['a\\']", "exclude must be a list of .gitignore patterns"),
        ("ignore = [", "not valid TOML"),
        (b"# \xe9", "not UTF-8"),
    ],
)
def test_names_what_is_wrong(tmp_path: Path, content: str | bytes, message: str) -> None:
    write(tmp_path, {"willraise.toml": content})
    with pytest.raises(WillraiseError) as caught:
        load_settings(tmp_path)
    assert str(caught.value).startswith(str(tmp_path / "willraise.toml"))
    assert message in str(caught.value)


def test_a_broken_pyproject_of_other_tools_is_not_read(tmp_path: Path) -> None:
    write(tmp_path, {"pyproject.toml": "[project\nname = {{ template }}"})
    assert load_settings(tmp_path) == Settings()


def test_an_unknown_code_is_named_with_the_nearest() -> None:
    check_codes(Settings(ignore=("conflict", "lib-thing")), ["lib-thing"])
    with pytest.raises(WillraiseError, match="unknown code 'lib-thin'; did you mean 'lib-thing'"):
        check_codes(Settings(per_file_ignores=(("*", ("lib-thin",)),)), ["lib-thing"])


def test_the_root_is_the_nearest_settings_else_the_nearest_project(tmp_path: Path) -> None:
    write(tmp_path, {".git/HEAD": "", "a/pyproject.toml": "", "a/b/x.py": "", "c/x.py": ""})
    assert find_root(tmp_path / "a/b/x.py") == tmp_path / "a"
    assert find_root(tmp_path / "c/x.py") == tmp_path
    write(tmp_path, {"willraise.toml": ""})
    assert find_root(tmp_path / "a/b/x.py") == tmp_path


def test_a_package_outside_any_project_is_one_project(tmp_path: Path) -> None:
    write(tmp_path, {"kit/__init__.py": "", "kit/parts/deep/x.py": ""})
    assert find_root(tmp_path / "kit/parts/deep/x.py") == tmp_path / "kit"


def test_settings_outside_a_repository_do_not_reach_into_it(tmp_path: Path) -> None:
    write(tmp_path, {"willraise.toml": "", "clone/.git/HEAD": ""})
    assert find_root(tmp_path / "clone/x.py") == tmp_path / "clone"
