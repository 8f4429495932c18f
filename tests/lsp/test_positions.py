import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types

from willraise.base.findings import Span
from willraise.lsp.positions import ENCODINGS, Positions
from willraise.lsp.snapshots import Buffer
from willraise.lsp.uris import identity, path_of, uri_of

PATH = Path("/project/main.py")
PIECES = st.sampled_from([*"aé中😀\f\u2028\x85\t\n\r", "\r\n", "\ud800"])
TEXTS = st.lists(PIECES, max_size=12).map("".join)


def position(text: str, offset: int, encoding: str) -> types.Position:
    lines = re.split(r"\r\n|\r|\n", text[:offset])
    size = int(encoding[4:]) // 8
    encoded = lines[-1].encode(encoding if size == 1 else f"{encoding}-le", "surrogatepass")
    return types.Position(len(lines) - 1, len(encoded) // size)


def edited(text: str, start: tuple[int, int], end: tuple[int, int], new: str) -> str:
    where = types.Range(types.Position(*start), types.Position(*end))
    change = types.TextDocumentContentChangePartial(range=where, text=new)
    return Buffer("file:///main.py", PATH, text, "utf-16").edited([change], 2).text


@pytest.mark.parametrize(("encoding", "start"), [("utf-8", 7), ("utf-16", 4), ("utf-32", 3)])
def test_columns_count_the_agreed_units(encoding, start):
    positions = Positions(PATH, "\né😀 x", encoding)
    expected = types.Range(types.Position(1, start), types.Position(1, start + 1))
    assert positions.range(Span(PATH, 2, 4, 2, 5)) == expected
    assert positions.point(expected.start) == (2, 4)


def test_a_byte_order_mark_counts_for_the_client_only():
    positions = Positions(PATH, "\ufeffab\ncd", "utf-8")
    assert positions.range(Span(PATH, 1, 1, 2, 2)) == types.Range(
        types.Position(0, 3), types.Position(1, 1)
    )
    assert positions.point(types.Position(0, 4)) == (1, 2)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(TEXTS, st.sampled_from(ENCODINGS), st.data())
def test_incremental_changes_give_the_client_s_text(text, encoding, data):
    buffer, changes = Buffer("file:///main.py", PATH, text, encoding), []
    for _ in range(3):
        offsets = [i for i in range(len(text) + 1) if text[max(i - 1, 0) : i + 1] != "\r\n"]
        start, end = sorted(data.draw(st.sampled_from(offsets)) for _ in range(2))
        where = types.Range(position(text, start, encoding), position(text, end, encoding))
        new = data.draw(TEXTS)
        changes.append(types.TextDocumentContentChangePartial(range=where, text=new))
        text = text[:start] + new + text[end:]
    assert buffer.edited(changes, 2).text == text


def test_edits_out_of_range_are_clamped():
    assert edited("ab\r\ncd", (0, 99), (0, 100), "!") == "ab!\r\ncd"
    assert edited("ab\r\ncd", (1, 1), (99, 0), "!") == "ab\r\nc!"
    assert edited("ab\r\ncd", (1, 1), (0, 1), "!") == "a!d"
    assert edited("😀", (0, 1), (0, 1), "!") == "!😀"


def test_spellings_of_a_uri_are_one_file():
    assert identity("file:///C:/My%20Work/a.py") == identity("file:///c%3A/My Work/a.py")
    assert path_of("file:///c%3A/a.py").is_absolute()
    assert path_of(uri_of(Path("/a b/é#?.py").absolute())) == Path("/a b/é#?.py").absolute()
    assert [path_of(uri) for uri in ("untitled:1", "file://[", "file:///a%00")] == [None] * 3
