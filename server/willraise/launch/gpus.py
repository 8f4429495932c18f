"""What schedulers and container engines are asked for, in their own notations."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from contextlib import suppress

from willraise.base.machines import AMD, NVIDIA, Wanted
from willraise.launch.mapped import UNKNOWN

ELSEWHERE = Wanted(is_elsewhere=True)
"""For a command on a host of which nothing is said."""

_Options = Iterable[tuple[str, str]]
_COUNT = re.compile(r"[1-9][0-9]{0,3}")
_SLURM_COUNTS = ("--gpus", "-G", "--gpus-per-node")
_DEVICE_LIST = re.compile(r"device=((?:\d+|GPU-[\w-]+)(?:,(?:\d+|GPU-[\w-]+))*)(?:,\w+=.*)?")


def count_of(text: str | None) -> int | None:
    return int(text) if text and _COUNT.fullmatch(text) else None


def of_job_header(script: str) -> Wanted:
    """That of the `#SBATCH` lines, which Slurm reads up to the first command."""
    words: list[str] = []
    for line in script.splitlines() if "#SBATCH" in script else ():
        if line.strip() and not line.lstrip().startswith("#"):
            break
        with suppress(ValueError):
            words += shlex.split(line[1:], comments=True)[1:] if _is_directive(line) else ()
    if "hetjob" in words:
        return ELSEWHERE
    pairs = zip(words, [*words[1:], ""], strict=False)
    return of_slurm(
        word.partition("=")[::2] if "=" in word else (word, after) for word, after in pairs
    )


def of_slurm(options: _Options) -> Wanted:
    """No node has more than the whole job. A later option replaces an earlier one."""
    wanted = Wanted()
    for option, value in options:
        if option == "--gres":
            asked = [
                each.split(":")[1:] for each in value.split(",") if each.split(":")[0] == "gpu"
            ]
        elif option in _SLURM_COUNTS or option == "--gpus-per-task":
            asked = [each.split(":") for each in value.split(",")]
        else:
            continue
        if len(asked) > 1 or any(UNKNOWN in part for parts in asked for part in parts):
            wanted = ELSEWHERE
        elif asked:
            names = [
                part for part in asked[0][:2] if not count_of(part) or part is not asked[0][-1]
            ]
            count = count_of(asked[0][-1]) if asked[0] != names else 1
            count = wanted.gpus if option == "--gpus-per-task" else count
            wanted = Wanted(count, next(iter(names), wanted.name), is_elsewhere=count is None)
    return wanted


def of_container(options: _Options) -> Wanted:
    """That of `docker run` and its like."""
    wanted = Wanted()
    for option, value in options:
        if option == "--gpus":
            text = value.strip('"')
            listed = _DEVICE_LIST.fullmatch(text)
            count = listed[1].count(",") + 1 if listed else count_of(text.removeprefix("count="))
            # Docker adds up the devices of several such options.
            wanted = Wanted(count if wanted.vendor is None else None, vendor=NVIDIA)
        elif option == "--device" and value.startswith("/dev/kfd"):
            wanted = Wanted(vendor=AMD)
    return wanted


def _is_directive(line: str) -> bool:
    return line.startswith("#SBATCH") and line[7:8].isspace()
