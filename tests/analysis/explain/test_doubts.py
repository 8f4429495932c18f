"""A weak match is called doubtful, and a very weak one is not shown."""

from __future__ import annotations

import pytest

from support.command_line import willraise

CLOSED = "OSError: The store is closed until further notice"
OTHER_RELEASE = "The device was full while warming up the sampler with 9 rows"


@pytest.mark.parametrize(
    ("log", "doubt"),
    [
        (OTHER_RELEASE, "The wording differs"),
        ("Failed to load the plugin that another library asked for", "Only a few words"),
        ('File "x.py", line 1, in fetch\nOSError: Failed to load 3', "The traceback ends in fetch"),
        (CLOSED, "2 places fit equally"),
        ("KeyError: 'w'\nRuntimeError: Failed to load 3", "An earlier error"),
    ],
)
def test_a_weak_match_says_why(explained, log, doubt) -> None:
    found = explained(log)
    assert found["doubtful"]
    assert [each[: len(doubt)] for each in found["doubts"]] == [doubt]


@pytest.mark.parametrize(
    "log",
    [
        "The device was full while warming up the pooler with 9 rows",
        "The device was full while warming up the poo",
        f'File "/x/acme/__init__.py", line 1, in write\n{CLOSED}',
    ],
)
def test_a_good_match_has_no_doubt(explained, log) -> None:
    found = explained(log)
    assert (found["doubtful"], len(found["sites"])) == (False, 1)


@pytest.mark.parametrize(
    "log",
    [
        "AttributeError: 'NoneType' object has no attribute 'cpu'",
        "The picture (9 pixels) exceeds the allowed width",
        "The store is open",
    ],
)
def test_shared_words_are_no_match(explained, log) -> None:
    assert explained(log) is None


@pytest.mark.usefixtures("explained")
def test_the_text_gives_the_doubt_before_the_site() -> None:
    output = willraise("explain", "--library", "acme", OTHER_RELEASE).stdout
    assert output.index("This match is doubtful\n  The wording") < output.index("Perhaps raised at")
