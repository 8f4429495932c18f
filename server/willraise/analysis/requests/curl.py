"""The request that a `curl` command makes."""

from __future__ import annotations

from willraise.analysis.requests.bodies import JSON_TYPE, Datum, Request, of_json
from willraise.launch.commands import Command, Word
from willraise.launch.mapped import UNKNOWN

_BODIES = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_HEADERS = ("-H", "--header")
_OTHERS = (
    *("-o", "--output", "-w", "--write-out", "-m", "--max-time", "--connect-timeout", "-u"),
    *("--user", "--retry", "--retry-delay", "--noproxy", "-A", "--user-agent", "-X", "--request"),
)
_SWITCH_LETTERS = frozenset("sSLNvfikg#")
_SWITCHES = (
    *("--silent", "--show-error", "--location", "--no-buffer", "--verbose", "--fail", "--url"),
    *("--fail-with-body", "--include", "--insecure", "--no-progress-meter", "--compressed"),
)


def request_of(command: Command) -> Request | None:
    """None unless it plainly posts one JSON object to one address."""
    if command.words[0].text.rpartition("/")[2] != "curl" or command.handled or command.supposing:
        return None
    given = _options(list(command.words[1:]))
    urls, bodies = ([w for name, w in given or () if name in names] for names in (("",), _BODIES))
    methods = {word.text for name, word in given or () if name in ("-X", "--request")}
    if given is None or len(urls) != 1 or len(bodies) != 1 or methods - {"POST"}:
        return None
    body = of_json(bodies[0].text, bodies[0].locate)
    content_type = _content_type(given, bodies[0])
    return Request(command.words[0].span, urls[0].text, body, content_type) if body else None


def _options(words: list[Word]) -> list[tuple[str, Word]] | None:
    """Each value with its option, and the addresses with none. None for an unknown word."""
    given = []
    while words:
        word = words.pop(0)
        text = word.text
        if word.many:
            return None
        if not text.startswith("-"):
            given.append(("", word))
        elif text in _SWITCHES or _SWITCH_LETTERS.issuperset(text[1:]):
            continue
        elif text in (*_BODIES, *_HEADERS, *_OTHERS) and words:
            given.append((text, words.pop(0)))
        elif text[:2] in ("-d", "-H", "-X") and len(text) > 2:
            given.append((text[:2], word.tail(2)))
        elif _SWITCH_LETTERS.issuperset(text[1:-1]) and text[-1] in "dHX" and words:
            given.append((f"-{text[-1]}", words.pop(0)))
        else:
            return None
    return given


def _content_type(given: list[tuple[str, Word]], body: Word) -> Datum:
    headers = [word for name, word in given if name in _HEADERS]
    for header in reversed(headers):
        name, _, value = header.text.lower().partition(":")
        if UNKNOWN in name or name.startswith("@") or (name == "content-type" and UNKNOWN in value):
            return Datum()
        if name == "content-type":
            return Datum(value.partition(";")[0].strip(), header.span)
    is_json = any(name == "--json" for name, _ in given)
    return Datum(JSON_TYPE if is_json else "application/x-www-form-urlencoded", body.span)
