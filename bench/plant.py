#!/usr/bin/env python3
"""Plant plain mistakes in public projects, and count those that `willraise check` fails on.

    plant.py PLANTS.jsonl --mirrors DIR --envs DIR [--only REGEX] [--show]

A plant turns `old` into `new` on one `line` of `path`, at a `commit` of a `repo`; the library
or the project's own parser accepts the first and refuses the second. `form` says what kind of
place that is, and `check` names the files to check, if not just `path`. The repository is read
from MIRRORS/OWNER+NAME/repo, and nothing in it is run. The library is read from ENVS/`env`.

A plant is caught when its files get an error or warning that they didn't have before. One that
gets only a new hint is counted apart. Plants that share no file are checked in one run, but
pass-through ones are kept from the rest, which may break the code that they pass through. In a
run, a finding belongs to the plant whose files it lies in, provided that it covers the planted
line or quotes `new`; a plant with any other new finding is checked again alone.

A plant that isn't caught is listed when `willraise coverage`, with the plant in place, has an
item in its file, within 30 lines of it, that is not fully checked.
WILLRAISE in the environment names the command.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]
NEAR = 30  # In lines: how far a plant may move when its commit is missing, or lie from an item.


@dataclass
class Plant:
    repo: str
    commit: str
    path: str
    line: int
    old: str
    new: str
    env: str
    form: str
    check: list[str] = field(default_factory=list)
    outcome: str = "skipped"
    listed: bool = False

    def __str__(self) -> str:
        return f"{self.form} {self.repo} {self.path}:{self.line} {self.new}"

    @property
    def files(self) -> set[str]:
        return {self.path, *self.check}

    def locate(self, root: Path, reach: int) -> bool:
        """Move to the one place within `reach` lines that has `old`, if there is just one."""
        if not all((root / name).is_file() for name in self.files):
            return False
        lines = enumerate((root / self.path).read_bytes().split(b"\n"), 1)
        near = [(n, text) for n, text in lines if abs(n - self.line) <= reach]
        places = [n for n, text in near for _ in range(text.count(self.old.encode()))]
        self.line = places[0] if len(places) == 1 else self.line
        return len(places) == 1

    def fits(self, other: Plant) -> bool:
        alike = (self.form == "pass-through") == (other.form == "pass-through")
        return alike and not self.files & other.files

    def explains(self, finding: Json) -> bool:
        places = (p for p in (finding, *finding["related"]) if p["path"] == self.path)
        covered = any(p["line"] <= self.line <= p["end_line"] for p in places)
        return covered or self.new.strip("\"'=") in finding["message"]

    def lies_in(self, item: Json) -> bool:
        is_near = item["path"] == self.path and abs(item["line"] - self.line) <= NEAR
        return bool(is_near and item["status"] != "checked")


def export(mirror: Path, commit: str, root: Path) -> bool:
    """Write out the commit, or else the mirror's head. Returns whether it was the commit."""
    env = {**os.environ, "GIT_INDEX_FILE": f"{root}.index", "GIT_CONFIG_GLOBAL": os.devnull}

    def git(*words: str) -> bool:
        command = ["git", f"--git-dir={mirror}", f"--work-tree={root}", *words]
        return not subprocess.run(command, env=env, capture_output=True, check=False).returncode

    exact = git("read-tree", commit)
    if not exact and not git("read-tree", "HEAD"):
        raise SystemExit(f"no git repository at {mirror}")
    git("checkout-index", "--all")  # It goes on past the large files that a mirror lacks.
    return exact


def willraise(verb: str, root: Path, env: Path, plants: list[Plant]) -> list[Json]:
    command = shlex.split(os.environ.get("WILLRAISE", "willraise"))
    command += [verb, "--python", str(env), "--output-format", "json"]
    command += sorted({name for plant in plants for name in plant.check or [plant.path]})
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 2) or not done.stdout:
        raise SystemExit(f"willraise exited {done.returncode}: {done.stderr[-300:]}")
    return list(json.loads(done.stdout))


