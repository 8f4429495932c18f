"""Times `willraise check` beside ty and beside running the program to its error, in one run.

    python bench/speed.py --ty TY_PROGRAM --vllm ENV --sglang ENV --training ENV \\
        --cases training.jsonl --repositories FOLDER... [--only cold,package]

Each line gives wall time, CPU time and peak memory, and the ratios to the peer. The output format
is the default one, which tries fixes, and the cache starts empty.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path

import editor
from constructors import ARCHITECTURES, COMMANDS
from costs import WILLRAISE, Cost, cost, say

MODEL = Path(__file__).parents[1] / "tools" / "real_library" / "small_model.json"
SCRIPT = 'from vllm import LLM\n\nLLM(model="./model", gpu_memory_utilization=90)\n'
COMMAND = ("serve", "./model", "--dtype", "bf16")
MODELS = ("llama-3-8b", "qwen3-30b-a3b", "qwen2.5-vl-7b")
TRAINING_CASE = "transformers-evaluation-strategy"
IMPORT = "import os\nfrom vllm import SamplingParams\n"
FUNCTION = """
def sample_{n}(prompts, limit):
    settings = {{"temperature": 0.{n}1, "top_p": 0.9}}
    if limit:
        settings["max_tokens"] = {n} + 1
    return [(prompt.strip(), SamplingParams(**settings)) for prompt in prompts]
"""
MISTAKE = "params_{n} = SamplingParams(temperature=0.{n}1, top_p={n} + 2, max_token=8)\n"
BRANCH = """
if os.path.exists("stage{n}"):
    limit = {n}
    params = SamplingParams(max_tokens={n} + 1)
"""
_FILE_TIME = re.compile(r"^willraise: (.*): checked in ([\d.]+) s$", re.MULTILINE)


def cold(arguments: argparse.Namespace, folder: Path) -> None:
    """One bad call and one bad command line."""
    (folder / "model").mkdir()
    shutil.copy(MODEL, folder / "model" / "config.json")
    (folder / "main.py").write_text(SCRIPT)
    (folder / "run.sh").write_text(f"vllm {' '.join(COMMAND)}\n")
    python = arguments.vllm / "bin" / "python"
    script = _beside_ty("script", arguments, arguments.vllm, folder, "main.py", 7)
    say("script", script, "running it", cost((python, "main.py"), folder, 2))
    real = cost((python, "-m", "vllm.entrypoints.cli.main", *COMMAND), folder, 2)
    command = cost((*WILLRAISE, "--python", arguments.vllm, "run.sh"), folder, 3)
    say("command", command, "running it", real)


def machine(arguments: argparse.Namespace, folder: Path) -> None:
    """A working command with the model's files and a stated machine, and with neither."""
    lines = ARCHITECTURES.read_text().splitlines()
    configs = {each["id"]: each["config"] for each in map(json.loads, lines)}
    for library, name in product(COMMANDS, MODELS):
        project = Path(tempfile.mkdtemp(dir=folder))
        (project / "run.sh").write_text(COMMANDS[library].format(4).replace("./", "org/"))
        check = (*WILLRAISE, "--python", getattr(arguments, library), "run.sh")
        without = cost(check, project, 3)
        (project / "org" / "model").mkdir(parents=True)
        (project / "org" / "model" / "config.json").write_text(json.dumps(configs[name]))
        known = cost((*check, "--gpu", "H200:4"), project, 3)
        say(f"{library} {name}", known, "with neither", without)


