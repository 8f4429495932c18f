"""Where packages come from, as pip's configuration files and environment variables say."""

from __future__ import annotations

import configparser
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.sources.disk.decoding import read_file

# Later sections win.
_SECTIONS = ("global", "install", "download")
_UV_VARIABLES = {
    "UV_INDEX_URL": "index-url",
    "UV_DEFAULT_INDEX": "index-url",
    "UV_EXTRA_INDEX_URL": "extra-index-url",
}


@dataclass(frozen=True)
class IndexSettings:
    """The options of pip that decide where and how to connect. No `index_url` means pip's own."""

    index_url: str | None = None
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    trusted_hosts: tuple[str, ...] = ()
    certificate: str | None = None
    client_certificate: str | None = None
    proxy: str | None = None
    timeout: float = 15.0


def read_index_settings(prefix: Path | None = None) -> IndexSettings:
    """The settings that pip would use in the environment at `prefix`."""
    parsers = [_parsed(path) for path in _configuration_files(prefix) if os.path.isfile(path)]
    pairs = [
        pair
        for section in _SECTIONS
        for parser in parsers
        if parser.has_section(section)
        for pair in parser.items(section)
    ]
    pairs += [(option, os.environ.get(name, "")) for name, option in _UV_VARIABLES.items()]
    pairs += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    options = {_option_name(name): value.strip() for name, value in pairs if value.strip()}
    return IndexSettings(
        index_url=options.get("index-url"),
        extra_index_urls=tuple(options.get("extra-index-url", "").split()),
        find_links=tuple(options.get("find-links", "").split()),
        no_index=options.get("no-index", "").lower() in ("1", "true", "yes", "on", "y", "t"),
        trusted_hosts=tuple(options.get("trusted-host", "").split()),
        certificate=options.get("cert")
        or os.environ.get("REQUESTS_CA_BUNDLE")
        or os.environ.get("CURL_CA_BUNDLE"),
        client_certificate=options.get("client-cert"),
        proxy=options.get("proxy"),
        timeout=_seconds(options.get("timeout", str(IndexSettings.timeout))),
    )


def _configuration_files(prefix: Path | None) -> list[Path]:
    """pip's files, from the least to the most specific."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    home = Path(os.path.expanduser("~"))
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    if os.name == "nt":
        system = [Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "pip")]
        user = [home / "pip", Path(os.environ.get("APPDATA", home), "pip")]
    else:
        shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
        system = [*(Path(folder, "pip") for folder in shared), Path("/etc")]
        user = [home / ".pip", Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "pip")]
    if sys.platform == "darwin":
        system.append(Path("/Library/Application Support/pip"))
        user.append(home / "Library/Application Support/pip")
    if chosen and os.path.exists(chosen):
        user = []
    files = [folder / name for folder in (*system, *user, *([prefix] if prefix else []))]
    return [*files, Path(chosen)] if chosen else files


def _parsed(path: Path) -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser()
    try:
        parser.read_file(read_file(path, python=False).text.splitlines())
    except configparser.Error:
        # The parser's own message quotes the line, which may hold a password.
        raise WillraiseError(f"{path} is not a valid pip configuration file") from None
    return parser


def _option_name(name: str) -> str:
    name = name.lower().replace("_", "-").removeprefix("--")
    return "timeout" if name == "default-timeout" else name


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0.0
    if not 0 < seconds < 1e6:
        raise WillraiseError(f"pip's timeout setting must be a number of seconds, not {text!r}")
    return seconds
