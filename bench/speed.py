"""Times `willraise check` beside ty and beside running the program to its error, in one run.

    python bench/speed.py --vllm ENV --sglang ENV --ty TY_PROGRAM [--only cold,package]

Each line gives willraise's wall time and peak memory, and its ratio to the peer. Memory is the sum
over all of a command's processes, so this needs Linux.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import editor

WILLRAISE = (sys.executable, "-m", "willraise", "check", "--output-format", "concise")
MODEL = Path(__file__).parents[1] / "tools" / "real_library" / "small_model.json"
SCRIPT = 'from vllm import LLM\n\nLLM(model="./model", gpu_memory_utilization=90)\n'
COMMAND = ("serve", "./model", "--dtype", "bf16")
FUNCTION = """
def sample_{n}(prompts, limit):
    settings = {{"temperature": 0.{n}1, "top_p": 0.9}}
    if limit:
        settings["max_tokens"] = {n} + 1
    return [(prompt.strip(), SamplingParams(**settings)) for prompt in prompts]
"""


@dataclass(frozen=True)
class Cost:
    """What one command took."""

    seconds: float
    megabytes: float


def cost(command: Sequence[str | Path], folder: Path, repeats: int = 1) -> Cost:
    """The fastest of some runs of a command."""
    return min((_run(command, folder) for _ in range(repeats)), key=lambda each: each.seconds)


def cold(arguments: argparse.Namespace, folder: Path) -> None:
    """One bad call and one bad command line, with no result cached."""
    (folder / "model").mkdir()
    shutil.copy(MODEL, folder / "model" / "config.json")
    (folder / "main.py").write_text(SCRIPT)
    (folder / "run.sh").write_text(f"vllm {' '.join(COMMAND)}\n")
    check = (*WILLRAISE, "--no-cache", "--python", arguments.vllm)
    python = arguments.vllm / "bin" / "python"
    script = cost((*check, "main.py"), folder, 3)
    _say(
        "script",
        script,
        "ty",
        cost((arguments.ty, "check", "--python", arguments.vllm, "main.py"), folder, 3),
    )
    _say("script", script, "running it", cost((python, "main.py"), folder, 2))
    real = cost((python, "-m", "vllm.entrypoints.cli.main", *COMMAND), folder, 2)
    _say("command", cost((*check, "run.sh"), folder, 3), "running it", real)


def scaling(arguments: argparse.Namespace, folder: Path) -> None:
    """Ten times the files, and a file ten times as long."""

    def timed(files: int, functions: int) -> Cost:
        project = folder / f"{files}-{functions}"
        project.mkdir()
        for index in range(files):
            parts = (FUNCTION.format(n=index * functions + n) for n in range(functions))
            (project / f"m{index}.py").write_text(
                "from vllm import SamplingParams\n" + "".join(parts)
            )
        return cost((*WILLRAISE, "--no-cache", "--python", arguments.vllm, "."), project)

    _say("100 files", timed(100, 10), "10 files", timed(10, 10))
    _say("1,000 functions", timed(1, 1000), "100 functions", timed(1, 100))


def package(arguments: argparse.Namespace, folder: Path) -> None:
    """A copy of SGLang as the project, checking `sglang/srt`, and again with one leaf changed."""
    installed = next(arguments.sglang.glob("lib/python*/site-packages/sglang"))
    shutil.copytree(installed, folder / "sglang", ignore=_other_than_source)
    (folder / "pyproject.toml").touch()
    target = Path("sglang", arguments.part)
    check = (*WILLRAISE, "--python", arguments.sglang, target)
    first = _run(check, folder, quietly=False)
    peer = cost((arguments.ty, "check", "--python", arguments.sglang, target), folder)
    _say(str(target), first, "ty", peer)
    leaf = folder / target / arguments.leaf
    leaf.write_text(leaf.read_text() + "\nCHANGED = 1\n")
    _say("one leaf changed", cost(check, folder), "the first run", first)


def typing(arguments: argparse.Namespace, folder: Path) -> None:
    """Keystrokes, hovers and memory in the language server."""
    print(editor.table(editor.measure(arguments.vllm, arguments.ty, edits=arguments.edits)))


MEASURES: dict[str, Callable[[argparse.Namespace, Path], None]] = {
    "cold": cold,
    "scaling": scaling,
    "package": package,
    "editor": typing,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--vllm", "--sglang", "--ty"):
        parser.add_argument(name, required=True, type=lambda text: Path(text).absolute())
    parser.add_argument("--only", default=",".join(MEASURES))
    parser.add_argument("--part", default="srt", help="the folder of SGLang to check")
    parser.add_argument("--leaf", default="models/olmo.py", help="the file in it to change")
    parser.add_argument("--edits", type=int, default=10_000)
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ |= {"HF_HUB_OFFLINE": "1", "VLLM_TARGET_DEVICE": "cpu"}
    for name in arguments.only.split(","):
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
            os.environ["WILLRAISE_CACHE_DIR"] = cache
            MEASURES[name](arguments, Path(scratch))


def _run(command: Sequence[str | Path], folder: Path, quietly: bool = True) -> Cost:
    start, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL if quietly else None
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            peak = max(peak, _resident(process.pid))
            time.sleep(0.005 if time.perf_counter() - start < 5 else 0.1)
    if tuple(command[: len(WILLRAISE)]) == WILLRAISE and process.returncode not in (0, 1):
        raise SystemExit(f"willraise exited with {process.returncode}")
    return Cost(time.perf_counter() - start, peak / 2**20)


def _resident(pid: int) -> int:
    """The bytes that a process and its descendants hold in memory."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        tasks = list(Path(f"/proc/{pid}/task").iterdir())
        children = [child for task in tasks for child in (task / "children").read_text().split()]
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(_resident(int(child)) for child in children)


def _other_than_source(folder: str, names: list[str]) -> list[str]:
    return [n for n in names if not n.endswith(".py") and not Path(folder, n).is_dir()]


def _say(work: str, own: Cost, peer_name: str, peer: Cost) -> None:
    ratio = own.seconds / peer.seconds
    print(
        f"{work}: {own.seconds:.2f} s, {own.megabytes:.0f} MB; {ratio:.2f} times {peer_name}"
        f" ({peer.seconds:.2f} s, {peer.megabytes:.0f} MB)",
        flush=True,
    )


if __name__ == "__main__":
    main()
