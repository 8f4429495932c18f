import os

import pytest

_MACHINE_SETTINGS = ("PIP_", "UV_")


@pytest.fixture(autouse=True)
def plain_machine(monkeypatch, tmp_path_factory):
    """An empty home and cache, and no package index unless a test sets one up."""
    for name in tuple(os.environ):
        if name.startswith(_MACHINE_SETTINGS) or name.lower().endswith(("_proxy", "_ca_bundle")):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("WILLRAISE_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
