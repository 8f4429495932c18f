"""Every kind of file that is read, in each form that people save it in."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

import pytest

from support import catalogs, launches
from support.command_line import notebook, willraise, write

MODEL_READER = """\
import json

def split(folder, parts):
    with open(folder + "/config.json") as file:
        if json.load(file)["heads"] % parts:
            raise ValueError("the heads can't be split")
"""
SETTINGS = """\
# 😀
extra-search-paths = ["../site"]
catalog-paths = ["../catalog"]
"""
FILES = {
    "main.py": 'from paints import paint\nif paint:\n    "😀"; paint("RED")\n',
    "cells.ipynb": notebook("from paints import paint", '"😀"; paint("RED")'),
    "run.sh": "if true; then\n    A=😀 acme serve m \\\n    --dtype hlaf\nfi\n",
    "compose.yaml": "# 😀\nservices:\n  a:\n    image: acme/server:v1.2.0\n"
    "    command: m --sise 2\n",
    "Dockerfile": "FROM acme/server:v1.2.0\nRUN A=😀 acme serve m \\\n    --dtype hlaf\n",
    "guide.md": "# 😀\n\n```sh\nacme serve m \\\n    --dtype hlaf\n```\n",
    "configured.sh": "acme serve m --config server.yaml\n",
    "server.yaml": "# 😀\nsize: 2\ndtype: hlaf\n",
    "split.py": 'from shards import split\nsplit("./model", 8)\n',
    "model/config.json": '{\n    "name": "😀",\n    "heads": 12\n}\n',
    "loader.py": "import widgets\nwidgets.Loader(batch_size=12)\n",
    "../catalog/batch.md": catalogs.ENTRY.replace("acme", "widgets"),
    "willraise.toml": SETTINGS,
}
FORMS = {
    "clean": str.encode,
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "lone CR": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "tabs": lambda text: text.replace("\n    ", "\n\t").encode(),
    "form feed": lambda text: text.replace("😀", "\f").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
}
FORBIDDEN = defaultdict(
    list,
    {
        "byte order mark": ["model/config.json"],
        "tabs": ["compose.yaml"],
        "form feed": [
            "cells.ipynb",
            "compose.yaml",
            "server.yaml",
            "model/config.json",
            "willraise.toml",
        ],
        "UTF-16": ["server.yaml", "model/config.json", "../catalog/batch.md"],
    },
)
EXPECTED = {
    ("main.py", 3, "invalid-value"),
    ("cells.ipynb", 1, "invalid-value"),
    ("run.sh", 3, "invalid-value"),
    ("compose.yaml", 5, "unknown-argument"),
    ("Dockerfile", 3, "invalid-value"),
    ("guide.md", 5, "invalid-value"),
    ("configured.sh", 1, "invalid-value"),
    ("split.py", 2, "conflict"),
    ("loader.py", 2, "widgets-batch-size"),
}


def outcome(root: Path, changed: dict[str, bytes]):
    site = {"site/shards.py": MODEL_READER, "site/widgets.py": catalogs.ACME}
    write(root.parent, launches.FILES | site)
    write(root, FILES | changed)
    checked = sorted(name for name, _, _ in EXPECTED)
    result = willraise(
        "check", "--no-cache", "--jobs", "1", "-v", "--output-format", "json", *checked
    )
    found = result.json if result.data else []
    return {(f["path"], f["line"], f["code"]) for f in found}, result.stderr


@pytest.mark.parametrize("form", FORMS)
def test_the_findings_are_the_clean_file_s(project, form):
    saved = {name: FORMS[form](text) for name, text in FILES.items() if name not in FORBIDDEN[form]}
    assert outcome(project, saved)[0] == EXPECTED


@pytest.mark.parametrize(("form", "name"), [(f, name) for f in FORMS for name in FORBIDDEN[f]])
def test_a_form_that_the_format_forbids_is_named(project, form, name):
    _, said = outcome(project, {name: FORMS[form](FILES[name])})
    assert re.search(rf"{Path(name).name}.*(not valid|not UTF-8|invalid JSON|not allowed)", said)
