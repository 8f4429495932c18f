import asyncio
import threading
import time

import pytest

from willraise.base.errors import Cancelled
from willraise.lsp.worker import Priority, Worker

pytestmark = pytest.mark.asyncio


def endless(started: threading.Event, stop: threading.Event, log: list[str]):
    def job(cancelled):
        log.append("check")
        started.set()
        while not stop.is_set():
            if cancelled():
                raise Cancelled
            time.sleep(0.001)
        return "checked"

    return job


async def test_a_check_gives_way_to_a_hover_and_then_runs_again():
    worker, started, stop, log = Worker(), threading.Event(), threading.Event(), []
    check = asyncio.create_task(worker.run(Priority.EDITED, endless(started, stop, log)))
    await asyncio.to_thread(started.wait)
    await worker.run(Priority.CURSOR, lambda _: log.append("hover"))
    stop.set()
    assert await check == "checked"
    assert log == ["check", "hover", "check"]


async def test_cancelling_the_task_stops_the_job_for_good():
    worker, started, log = Worker(), threading.Event(), []
    job = endless(started, threading.Event(), log)
    check = asyncio.create_task(worker.run(Priority.EDITED, job))
    await asyncio.to_thread(started.wait)
    check.cancel()
    await worker.run(Priority.IDLE, lambda _: log.append("next"))
    assert log == ["check", "next"]


async def test_a_failing_job_costs_only_itself():
    def recurse(_):
        return list(map(recurse, [0]))

    def leave(_):
        raise SystemExit

    worker = Worker()
    with pytest.raises(RecursionError):
        await worker.run(Priority.EDITED, recurse)
    with pytest.raises(RuntimeError):
        await worker.run(Priority.EDITED, leave)
    assert await worker.run(Priority.EDITED, lambda _: 1) == 1
