import os

import pytest

from support.layouts import lay_out
from support.package_index import wheel
from willraise.sources.disk.cache import RESULTS, cache_folder, load_entry, store_entry
from willraise.sources.fetch import add_sources, list_sources

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it tests permission bits")

EARLIER = {
    "results/0123abcd": "s3cret",
    "jedi/CPython-311-33/a-b.pkl": "s3cret",
    "index-v1/lib-0123abcd/0123abcd": "s3cret",
    "sources-v1/old/1.0/site/old.py": "",
    "sources-v1/old/1.0/release.json": '{"files": 1, "size": 0, "dependencies": {}}',
}


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def store():
    store_entry(cache_folder() / RESULTS / "entry", "key", b"data")


def open_to_others():
    paths = (cache_folder(), *cache_folder().rglob("*"))
    return sorted(path.name for path in paths if path.stat().st_mode & 0o077)


def test_what_is_written_is_private(tmp_path, monkeypatch):
    lay_out(tmp_path, {"w/lib-1.0-py3-none-any.whl": wheel("lib", "1.0", {"lib/a/b/c.py": ""})})
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "w"))
    assert add_sources(["lib"], root=tmp_path, libraries={}).added
    store()
    assert load_entry(cache_folder() / RESULTS / "entry", "key") == b"data"
    assert open_to_others() == []


def test_an_earlier_cache_is_made_private_and_keeps_only_its_releases():
    lay_out(cache_folder(), EARLIER)
    store()
    assert open_to_others() == []
    assert sorted(os.listdir(cache_folder())) == ["CACHEDIR.TAG", RESULTS, "sources-v1"]
    assert [release.name for release in list_sources()] == ["old"]


def test_a_cache_that_its_owner_shares_stays_shared():
    lay_out(cache_folder(), EARLIER)
    store()
    for folder in (cache_folder(), cache_folder() / "sources-v1"):
        folder.chmod(0o755)
    store()
    assert open_to_others() == ["cache", "sources-v1"]


def test_a_read_only_cache_keeps_its_permissions():
    lay_out(cache_folder(), EARLIER).chmod(0o555)
    store()
    assert {"cache", "old.py"} <= set(open_to_others())
    assert [release.name for release in list_sources()] == ["old"]
    cache_folder().chmod(0o755)


def test_a_folder_with_other_uses_is_left_alone():
    lay_out(cache_folder(), {"notes.txt": "", "results/run.csv": "", "results/0123abcd": ""})
    store()
    assert open_to_others() == ["cache", "notes.txt", "results", "run.csv"]
