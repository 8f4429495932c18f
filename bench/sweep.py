"""Checks every Python file under some paths, and records each one's findings, crashes and cost.

    python bench/sweep.py --python ENV --out FILE.jsonl PATH... [--exclude REGEX]
    python bench/sweep.py --python ENV --out NEW.jsonl --again OLD.jsonl

Working code should give no finding, so each one printed is a false alarm or a bug in that code.
A run goes on after the files that `--out` already holds. `--again` takes only the files for which
an earlier run had something to report.
"""

from __future__ import annotations

import argparse
import gc
import json
import logging
import re
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from willraise.analysis.files import read_source
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document, Language
from willraise.base.errors import Cancelled, WillraiseError
from willraise.base.findings import Finding
from willraise.base.stack import run_with_deep_stack
from willraise.project.settings import Settings

MOST_MEMORY_BLOCKS = 12_000_000
FILES_BETWEEN_COLLECTIONS = 20

Record = dict[str, Any]


class Failures(logging.Handler):
    """Collects the faults that the engine logs and survives."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.seen: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        """Keeps the message and the end of its traceback."""
        self.seen.append(f"{record.getMessage()}\n{self.format(record)[-1500:]}")


def describe(finding: Finding) -> str:
    """A finding on one line, with the place that raises."""
    span, site = finding.span, finding.site
    text = f"{finding.severity} {finding.exception}: {finding.message}".replace("\n", " ")
    return f"{span.path}:{span.line} {text:.240}" + (f" @{site.path}:{site.line}" if site else "")


def check(workspace: Workspace, path: Path, seconds: float, failures: Failures) -> Record:
    """What checking one file gives."""
    start = time.process_time()
    findings: Sequence[Finding] = ()
    failures.seen = []
    try:
        document = Document(path, read_source(path).text, Language.PYTHON)
        findings = workspace.check(
            document, fixes=False, cancelled=lambda: time.process_time() > start + seconds
        ).findings
    except Cancelled:
        failures.seen.append(f"{path}: out of time")
    except WillraiseError as error:
        print(error, file=sys.stderr)
    except Exception:
        logging.getLogger("willraise").exception("crash in %s", path)
    return {
        "path": str(path),
        "seconds": round(time.process_time() - start, 2),
        "findings": [describe(finding) for finding in findings if finding.severity != "hint"],
        "failures": failures.seen,
    }


def sweep(paths: Sequence[Path], python: str, seconds: float) -> Iterator[Record]:
    """A record for each file. The libraries are read anew when they take too much memory."""
    failures = Failures()
    logging.getLogger("willraise").addHandler(failures)
    gc.disable()
    workspace = None
    for count, path in enumerate(paths):
        if count % FILES_BETWEEN_COLLECTIONS == 0:
            if sys.getallocatedblocks() > MOST_MEMORY_BLOCKS:
                workspace = None
                gc.unfreeze()
            gc.collect()
            gc.freeze()
        workspace = workspace or Workspace(Path.cwd(), Settings(python=python))
        yield check(workspace, path, seconds, failures)


def records_in(file: Path) -> list[Record]:
    """What a run has written so far."""
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def chosen(options: argparse.Namespace) -> list[Path]:
    """The files that are still to be checked."""
    paths = [
        file.absolute()
        for path in options.paths
        for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])
    ]
    if options.again:
        earlier = records_in(options.again)
        paths += [Path(each["path"]) for each in earlier if each["findings"] or each["failures"]]
    done = {each["path"] for each in records_in(options.out)}
    return [
        path
        for path in paths
        if str(path) not in done and not (options.exclude and re.search(options.exclude, str(path)))
    ]


def main() -> int:
    """Exits with 1 if there is a finding or a crash."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--python", required=True, help="the environment to read libraries from")
    parser.add_argument("--out", required=True, type=Path, help="a line of JSON for each file")
    parser.add_argument("--again", type=Path, help="the output of an earlier run")
    parser.add_argument("--exclude", help="a regular expression for paths to leave out")
    parser.add_argument("--seconds", type=float, default=120, help="CPU time allowed for a file")
    options = parser.parse_args()
    with options.out.open("a") as out:
        for record in sweep(chosen(options), options.python, options.seconds):
            print(json.dumps(record), file=out, flush=True)
            for line in (*record["findings"], *record["failures"]):
                print(line, flush=True)
    records = records_in(options.out)
    findings, failures = (sum(len(r[key]) for r in records) for key in ("findings", "failures"))
    seconds = sum(record["seconds"] for record in records)
    print(f"{len(records)} files, {seconds:.0f} s of CPU, {findings} findings, {failures} failures")
    return int(bool(findings or failures))


if __name__ == "__main__":
    sys.exit(run_with_deep_stack(main))
