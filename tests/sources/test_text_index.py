import os

import pytest

from support.layouts import SITE, lay_out, project
from willraise.sources import Sources, text_index
from willraise.sources.disk.cache import cache_folder

PACKAGE = {
    "lib/__init__.py": "from lib.a import TABLE\n",
    "lib/a.py": "TABLE = {}\ndef run(): pass\ndef run(): pass\n",
    "lib/plain/b.py": "class B:\n    async def run(self): MY_TABLE, TABLES\n",
    "lib/c.py": "def run_all(): run()\ndef café(): pass",
    "lib/tests/test_a.py": "def run(): TABLE\n",
    "other.py": "def run(): TABLE\n",
}
INSTALLED = {f"{SITE}/{name}": text for name, text in PACKAGE.items()}
RECORD = f"{SITE}/lib-1.0.dist-info/RECORD"


def ask(sources, question, word, module="lib.a"):
    start = sources.find(module, sources.identify(sources.root / "main.py"))
    found = getattr(sources, question)(start, word)
    assert all(each == sources.find(each.name, start) for each in found)
    return [each.name for each in found]


@pytest.mark.parametrize("files", [PACKAGE, INSTALLED], ids=["project", "installed"])
def test_whole_words_are_found_in_the_package_without_its_tests(tmp_path, files):
    sources = project(tmp_path, files)
    assert ask(sources, "definitions", "run") == ["lib.a", "lib.plain.b"]
    assert ask(sources, "definitions", "café") == ["lib.c"]
    assert ask(sources, "definitions", "ru") == []
    assert ask(sources, "mentions", "TABLE") == ["lib", "lib.a"]
    assert ask(sources, "mentions", "TABLE", module="other") == ["other"]
    assert ask(sources, "definitions", "TABLE", module="other") == []
    assert not any(path.name == "c.py" and len(s) > 1 for path, s in sources.files.stamps().items())


@pytest.mark.parametrize("files", [PACKAGE, INSTALLED], ids=["project", "installed"])
def test_answers_stay_the_same_after_many_questions(tmp_path, files):
    sources = project(tmp_path, files)
    assert not any(ask(sources, "mentions", f"word{number}") for number in range(60))
    assert ask(sources, "mentions", "TABLE") == ["lib", "lib.a"]
    assert ask(sources, "mentions", "café") == ["lib.c"]


def test_unsaved_texts_count_at_once_and_saved_ones_after_a_refresh(tmp_path):
    sources = project(tmp_path, PACKAGE)
    sources.files.set_text(tmp_path / "lib/a.py", "")
    sources.files.set_text(tmp_path / "lib/new.py", "def run(): pass")
    assert ask(sources, "definitions", "run") == ["lib.new", "lib.plain.b"]
    assert ask(sources, "mentions", "TABLE") == ["lib"]
    lay_out(tmp_path, {"lib/c.py": "TABLE.clear()"})
    assert tmp_path / "lib/c.py" in sources.refresh()
    assert ask(sources, "mentions", "TABLE") == ["lib", "lib.c"]


def test_an_installed_package_is_read_once_until_it_is_installed_again(tmp_path, monkeypatch):
    sources = project(tmp_path, INSTALLED | {RECORD: "one"})
    answers = ask(sources, "definitions", "run"), ask(sources, "mentions", "TABLE")
    with monkeypatch.context() as patch:
        patch.delattr(text_index, "read_regular_file")
        again = Sources(tmp_path)
        assert (ask(again, "definitions", "run"), ask(again, "mentions", "TABLE")) == answers
    lay_out(tmp_path, {f"{SITE}/lib/plain/b.py": "", RECORD: "another"})
    again.refresh()
    assert ask(again, "definitions", "run") == ["lib.a"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-5], lambda data: data.replace(b"run", b"nur")]
)
def test_a_damaged_cache_costs_only_time(tmp_path, damage):
    expected = ask(project(tmp_path, INSTALLED), "definitions", "run")
    (entry,) = (path for path in cache_folder().glob("*/*/*") if b" run " in path.read_bytes())
    entry.write_bytes(damage(entry.read_bytes()))
    assert ask(Sources(tmp_path), "definitions", "run") == expected


def test_the_cache_may_be_off_or_unwritable(tmp_path):
    assert ask(project(tmp_path, INSTALLED, cache=False), "definitions", "café") == ["lib.c"]
    assert not cache_folder().exists()
    cache_folder().write_text("a file is in the way")
    assert ask(Sources(tmp_path), "definitions", "café") == ["lib.c"]


def test_link_loops_and_fifos_are_passed_over(tmp_path):
    sources = project(tmp_path, PACKAGE)
    (tmp_path / "lib/plain/up").symlink_to("..")
    os.mkfifo(tmp_path / "lib/pipe.py")
    assert ask(sources, "definitions", "run") == ["lib.a", "lib.plain.b"]


@pytest.mark.parametrize("cache", [True, False])
def test_bases_and_registering_functions_are_found(tmp_path, cache):
    files = {
        f"{SITE}/kit/__init__.py": "class Saw(\n    tools.Blade, Grip\n): ...\nregister_tool(Saw)",
        f"{SITE}/kit/tools.py": "def register_tool(tool): ...\ndef unregister_tools(): ...\n",
    }
    project(tmp_path, files)
    sources = Sources(tmp_path, cache=cache)
    kit = sources.find("kit")
    assert [each.name for each in sources.mentions(kit, "register_tool")] == ["kit", "kit.tools"]
    assert [each.name for each in sources.definitions(kit, "register_tool")] == ["kit.tools"]
    assert sources.definitions(kit, "Grip") == ()
    assert [sources.has_subclass(kit, name) for name in ("Blade", "Grip", "Saw")] == [1, 1, 0]
