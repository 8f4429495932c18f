"""What the methods behind `async with` and `async for` write is not taken to be unchanged."""

import pytest

from support.snippets import check

SESSION = """
import asyncio, contextlib, random
class Session:
    def __init__(self):
        self.key = self.closed = None
    def __enter__(self):
        self.key = "k"
    def __exit__(self, *error):
        self.closed = "c"
    async def __aenter__(self):
        self.__enter__()
    async def __aexit__(self, *error):
        self.__exit__()
    def __aiter__(self):
        return self
    async def __anext__(self):
        if self.key:
            self.closed = "c"
            raise StopAsyncIteration
        self.key = "k"
@contextlib.asynccontextmanager
async def opened(session):
    session.key = "k"
    yield
    session.closed = "c"
async def main():
    session = Session()
    HEAD:
        session.key.upper()
    session.closed.upper()
"""


@pytest.mark.parametrize(
    "head",
    [
        "async with session",
        "async with opened(session)",
        "async for _ in session",
        "with session if random.random() < 2 else Session()",
    ],
)
def test_the_object_may_change_on_the_way_in_and_out(head):
    check(SESSION.replace("HEAD", head), then="asyncio.run(main())")
