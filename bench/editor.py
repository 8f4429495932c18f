"""Measures willraise's language server beside ty's, on generated files that use vLLM.

    python bench/editor.py --python VLLM_ENVIRONMENT --ty TY_PROGRAM [--only calls,module]

Both servers get the same messages. The clock runs from sending an edit until the server's answer,
with the planted mistakes in it, has been read. No number that is typed was in an earlier version.
"""

from __future__ import annotations

import argparse
import ast
import math
import random
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from client import Client, started

WILLRAISE = (sys.executable, "-c", "import willraise.lsp as lsp; raise SystemExit(lsp.serve())")

_HEAD = """\
import argparse

from vllm import LLM, SamplingParams

MISTAKE = SamplingParams(temperature=-1.0)
"""
_FUNCTION = '''

def job_{number}(args: argparse.Namespace, prompts: list[str]) -> list[str]:
    """Generates answers with one combination of settings."""
    params = SamplingParams(temperature=0.{number}, top_p=0.9, max_tokens=100000)
    llm = LLM(model=args.model, dtype="bfloat16", gpu_memory_utilization=0.9, seed={number})
    answers = []
    for index, output in enumerate(llm.generate(prompts, params)):
        text = output.outputs[0].text.strip()
        if not text:
            continue
        if args.verbose:
            print(f"{{index}}: {{text}}")
        answers.append(text)
    lengths = {{answer: len(answer) for answer in answers}}
    longest = max(lengths.values(), default=0)
    if longest > args.limit:
        answers = [answer[: args.limit] for answer in answers]
    return sorted(answers)
'''
_TAIL = """

def last() -> SamplingParams:
    return SamplingParams(top_p=2.0)
"""
_SCRIPT_START = """\
parser = argparse.ArgumentParser()
parser.add_argument("--model")
parser.add_argument("prompts", nargs="+")
args = parser.parse_args()
llm = LLM(model=args.model, dtype="bfloat16", gpu_memory_utilization=0.9, seed=100000)
"""
_SCRIPT_STEP = """
params = SamplingParams(temperature=0.{number}, max_tokens=100000)
for output in llm.generate(args.prompts, params):
    print(output.outputs[0].text)
"""
_SCRIPT_STEPS = 20
_PLANTED = ("temperature", "top_p")
_TYPED = '\n    extra = SamplingParams(top_k=5, stop=["a"])'
_LITERAL = "max_tokens="
_CHECK_STARTED_SECONDS = 0.004
_TYPING_SECONDS = 0.12
_WARM_UP_SHARE = 0.2
_OPEN_FILES = 30
_PLACES_IN_MODULE = 12

Figures = dict[str, float]
"""By name, with the unit in brackets."""


