"""A project with a small server installed."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import pytest

from support.catalogs import SITE, install
from support.command_line import willraise, write

SERVING = '''\
import logging

LIMIT_MESSAGE = "The queue has reached its limit of {} requests"


class Server:
    def __init__(self, queue_size=8):
        self.queue_size = queue_size
        self._verify_args()

    def _verify_args(self):
        if self.queue_size < 1:
            raise ValueError(f"a queue must have room for one request, got {self.queue_size}")

    def validate(self, request):
        """Nothing here describes the weather on the coast."""
        if not request.messages:
            return "Messages cannot be empty."
        if request.tools:
            return self.refuse('"auto" tools need a parser to be set', status=400)
        if request.long:
            problem = f"The input ({request.size} tokens) exceeds the allowed length"
            return False, problem
        if request.stale:
            logging.error("The lease of %s ran out before it was served", request.name)

    def admit(self):
        if self.full:
            raise RuntimeError(LIMIT_MESSAGE.format(self.queue_size))

    def __getattr__(self, name):
        raise AttributeError(f"'{type(self)}' object has no attribute '{name}'")


def _warm_up(batch):
    if batch > 8:
        raise RuntimeError(f"The device was full while warming up the pooler with {batch} rows")
    if batch < 0:
        raise RuntimeError(f"Failed to load {batch}")


def read():
    raise OSError("The store is closed until further notice")


def write():
    raise OSError("The store is closed until further notice")
'''

PROTOCOL = """\
from typing import Literal

from pydantic import BaseModel, Field, field_validator

Mode = Literal["fast", "exact"]


class Streaming(BaseModel):
    interval: int = Field(ge=1)


class Base(BaseModel):
    mode: Mode = "fast"


class Chat(Base):
    top_count: int = Field(default=1, gt=0)
    streaming: Streaming | None = None

    @field_validator("top_count")
    def _check(cls, top_count):
        if top_count == 13:
            raise ValueError("thirteen is not a count that we serve")


class Embed(BaseModel):
    top_count: int
"""

ROUTES = """\
from .protocol import Chat, Embed


@router.post("/chat")
async def chat(request: Chat): ...


@router.post("/embed")
async def embed(request: Embed): ...
"""


@pytest.fixture
def explained(bare_project: Path) -> Callable[[str], dict | None]:
    """Gives the JSON for a log, with the first site's `role` and its `statement`."""
    install(bare_project, SERVING)
    write(bare_project / SITE, {"acme/protocol.py": PROTOCOL, "acme/routes.py": ROUTES})

    def run(log: str) -> dict | None:
        options = ("--library", "acme", "--output-format", "json")
        result = willraise("explain", *options, "-", stdin=log.encode())
        found = result.json
        assert result.status == (0 if found else 1)
        for site in found["sites"][:1] if found else ():
            line = Path(site["path"]).read_text().splitlines()[site["line"] - 1]
            found.update(role=site["role"], statement=line.strip())
        return found

    return run