def check(root: Path, env: Path, plants: list[Plant]) -> dict[str, Json]:
    """The findings in the plants' files, keyed by what tells one from another."""
    found = willraise("check", root, env, plants)
    return {f"{f['path']}:{f['line']} {f['severity']} {f['message']}": f for f in found}


@contextmanager
def planted(root: Path, batch: list[Plant]) -> Iterator[None]:
    saved = {plant.path: (root / plant.path).read_bytes() for plant in batch}
    for plant in batch:
        lines, index = saved[plant.path].split(b"\n"), plant.line - 1
        lines[index] = lines[index].replace(plant.old.encode(), plant.new.encode())
        (root / plant.path).write_bytes(b"\n".join(lines))
    yield
    for name, content in saved.items():
        (root / name).write_bytes(content)


def judge(root: Path, env: Path, batch: list[Plant], before: set[str]) -> None:
    with planted(root, batch):
        fresh = [f for key, f in check(root, env, batch).items() if key not in before]
    for plant in batch:
        own = [finding for finding in fresh if finding["path"] in plant.files]
        if len(batch) > 1 and not all(map(plant.explains, own)):
            judge(root, env, [plant], before)
        elif any(finding["severity"] != "hint" for finding in own):
            plant.outcome = "caught"
        else:
            plant.outcome = "hint" if own else "missed"
            with planted(root, [plant]):
                plant.listed = any(map(plant.lies_in, willraise("coverage", root, env, [plant])))


def measure(root: Path, env: Path, plants: list[Plant]) -> None:
    before = set(check(root, env, plants))
    while plants:
        batch: list[Plant] = []
        for plant in plants:
            if all(map(plant.fits, batch)):
                batch.append(plant)
        judge(root, env, batch, before)
        plants = [plant for plant in plants if plant not in batch]


def summary(plants: list[Plant]) -> str:
    outcomes = [plant.outcome for plant in plants]
    caught, hints, skipped = map(outcomes.count, ("caught", "hint", "skipped"))
    total = len(plants) - skipped
    share = f"{caught / max(total, 1):.0%}"
    seen = caught + sum(plant.listed for plant in plants)
    return (
        f"caught {caught}/{total} ({share}), caught or listed {seen}, "
        f"only a hint {hints}, skipped {skipped}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plants", type=Path)
    parser.add_argument("--mirrors", required=True, type=Path, metavar="DIR")
    parser.add_argument("--envs", required=True, type=Path, metavar="DIR")
    parser.add_argument("--only", default="", metavar="REGEX", help="on 'FORM REPO PATH:LINE NEW'")
    parser.add_argument("--show", action="store_true", help="list the plants that aren't caught")
    args = parser.parse_args()

    plants = [Plant(**json.loads(line)) for line in args.plants.read_text().splitlines()]
    plants = [plant for plant in plants if re.search(args.only, str(plant))]
    if not plants:
        raise SystemExit("no plant selected")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("WILLRAISE_CACHE_DIR", f"{scratch}/cache")
        for repo, commit in sorted({(plant.repo, plant.commit) for plant in plants}):
            root = Path(tempfile.mkdtemp(dir=scratch)).resolve()
            exact = export(args.mirrors / repo.replace("/", "+") / "repo", commit, root)
            if not exact:
                print(f"{repo}: the mirror lacks {commit[:12]}, so its head is used")
            group = (p for p in plants if (p.repo, p.commit) == (repo, commit))
            found = [plant for plant in group if plant.locate(root, 0 if exact else NEAR)]
            for env in sorted({plant.env for plant in found}):
                measure(root, args.envs.absolute() / env, [p for p in found if p.env == env])
    for plant in plants:
        if plant.outcome == "skipped" or (args.show and plant.outcome != "caught"):
            print(plant.outcome, "(listed)" if plant.listed else "(unlisted)", plant)
    for form in sorted({plant.form for plant in plants}):
        print(form, "|", summary([plant for plant in plants if plant.form == form]))
    print(summary(plants))


if __name__ == "__main__":
    main()
