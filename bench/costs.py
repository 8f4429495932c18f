"""What a command takes, counting all of its processes. This needs Linux."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

WILLRAISE = (sys.executable, "-m", "willraise", "check")


@dataclass(frozen=True)
class Cost:
    """What one command took, and what it said on standard error."""

    seconds: float
    cpu: float
    megabytes: float
    said: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu:.2f} s of CPU, {self.megabytes:.0f} MB"


def cost(
    command: Sequence[str | Path], folder: Path, repeats: int = 1, cache: Path | None = None
) -> Cost:
    """The fastest of some runs of a command. Unless a cache is given, each has an empty one."""
    return min((_run(command, folder, cache) for _ in range(repeats)), key=lambda c: c.seconds)


def say(work: str, own: Cost, peer_name: str, peer: Cost) -> None:
    """Prints two costs and their ratios."""
    ratios = f"{own.seconds / peer.seconds:.2f} times, {own.cpu / peer.cpu:.2f} in CPU"
    print(f"{work}: {own}; {peer_name}: {peer}; {ratios}", flush=True)


def _run(command: Sequence[str | Path], folder: Path, cache: Path | None) -> Cost:
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as said:
        variables = os.environ | {"WILLRAISE_CACHE_DIR": str(cache or empty)}
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, stderr=said
        )
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, _resident(process.pid))
            time.sleep(0.005 if time.perf_counter() - start < 5 else 0.1)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        if tuple(command[: len(WILLRAISE)]) == WILLRAISE and process.returncode not in (0, 1):
            raise SystemExit(f"willraise exited with {process.returncode}")
        said.seek(0)
        return Cost(seconds, ended[2].ru_utime + ended[2].ru_stime, peak / 2**20, said.read())


def _resident(pid: int) -> int:
    """The bytes that a process and its descendants hold in memory."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        tasks = list(Path(f"/proc/{pid}/task").iterdir())
        children = [child for task in tasks for child in (task / "children").read_text().split()]
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(_resident(int(child)) for child in children)
