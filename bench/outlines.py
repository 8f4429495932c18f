"""Times outlines beside full parses, and checks that they become the same trees.

    python bench/outlines.py FOLDER... [--files 1000]

An outline leaves functions' bodies and parameters for later. The comparison reads them all, and
takes in every node's position. The exit status is 1 if a tree differs.
"""

from __future__ import annotations

import argparse
import ast
import gc
import random
import sys
import time
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.sources.disk.decoding import read_file
from willraise.sources.parsing.cpython import parse_strictly
from willraise.sources.parsing.outline import parse_outline


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--files", type=int, default=1000, help="the sample from each folder")
    arguments = parser.parse_args()
    gc.disable()
    return int(sum(compare(folder, arguments.files) for folder in arguments.folders) > 0)


def compare(folder: Path, sample_size: int) -> int:
    """Prints one folder's figures, and gives the number of trees that differ."""
    paths = sorted(
        path
        for path in folder.rglob("*.py")
        if "site-packages" not in path.relative_to(folder).parts
    )
    files = different = 0
    full_seconds = outline_seconds = 0.0
    for path in random.Random(1).sample(paths, min(sample_size, len(paths))):
        try:
            text = read_file(path, python=True).text
        except WillraiseError:
            continue
        start = time.process_time()
        tree = parse_strictly(text)
        middle = time.process_time()
        outline = parse_outline(path, text).tree
        end = time.process_time()
        if tree is None:
            continue
        files += 1
        full_seconds += middle - start
        outline_seconds += end - middle
        for _ in ast.walk(outline):
            pass
        if ast.dump(tree, include_attributes=True) != ast.dump(outline, include_attributes=True):
            different += 1
            print(f"differs: {path}")
        gc.collect(0)
    print(
        f"{folder.name}: {files} files, full {full_seconds:.1f} s, "
        f"outline {outline_seconds:.1f} s, {different} different"
    )
    return different


if __name__ == "__main__":
    sys.exit(main())
