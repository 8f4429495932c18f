"""Tells quickly whether a document is worth searching for commands. It errs towards yes."""

from __future__ import annotations

import re
from functools import lru_cache

from willraise.base.documents import Document, Language
from willraise.catalog import Catalog

_STARTS_COMMANDS = (
    *("import subprocess", "from subprocess", "subprocess.", "_subprocess_", "system(", "popen("),
)
_LAUNCH_WORDS = re.compile(r"""python|executable|\.py\b|-m\b|torchrun|deepspeed|accelerate""")
_SHOWN_COMMAND = re.compile(
    r"(?m)^[ \t$>]*(?:\w+=\S+ +)*(?:python[\d.]*|torchrun|deepspeed|accelerate)[ \t]+[^=\s]"
)
_OPTION = re.compile(r"--([a-z]\w*[-_][\w-]+)|\b([a-z]+[-_][\w-]+)[\"']?[:=]")
_QUOTED_OPTION = re.compile(r"""["'](?:--([a-z]\w*[-_][\w-]+)|([a-z]+[-_][\w-]+)["']:)""")
_KEY_OR_FIELD = re.compile(r"""["']--([a-z]\w*[-_][\w-]+)|\b([a-z]+[-_][\w-]++)["':]""")
_SEVERAL = 3
_LONGEST_CONFIGURATION = 200_000


@lru_cache(maxsize=1)  # Several parts of one check ask.
def may_launch(document: Document, catalog: Catalog) -> bool:
    """False only if the document holds nothing that a search could find."""
    text, routes = document.text, catalog.routes
    if document.language is Language.JSON:
        return False
    lowered, is_python = text.lower(), document.language is Language.PYTHON
    servers = (name for name, each in catalog.libraries.items() if each.server)
    # Most files that name another library import it, and start none of its commands.
    ends = [head.end() for head in routes.heads.finditer(text)]
    # In Python, a command's name alone between backticks is prose.
    has_head = any(text[end : end + 1] != "`" or not is_python for end in ends)
    is_named = has_head or any(name in lowered for name in servers)
    if is_python:
        starts = any(words in text for words in _STARTS_COMMANDS)
        if has_head or (starts and (is_named or _LAUNCH_WORDS.search(text))):
            return True
        is_shown = "--" in text and _SHOWN_COMMAND.search(text) is not None
        pattern = _KEY_OR_FIELD if is_named else _QUOTED_OPTION
        has_table = is_named and "dict(" in text
        return is_shown or has_table or _has_options(pattern, text, catalog, is_named)
    # A chart's values need name nothing: its templates hold the command.
    are_values = document.language is Language.YAML and "values" in document.path.name
    if is_named or are_values or _LAUNCH_WORDS.search(text):
        return True
    images = (*(i.name for i in routes.images.known), *(i.pattern for i in routes.images.settings))
    rules = routes.pass_through
    keys = (k for r in rules for k in (r.prefix or "", *r.lists, *r.commands, *dict(r.rename)))
    signs = (max(re.findall(r"[\w-]+", each), key=len, default="") for each in (*images, *keys))
    return any(sign and sign in text for sign in signs) or _has_options(
        _OPTION, text, catalog, False
    )


def may_be_read(document: Document) -> bool:
    """Whether it is a file that a program could take its settings from."""
    is_data = document.language in (Language.YAML, Language.JSON)
    return is_data and len(document.text) <= _LONGEST_CONFIGURATION


def may_request(document: Document) -> bool:
    """False only if the document posts nothing that a server could be asked about."""
    if document.language is Language.JSON:
        return False
    return may_use_a_client(document.text) or ("curl" in document.text and "{" in document.text)


def may_use_a_client(text: str) -> bool:
    return ("base_url" in text and "completions" in text) or (".post(" in text and "json" in text)


def _has_options(pattern: re.Pattern[str], text: str, catalog: Catalog, is_named: bool) -> bool:
    found = pattern.findall(text)
    flags = {flag.replace("-", "_") for flag, _ in found if flag}
    if flags and is_named:
        return True
    names = flags | {key.replace("-", "_") for _, key in found if key}
    needed = _SEVERAL - 1 - bool(flags)
    histories = (catalog.history(name) for name in catalog.libraries if len(names) > needed)
    return any(len(names & each.names) >= needed for each in histories)