def calls(client: Client, options: argparse.Namespace) -> Figures:
    """A file of 1,000 lines with 53 `LLM(...)` calls."""
    program, start = _program(53), time.perf_counter()
    client.initialize()
    client.open("main.py", program)
    client.diagnostics(_PLANTED[:1])
    figures = {"53 calls, first diagnostics (ms)": _since(start)}
    client.diagnostics(_PLANTED)
    figures["53 calls, all diagnostics (ms)"] = _since(start)
    edit = _literal_editor(client, program, _LITERAL)

    def during_a_check(method: str) -> float:
        line, column = edit()
        time.sleep(_CHECK_STARTED_SECONDS)
        start = time.perf_counter()
        client.ask_at(f"textDocument/{method}", line, column - 3)
        elapsed = _since(start)
        client.diagnostics(_PLANTED)
        return elapsed

    samples = range(options.samples)
    figures["changing a literal, p95 (ms)"] = _p95([_keystroke(client, edit) for _ in samples])
    for method in ("hover", "completion"):
        figures[f"{method} in a check, p95 (ms)"] = _p95([during_a_check(method) for _ in samples])
    for number in range(options.edits):
        if number == int(options.edits * _WARM_UP_SHARE):
            figures["memory after warm-up (MB)"] = client.megabytes("VmRSS")
        edit()
        client.diagnostics(_PLANTED)
    figures["memory at the end (MB)"] = client.megabytes("VmRSS")
    line = program.count("\n", 0, program.index("    answers = []", len(program) // 2))
    typed = _typed(client, line, len("    answers = []"), _TYPED, _PLANTED)
    return figures | {"typing a new line, p95 (ms)": _p95(typed)}


def many_calls(client: Client, _: argparse.Namespace) -> Figures:
    """The same with 200 calls."""
    start = time.perf_counter()
    client.initialize()
    client.open("main.py", _program(200))
    client.diagnostics(_PLANTED)
    return {"200 calls, all diagnostics (ms)": _since(start)}


def script(client: Client, options: argparse.Namespace) -> Figures:
    """A script that makes 40 calls into vLLM after `LLM(...)`."""
    text = _script()
    client.initialize()
    client.open("script.py", text)
    client.diagnostics(_PLANTED)
    figures = {}
    for name, keyword in (("a literal in a script", _LITERAL), ("a number in LLM(...)", "seed=")):
        edit = _literal_editor(client, text, keyword)
        times = [_keystroke(client, edit) for _ in range(options.samples)]
        figures[f"changing {name}, p95 (ms)"] = _p95(times)
    return figures


def module(client: Client, options: argparse.Namespace) -> Figures:
    """Types a mistake at places all over modeling_utils.py, in a checkout of transformers."""
    installed = next(options.python.glob("lib/python*/site-packages/transformers"))
    shutil.copytree(installed, client.root / "transformers", ignore=shutil.ignore_patterns("*.pyc"))
    text = (installed / "modeling_utils.py").read_text()
    client.initialize()
    client.open("transformers/modeling_utils.py", text)
    client.cpu_once_idle()
    tree = ast.parse(text)
    bodies = [tree.body, *(each.body for each in ast.walk(tree) if type(each) is ast.FunctionDef)]
    places = [body[-1] for body in random.Random(0).sample(bodies[1:], _PLACES_IN_MODULE - 1)]
    places.append(tree.body[len(tree.body) // 2])
    times = []
    for place in sorted(places, key=lambda each: -each.lineno):
        line = min(each.lineno for each in (place, *getattr(place, "decorator_list", ()))) - 2
        typed = f'\n{" " * place.col_offset}size = int("x{line}")'
        times += _typed(client, line, len(text.split("\n")[line]), typed, (), f"x{line}")
    return {
        "typing in a 5,000-line module, median (ms)": sorted(times)[len(times) // 2],
        "typing in a 5,000-line module, p95 (ms)": _p95(times),
    }


def many_files(client: Client, _: argparse.Namespace) -> Figures:
    """All the work that follows one keystroke in a file that no other open one imports."""
    client.initialize()
    for number in range(_OPEN_FILES):
        client.open(f"job{number}.py", _program(5, first=number * 5 + 1))
    client.open("notes.py", "LIMIT = 1\n")
    before = client.cpu_once_idle()
    client.change(0, len("LIMIT = 1"), 0, "0")
    return {
        "a keystroke with 30 other files open (ms of CPU)": (client.cpu_once_idle() - before) * 1000
    }


MEASURES: dict[str, Callable[[Client, argparse.Namespace], Figures]] = {
    each.__name__: each for each in (calls, many_calls, script, module, many_files)
}


def main(words: Sequence[str] | None = None) -> None:
    """Prints the figures side by side, with their ratios, in Markdown."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", type=Path, required=True, help="an environment with vLLM")
    parser.add_argument("--ty", type=Path, required=True, help="the ty program")
    parser.add_argument("--only", default=",".join(MEASURES))
    parser.add_argument("--samples", type=int, default=100, help="timings of each kind")
    parser.add_argument("--edits", type=int, default=10_000, help="edits for the memory figures")
    options = parser.parse_args(words)
    print("| measure | willraise | ty | ratio |\n|---|---|---|---|")
    for name in options.only.split(","):
        results = []
        for command in (WILLRAISE, (str(options.ty), "server")):
            with started(command, options.python.absolute(), command is WILLRAISE) as client:
                results.append(MEASURES[name](client, options))
        for what, ours in results[0].items():
            theirs = results[1][what]
            ratio = f"{ours / theirs:.1f}" if theirs else ""
            print(f"| {what} | {ours:.0f} | {theirs:.0f} | {ratio} |", flush=True)


def _literal_editor(client: Client, text: str, keyword: str) -> Callable[[], tuple[int, int]]:
    """A function that writes a new number after the keyword, in any one of its places."""
    lines, chance = enumerate(text.split("\n")), random.Random(0)
    places = [(n, line.index(keyword) + len(keyword)) for n, line in lines if keyword in line]

    def edit() -> tuple[int, int]:
        place = chance.choice(places)
        client.change(*place, 6, str(100_000 + client.version))
        return place

    return edit


def _typed(
    client: Client, line: int, column: int, text: str, planted: Sequence[str], *last: str
) -> list[float]:
    """Types a new line after a place, a character at a time. `last` is awaited at the end."""
    times = []
    for index, character in enumerate(text):
        place = (line + 1, index - 1) if index else (line, column)
        awaited = (*planted, *last) if index == len(text) - 1 else planted
        times.append(_keystroke(client, partial(client.change, *place, 0, character), awaited))
    return times


def _keystroke(
    client: Client, edit: Callable[[], object], planted: Sequence[str] = _PLANTED
) -> float:
    time.sleep(_TYPING_SECONDS)
    start = time.perf_counter()
    edit()
    client.diagnostics(planted)
    return _since(start)


def _program(count: int, first: int = 1) -> str:
    functions = (_FUNCTION.format(number=number) for number in range(first, first + count))
    return _HEAD + "".join(functions) + _TAIL


def _script() -> str:
    steps = (_SCRIPT_STEP.format(number=number) for number in range(1, _SCRIPT_STEPS + 1))
    return _HEAD + _SCRIPT_START + "".join(steps) + "\nLAST = SamplingParams(top_p=2.0)\n"


def _since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def _p95(values: Sequence[float]) -> float:
    return sorted(values)[math.ceil(len(values) * 0.95) - 1]


if __name__ == "__main__":
    main()
