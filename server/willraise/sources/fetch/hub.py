"""Reads a model's small files and safetensors headers from the hub, and never its weights."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import httpx2
import huggingface_hub
from huggingface_hub import errors
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

from willraise.base.errors import WillraiseError

MAX_FILE = 32 << 20
MAX_FILES = 1_000

_LENGTH_BYTES = 8
_TIMEOUT_SECONDS = 30
_NAME = re.compile(r"(?:\w[\w.+@=-]{0,150}/){0,2}\w[\w.+@=-]{0,150}", re.ASCII)
_WANTED = re.compile(r"[^/]*\.(?:json|jinja|safetensors)|.*/[^/]*(?:config|index)\.json")
_VOCABULARY = re.compile(r"(?:tokenizer|vocab|tekken|trainer_state|added_tokens)\.json")
_LOG_IN = "set HF_TOKEN or run `hf auth login`"


class Listing(NamedTuple):
    commit: str
    files: list[str]

    @property
    def wanted(self) -> list[str]:
        """Only plain names, which can't lead out of a folder."""
        plain = (name for name in self.files if _NAME.fullmatch(name) and ".." not in name)
        return [
            name for name in plain if _WANTED.fullmatch(name) and not _VOCABULARY.fullmatch(name)
        ]


def listing_of(model: str) -> Listing:
    """The main revision. Like all here, it raises WillraiseError with a line for the user."""
    with _explained(model):
        found = huggingface_hub.HfApi().model_info(model, timeout=_TIMEOUT_SECONDS)
        listing = Listing(found.sha or "", [each.rfilename for each in found.siblings or ()])
    if not re.fullmatch(r"[0-9a-f]{40}", listing.commit):
        raise WillraiseError(f"{model}: the hub names no revision of it")
    if len(listing.wanted) > MAX_FILES:
        raise WillraiseError(f"{model}: it has more than {MAX_FILES:,} files to read")
    return listing


def read(model: str, commit: str, name: str) -> bytes | None:
    """A file, or the start of a safetensors file up to its data. None if that is too long."""
    url = huggingface_hub.hf_hub_url(model, name, revision=commit)
    with _explained(model):
        if not name.endswith(".safetensors"):
            data = _start(url, MAX_FILE + 1, is_ranged=False)
            return data if len(data) <= MAX_FILE else None
        size = _LENGTH_BYTES + int.from_bytes(_start(url, _LENGTH_BYTES), "little")
        data = _start(url, size) if size <= MAX_FILE else b""
        return data if len(data) == size else None


def _start(url: str, size: int, *, is_ranged: bool = True) -> bytes:
    """It stops reading by itself, since a mirror may ignore the range."""
    ranged = {"Range": f"bytes=0-{size - 1}", "Accept-Encoding": "identity"}
    # The client drops the token when it is redirected to another host.
    headers = build_hf_headers() | (ranged if is_ranged else {})
    data = bytearray()
    session = huggingface_hub.get_session()
    with session.stream("GET", url, headers=headers, timeout=_TIMEOUT_SECONDS) as response:
        hf_raise_for_status(response)
        for chunk in response.iter_bytes():
            data += chunk
            if len(data) >= size:
                break
    return bytes(data[:size])


@contextmanager
def _explained(model: str) -> Iterator[None]:
    """The library's own messages aren't shown, as they quote addresses and the server's words."""
    try:
        yield
    except errors.OfflineModeIsEnabled:
        cause = "the hub isn't asked while HF_HUB_OFFLINE is set"
    except errors.GatedRepoError:
        cause = f"it is gated; ask for access on its page, and {_LOG_IN}"
    except errors.RepositoryNotFoundError:
        cause = f"the hub has no such model, or it is private; for a private one, {_LOG_IN}"
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        cause = {
            401: f"the hub wants a valid token; {_LOG_IN}",
            403: "the hub refuses access to it",
            404: "the hub has no such model or file",
            429: f"the hub has had too many requests; try later, or {_LOG_IN}",
        }.get(status, f"the hub answered with status {status}")
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = f"the hub can't be reached ({type(error).__name__})"
    except (ValueError, TypeError, KeyError, AttributeError, OSError):
        cause = "the hub's answer can't be read, or the token isn't one"
    else:
        return
    raise WillraiseError(f"{model}: {cause}") from None
