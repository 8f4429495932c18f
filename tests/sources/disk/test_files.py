import codecs
import os

import pytest

from willraise.base.errors import WillraiseError
from willraise.sources import Files
from willraise.sources.disk.decoding import MAX_FILE_BYTES, decode, read_file


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("é\r\n".encode(), "é\r\n"),
        (codecs.BOM_UTF8 + "é\r".encode(), "é\r"),
        ("é".encode("utf-16"), "é"),
        ("é".encode("utf-32"), "é"),
        (b"# coding: latin-1\n\xe9", "# coding: latin-1\né"),
        (
            b"#!/bin/python\r# -*- coding: cp1252 -*-\r\x80",
            "#!/bin/python\r# -*- coding: cp1252 -*-\r€",
        ),
        ("x = 1\n# coding: latin-1\né".encode(), "x = 1\n# coding: latin-1\né"),
        ("# coding: utf-8-unix\né".encode(), "# coding: utf-8-unix\né"),
    ],
)
def test_decoding_keeps_the_form_of_a_file(data, text):
    decoded = decode(data, python=True)
    assert decoded.text == text
    assert decoded.encode(text) == data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a\r\nb\r\n\xe9", "line 3 is not valid utf-8"),
        (b"# coding: klingon\n", "unknown encoding, klingon"),
        (b"# coding: zlib\n", "unknown encoding, zlib"),
    ],
)
def test_a_file_that_cant_be_decoded_names_the_cause(data, cause):
    with pytest.raises(WillraiseError, match=cause):
        decode(data, python=True)


def test_an_edit_that_the_encoding_cant_hold_is_refused():
    with pytest.raises(WillraiseError, match="'€' can't be written in latin-1"):
        decode(b"# coding: latin-1\n", python=True).encode("€")


def test_only_regular_files_within_the_limit_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "folder").mkdir()
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    causes = {
        "pipe": "is not a regular file",
        "loop": "too many levels of symbolic links",
        "folder": "is a folder",
        "huge": "is larger than the limit",
        "missing": "no such file",
    }
    for name, cause in causes.items():
        with pytest.raises(WillraiseError, match=f"{name}: {cause}"):
            read_file(tmp_path / name, python=False)
        assert Files().read_text(tmp_path / name) is None
    assert Files().read_bytes(tmp_path / "huge", 4, head=True) == bytes(4)


def test_changes_are_reported_once_and_misses_count(tmp_path):
    read, seen, missing = (tmp_path / name for name in ("read", "seen", "missing"))
    read.write_text("a")
    seen.write_text("a")
    files = Files()
    assert (files.read_text(read), files.kind(seen), files.kind(missing)) == ("a", "file", None)
    assert files.changed() == set()
    for path in (read, seen, missing):
        path.write_text("longer")
    assert files.changed() == {read, missing}
    assert files.changed() == set()
    assert files.kind(missing) == "file"


def test_saving_by_renaming_does_not_change_the_folder(tmp_path):
    (tmp_path / "a").write_text("a")
    os.utime(tmp_path, (0, 0))
    files = Files()
    assert files.list(tmp_path) == ("a",)
    (tmp_path / "new").write_text("b")
    (tmp_path / "new").replace(tmp_path / "a")
    assert files.changed() == set()


def test_a_change_between_two_reads_is_not_lost(tmp_path):
    path = tmp_path / "a"
    files = Files()
    for text in ("one", "three"):
        path.write_text(text)
        assert files.read_text(path) == text
    assert files.changed() == {path}
