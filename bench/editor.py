"""Measures willraise's language server beside ty's, on a generated file that uses vLLM.

    python bench/editor.py --python VLLM_ENVIRONMENT --ty TY_PROGRAM

Both servers get the same messages. The clock runs from sending an edit until the server's answer,
with both planted mistakes in it, has been read. Memory is the resident size, so this needs Linux.
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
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
_PATIENCE_SECONDS = 120

Message = dict[str, Any]


@dataclass(frozen=True)
class Figures:
    """One server's results. Times are in milliseconds and sizes in megabytes."""

    first_diagnostics: float
    all_diagnostics: float
    keystroke_p50: float
    keystroke_p95: float
    """A literal is changed, in any one of the functions."""
    typing_p95: float
    """A new line is typed in the middle of the file, a character at a time."""
    script_p95: float
    """A literal is changed in a script that makes 40 calls into vLLM after `LLM(...)`."""
    llm_call_p95: float
    """A literal is changed in that script's `LLM(...)` call."""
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
    signal.signal(signal.SIGALRM, _give_up)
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
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as kept:
        variables = {"VIRTUAL_ENV": str(environment), "WILLRAISE_CACHE_DIR": kept}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, env=os.environ | variables, **pipes) as process:
            try:
                session = _Session(process, Path(folder), must_find=command is WILLRAISE)
                return _run(session, samples, edits, _program(lines))
            finally:
                process.kill()


def _run(session: _Session, samples: int, edits: int, program: str) -> Figures:
    started = time.perf_counter()
    session.start()
    session.open("main.py", program)
    session.diagnostics(_PLANTED[:1])
    first = (time.perf_counter() - started) * 1000
    session.diagnostics()
    whole = (time.perf_counter() - started) * 1000

    def keystroke(edit: Callable[[], None] = session.edit) -> float:
        time.sleep(_TYPING_SECONDS)
        return _timed(lambda: (edit(), session.diagnostics()))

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
    final = session.memory("VmRSS")
    line = program.count("\n", 0, program.index("    answers = []", len(program) // 2))
    typing = [keystroke(partial(session.type, line, index)) for index in range(len(_TYPED))]
    session.open("script.py", _script())
    session.diagnostics()
    script = [keystroke() for _ in range(samples)]
    llm_call = [keystroke(partial(session.edit, "seed=")) for _ in range(min(samples, 20))]
    return Figures(
        first,
        whole,
        _percentile(keystrokes, 50),
        _percentile(keystrokes, 95),
        _percentile(typing, 95),
        _percentile(script, 95),
        _percentile(llm_call, 95),
        _percentile(hovers, 95),
        _percentile(completions, 95),
        warm,
        final,
        session.memory("VmHWM"),
    )


class _Session:
    """A client that is pushed diagnostics, with one file open."""

    def __init__(self, process: subprocess.Popen[bytes], root: Path, must_find: bool) -> None:
        self._process = process
        self._root = root
        self._must_find = must_find
        self._text = self._uri = ""
        self._version = 1
        self._published: Message = {}
        self._identifiers = itertools.count()
        self._random = random.Random(0)
        self._cursor = (0, 0)

    def start(self) -> None:
        folders = [{"uri": self._root.as_uri(), "name": "bench"}]
        capabilities = {"textDocument": {"publishDiagnostics": {"versionSupport": True}}}
        self._ask("initialize", capabilities=capabilities, workspaceFolders=folders, processId=None)
        self._send({"method": "initialized", "params": {}})

    def open(self, name: str, text: str) -> None:
        """Opens a file, and closes the one before."""
        if self._uri:
            closed = {"textDocument": {"uri": self._uri}}
            self._send({"method": "textDocument/didClose", "params": closed})
        (self._root / name).write_text(text)
        self._uri, self._text = (self._root / name).as_uri(), text
        self._version += 1
        item = {"uri": self._uri, "languageId": "python", "version": self._version, "text": text}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": item}})

    def edit(self, keyword: str = _LITERAL) -> None:
        """Writes a number that no earlier version had, so that no cache of whole texts helps."""
        self._cursor = self._random.choice(_places(self._text, keyword))
        self._change(*self._cursor, 6, str(100_000 + self._version))

    def type(self, line: int, index: int) -> None:
        """Types one character of a statement that follows a line."""
        end = len(self._text.split("\n")[line])
        self._change(*((line + 1, index - 1) if index else (line, end)), 0, _TYPED[index])

    def _change(self, line: int, column: int, length: int, text: str) -> None:
        self._version += 1
        start, end = ({"line": line, "character": column + shift} for shift in (0, length))
        change = {"range": {"start": start, "end": end}, "text": text}
        document = {"uri": self._uri, "version": self._version}
        params = {"textDocument": document, "contentChanges": [change]}
        self._send({"method": "textDocument/didChange", "params": params})

    def diagnostics(self, planted: Sequence[str] = _PLANTED) -> None:
        """Waits for this version's diagnostics. A server that checks nothing would be quick."""
        signal.alarm(_PATIENCE_SECONDS)
        while self._published.get("version") != self._version or not self._shows(planted):
            self._read()
        signal.alarm(0)

    def _shows(self, planted: Sequence[str]) -> bool:
        messages = " ".join(item["message"] for item in self._published["diagnostics"])
        return not self._must_find or all(word in messages for word in planted)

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
    functions = (_FUNCTION.format(number=number) for number in range(1, count + 1))
    return _HEAD + "".join(functions) + _TAIL


def _script() -> str:
    steps = (_SCRIPT_STEP.format(number=number) for number in range(1, _SCRIPT_STEPS + 1))
    return _HEAD + _SCRIPT_START + "".join(steps) + "\nLAST = SamplingParams(top_p=2.0)\n"


@cache
def _places(text: str, keyword: str) -> list[tuple[int, int]]:
    lines = enumerate(text.split("\n"))
    return [(n, line.index(keyword) + len(keyword)) for n, line in lines if keyword in line]


def _give_up(*_: object) -> None:
    raise SystemExit("no diagnostics with the planted mistakes: is vLLM in that environment?")


def _timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def _percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


if __name__ == "__main__":
    main()
