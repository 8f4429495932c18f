#!/usr/bin/env python3
"""Label cases by running them with the real library, on a pretended GPU.

    label.py CASES.jsonl --python ENV/bin/python --out LABELLED.jsonl

tools/real_library says how far a run goes. A case's machine is the `gpu` of its willraise.toml, or
its own `gpu` where a file states it. `raises` keeps the lines that the case gives, by default all.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

Json = dict[str, Any]
RUNNER = Path(__file__).parents[1] / "tools" / "real_library" / "run_programs.py"


def labelled(cases: list[Json], python: str) -> list[Json]:
    """The cases, which are all for one library, with how each one ended."""
    library = cases[0]["library"].partition("==")[0]
    with tempfile.TemporaryDirectory() as scratch:
        programs, outcomes = Path(scratch, "programs"), Path(scratch, "outcomes")
        programs.write_text(json.dumps([case | {"machine": _machine(case)} for case in cases]))
        subprocess.run([python, RUNNER, library, programs, outcomes], check=True)
        return list(map(_with_outcome, cases, json.loads(outcomes.read_text())))


def _machine(case: Json) -> Json:
    stated = case.get("gpu") or tomllib.loads(case["files"].get("willraise.toml", "")).get("gpu")
    if not stated:
        return {}
    from willraise.analysis.verification import pretended
    from willraise.catalog import Catalog

    return pretended(Catalog.load(()).cards.machine(stated))


def _with_outcome(case: Json, outcome: Json) -> Json:
    lines = {"line": 1, "end_line": case["files"][case["entry"]].count("\n") + 1}
    file, function = (outcome["frames"] or [["", ""]])[-1]
    site = f"{file.rpartition('site-packages/')[2]}:{function}"
    ending = {"exception": outcome["exception"], "site": site if "site-packages" in file else None}
    raises = lines | (case.get("raises") or {}) | ending if outcome["exception"] else None
    verified = " ".join(outcome["message"].split())[:200]
    return case | {"raises": raises, "verified": verified, "bytes": outcome.get("bytes", {})}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--python", required=True, help="interpreter that has the library")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    cases = labelled(list(map(json.loads, args.cases.read_text().splitlines())), args.python)
    args.out.write_text("".join(json.dumps(case) + "\n" for case in cases))
    for case in cases:
        print(case["id"], case["raises"] and case["raises"]["exception"], case["verified"])


if __name__ == "__main__":
    main()
