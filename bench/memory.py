#!/usr/bin/env python3
"""Compare willraise's lower bounds on memory with the sizes that the real library gave.

    memory.py CASES.jsonl --python ENV/bin/python [--only REGEX]

The cases are those of constructors.py. A working one has the bytes of its parameters on the meta
device and, for vLLM, those that its KV-cache plan needs for one request. The exit status is 1 if a
bound is above the real size.
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from constructors import GPU
from label import Json

from willraise.analysis.commands.lines import Line
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document, Language
from willraise.base.stack import run_with_deep_stack
from willraise.cli.garbage import rare_collections
from willraise.project.settings import Settings


def ratios(cases: list[Json], root: Path, python: str) -> Iterator[tuple[Json, str, float]]:
    """Each bound as a share of the real size. It is 0 where willraise has none."""
    for case in cases:
        (root / case["id"] / "model").mkdir(parents=True)
        (root / case["id"] / "model" / "config.json").write_text(case["files"]["model/config.json"])
    workspace = Workspace(root, Settings(python=python, gpu=GPU))
    for case in cases:
        document = Document(root / case["id"] / "run.sh", case["files"]["run.sh"], Language.SHELL)
        launches = workspace.checkers_for(document).launches
        (target,) = launches.targets(document)
        line = replace(Line.of(target), sums_memory=True)
        startup = launches.checker.outcome(launches.checker.source_of(target), line).startup
        budget = startup and startup.budget
        bounds = {"weights": budget.weights, "cache": budget.cache()} if budget else {}
        yield from ((case, k, bounds.get(k, 0) / real) for k, real in case["bytes"].items())


def compare(args: argparse.Namespace) -> int:
    cases = map(json.loads, args.cases.read_text().splitlines())
    working = [case for case in cases if not case["raises"] and re.search(args.only, case["id"])]
    found: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch, rare_collections():
        for case, part, ratio in ratios(working, Path(scratch).resolve(), args.python):
            print(f"{case['id']} {part} {ratio:.3f}", flush=True)
            found.setdefault(part, []).append(ratio)
    for part, every in found.items():
        known = sorted(filter(None, every)) or [0]
        spread = f"{known[0]:.2f} to {known[-1]:.3f}, median {statistics.median(known):.3f}"
        print(f"{part}: a bound for {sum(map(bool, every))} of {len(every)}, {spread}")
    return int(any(ratio > 1 for every in found.values() for ratio in every))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--python", required=True, help="interpreter that has the library")
    parser.add_argument("--only", default="", help="a pattern for the cases' ids")
    arguments = parser.parse_args()
    raise SystemExit(run_with_deep_stack(lambda: compare(arguments)))
