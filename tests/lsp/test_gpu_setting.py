"""The `gpu` setting, as an editor gives it."""

import pytest

from support.command_line import write
from support.hub import PROJECT
from support.lsp import editor, until

pytestmark = pytest.mark.asyncio

CARD = 'format = 1\ngpus = [{ name = "Z9", vendor = "AMD", memory = 8, capability = "9.4" }]\n'


async def test_an_unknown_card_is_shown_and_checking_goes_on_until_it_is_added(tmp_path):
    write(tmp_path, PROJECT)
    async with editor(tmp_path, options={"gpu": "Z9:2"}) as session:
        (found,) = await session.diagnostics(session.open("a.sh", "acme serve m --size x", "sh"), 1)
        assert "invalid int value" in found.message
        (problem,) = await until(
            lambda: session.statuses and session.statuses[-1].projects[0].problems
        )
        assert "`gpu` names the unknown card 'Z9'" in problem
        write(tmp_path, {"own/gpus.toml": CARD})
        await until(lambda: not session.statuses[-1].projects[0].problems)