def training(arguments: argparse.Namespace, folder: Path) -> None:
    """A script that loads a model, a tokenizer and a dataset before its mistake."""
    cases = map(json.loads, arguments.cases.read_text().splitlines())
    case = next(each for each in cases if each["id"] == TRAINING_CASE)
    for name, text in case["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    _beside_ty("training script", arguments, arguments.training, folder, case["entry"], 5)


def repositories(arguments: argparse.Namespace, _: Path) -> None:
    """Whole checkouts, against the vLLM environment, and the slowest file of each."""
    for folder in arguments.repositories:
        own = _beside_ty(folder.name, arguments, arguments.vllm, folder, ".", 1, "--verbose")
        times = sorted((float(seconds), path) for path, seconds in _FILE_TIME.findall(own.said))
        for seconds, path in times[-1:]:
            over = sum(each > 3 for each, _ in times)
            print(f"  slowest file: {seconds} s, {Path(path).name}; {over} over 3 s", flush=True)


def scaling(arguments: argparse.Namespace, folder: Path) -> None:
    """Ten times the files, the functions, the findings and the branches."""

    def timed(text: str, count: int, files: int = 1) -> Cost:
        project = Path(tempfile.mkdtemp(dir=folder))
        for index in range(files):
            parts = (text.format(n=index * count + n) for n in range(count))
            (project / f"m{index}.py").write_text(IMPORT + "".join(parts))
        return cost((*WILLRAISE, "--python", arguments.vllm, "."), project)

    say("100 files", timed(FUNCTION, 10, 100), "10 files", timed(FUNCTION, 10, 10))
    say("1,000 functions", timed(FUNCTION, 1000), "100 functions", timed(FUNCTION, 100))
    say("200 calls that fail", timed(MISTAKE, 200), "20", timed(MISTAKE, 20))
    say("9,000 branches", timed(BRANCH, 9000), "900", timed(BRANCH, 900))


def package(arguments: argparse.Namespace, folder: Path) -> None:
    """A copy of SGLang as the project, checking `sglang/srt`, and again with one leaf changed."""
    installed = next(arguments.sglang.glob("lib/python*/site-packages/sglang"))
    project, cache = folder / "project", folder / "cache"
    shutil.copytree(installed, project / "sglang", ignore=_other_than_source)
    (project / "pyproject.toml").touch()
    target = Path("sglang", arguments.part)
    check = (*WILLRAISE, "--python", arguments.sglang, target)
    first = cost(check, project, cache=cache)
    peer = cost((arguments.ty, "check", "--python", arguments.sglang, target), project)
    say(str(target), first, "ty", peer)
    leaf = project / target / arguments.leaf
    leaf.write_text(leaf.read_text() + "\nCHANGED = 1\n")
    say("one leaf changed", cost(check, project, cache=cache), "the first run", first)


def typing(arguments: argparse.Namespace, _: Path) -> None:
    """Keystrokes, hovers and memory in the language server."""
    editor.main([f"--python={arguments.vllm}", f"--ty={arguments.ty}"])


MEASURES: dict[str, Callable[[argparse.Namespace, Path], None]] = {
    "cold": cold,
    "machine": machine,
    "training": training,
    "repositories": repositories,
    "scaling": scaling,
    "package": package,
    "editor": typing,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("--ty", "--vllm", "--sglang", "--training", "--cases"):
        parser.add_argument(name, required=True, type=_absolute)
    parser.add_argument("--repositories", nargs="*", default=[], type=_absolute)
    parser.add_argument("--only", default=",".join(MEASURES))
    parser.add_argument("--part", default="srt", help="the folder of SGLang to check")
    parser.add_argument("--leaf", default="models/olmo.py", help="the file in it to change")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ |= {"HF_HUB_OFFLINE": "1", "VLLM_TARGET_DEVICE": "cpu"}
    for name in arguments.only.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            MEASURES[name](arguments, Path(scratch))


def _beside_ty(
    work: str,
    arguments: argparse.Namespace,
    environment: Path,
    folder: Path,
    target: str,
    repeats: int,
    *options: str,
) -> Cost:
    own = cost((*WILLRAISE, *options, "--python", environment, target), folder, repeats)
    peer = cost((arguments.ty, "check", "--python", environment, target), folder, repeats)
    say(work, own, "ty", peer)
    return own


def _absolute(text: str) -> Path:
    return Path(text).absolute()


def _other_than_source(folder: str, names: list[str]) -> list[str]:
    return [n for n in names if not n.endswith(".py") and not Path(folder, n).is_dir()]


if __name__ == "__main__":
    main()
