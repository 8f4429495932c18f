"""Measures willraise's language server beside ty's, on a generated file that uses vLLM.

    python bench/editor.py --python VLLM_ENVIRONMENT --ty TY_PROGRAM

Both servers get the same messages. Each edit changes one literal, and the clock runs from sending
it until the server's answer has been read. Memory is the resident size, so this needs Linux.
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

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
_LITERAL = "max_tokens="
_CHECK_STARTED_SECONDS = 0.004
_TYPING_SECONDS = 0.12
_WARM_UP_SHARE = 0.2

Message = dict[str, Any]


@dataclass(frozen=True)
class Figures:
    """One server's results. Times are in milliseconds and sizes in megabytes."""

    first_diagnostics: float
    keystroke_p50: float
    keystroke_p95: float
    hover_p95: float
    completion_p95: float
    memory_warm: float
    memory_final: float
    memory_peak: float


def measure(
    python: Path, ty: Path, *, samples: int = 200, edits: int = 10_000, lines: int = 1000
) -> dict[str, Figures]:
    """The figures of "willraise" and of "ty". `python` is an environment that has vLLM."""
    environment = python if python.is_dir() else python.parents[1]
    commands = {"willraise": WILLRAISE, "ty": (str(ty), "server")}
    return {
        name: _measure_one(command, environment.absolute(), samples, edits, lines)
        for name, command in commands.items()
    }


def table(results: dict[str, Figures]) -> str:
    """The figures side by side, with their ratios, in Markdown."""
    ours, theirs = asdict(results["willraise"]), asdict(results["ty"])
    rows = ["| measure | willraise | ty | ratio |", "|---|---|---|---|"]
    for name, value in ours.items():
        unit = "MB" if name.startswith("memory") else "ms"
        cells = f"{value:.1f} {unit} | {theirs[name]:.1f} {unit} | {value / theirs[name]:.2f}"
        rows.append(f"| {name.replace('_', ' ')} | {cells} |")
    return "\n".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", type=Path, required=True, help="an environment with vLLM")
    parser.add_argument("--ty", type=Path, required=True, help="the ty program")
    parser.add_argument("--samples", type=int, default=200, help="timings of each kind")
    parser.add_argument("--edits", type=int, default=10_000, help="edits for the memory figures")
    parser.add_argument("--lines", type=int, default=1000, help="the length of the file")
    print(table(measure(**vars(parser.parse_args()))))


def _measure_one(
    command: Sequence[str], environment: Path, samples: int, edits: int, lines: int
) -> Figures:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        variables = {"VIRTUAL_ENV": str(environment), "WILLRAISE_CACHE_DIR": cache}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, env=os.environ | variables, **pipes) as process:
            try:
                session = _Session(process, Path(folder), _program(lines))
                return _run(session, samples, edits, must_find=command is WILLRAISE)
            finally:
                process.kill()


def _run(session: _Session, samples: int, edits: int, must_find: bool) -> Figures:
    started = time.perf_counter()
    session.open()
    found = session.diagnostics()
    first = (time.perf_counter() - started) * 1000
    # A server that checks nothing would be quick.
    if must_find and not any("temperature" in item["message"] for item in found):
        raise SystemExit("willraise missed the planted mistake: is vLLM in that environment?")

    def keystroke() -> float:
        time.sleep(_TYPING_SECONDS)
        return _timed(lambda: (session.edit(), session.diagnostics()))

    def during_a_check(method: str) -> float:
        session.edit()
        time.sleep(_CHECK_STARTED_SECONDS)
        elapsed = _timed(lambda: session.ask_at_cursor(method))
        session.diagnostics()
        return elapsed

    keystrokes = [keystroke() for _ in range(samples)]
    hovers = [during_a_check("textDocument/hover") for _ in range(samples)]
    completions = [during_a_check("textDocument/completion") for _ in range(samples)]
    warm = session.memory("VmRSS")
    for number in range(edits):
        if number == int(edits * _WARM_UP_SHARE):
            warm = session.memory("VmRSS")
        session.edit()
        session.diagnostics()
    return Figures(
        first,
        _percentile(keystrokes, 50),
        _percentile(keystrokes, 95),
        _percentile(hovers, 95),
        _percentile(completions, 95),
        warm,
        session.memory("VmRSS"),
        session.memory("VmHWM"),
    )


class _Session:
    """A client that is pushed diagnostics, with one file open."""

    def __init__(self, process: subprocess.Popen[bytes], root: Path, text: str) -> None:
        self._process = process
        self._root = root
        self._text = text
        self._uri = (root / "main.py").as_uri()
        self._version = 1
        self._published: Message = {}
        self._identifiers = itertools.count()
        self._random = random.Random(0)
        self._places = [
            (number, line.index(_LITERAL) + len(_LITERAL))
            for number, line in enumerate(text.split("\n"))
            if _LITERAL in line
        ]
        self._cursor = self._places[0]

    def open(self) -> None:
        (self._root / "main.py").write_text(self._text)
        folders = [{"uri": self._root.as_uri(), "name": "bench"}]
        capabilities = {"textDocument": {"publishDiagnostics": {"versionSupport": True}}}
        self._ask("initialize", capabilities=capabilities, workspaceFolders=folders, processId=None)
        self._send({"method": "initialized", "params": {}})
        item = {"uri": self._uri, "languageId": "python", "version": 1, "text": self._text}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": item}})

    def edit(self) -> None:
        """Writes a number that no earlier version had, so that no cache of whole texts helps."""
        self._version += 1
        self._cursor = line, column = self._random.choice(self._places)
        start, end = ({"line": line, "character": column + shift} for shift in (0, 6))
        change = {"range": {"start": start, "end": end}, "text": str(100_000 + self._version)}
        document = {"uri": self._uri, "version": self._version}
        params = {"textDocument": document, "contentChanges": [change]}
        self._send({"method": "textDocument/didChange", "params": params})

    def diagnostics(self) -> list[Message]:
        while self._published.get("version") != self._version:
            self._read()
        return self._published["diagnostics"]

    def ask_at_cursor(self, method: str) -> None:
        position = {"line": self._cursor[0], "character": self._cursor[1] - 3}
        self._ask(method, textDocument={"uri": self._uri}, position=position)

    def memory(self, field: str) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) / 1024

    def _ask(self, method: str, **params: object) -> None:
        identifier = next(self._identifiers)
        self._send({"id": identifier, "method": method, "params": params})
        while "method" in (answer := self._read()) or answer["id"] != identifier:
            pass
        if "error" in answer:
            raise SystemExit(f"{method} failed: {answer['error']}")

    def _send(self, message: Message) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _read(self) -> Message:
        length = 0
        while header := self._process.stdout.readline().strip():
            if header.lower().startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        if not length:
            raise SystemExit(f"{self._process.args[0]} ended early")
        message = json.loads(self._process.stdout.read(length))
        if message.get("method") == "textDocument/publishDiagnostics":
            if message["params"]["uri"] == self._uri:
                self._published = message["params"]
        elif "method" in message and "id" in message:
            self._send({"id": message["id"], "result": None})
        return message


def _program(lines: int) -> str:
    count = max(math.ceil((lines - _HEAD.count("\n")) / _FUNCTION.count("\n")), 1)
    return _HEAD + "".join(_FUNCTION.format(number=number) for number in range(1, count + 1))


def _timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def _percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


if __name__ == "__main__":
    main()
