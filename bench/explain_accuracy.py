"""Measures how often `explain` names the right raise site first, given only a real message.

    python bench/explain_accuracy.py CASES.jsonl --python ENV

A case has `raises.site`, as `package/file.py:line`, and `verified`, the message that running it
gave. It counts if that line is a `raise` or `assert` of the library. The others, such as an
unknown keyword or flag, are raised by Python or argparse.
"""

import argparse
import json
import time
from pathlib import Path

from willraise.analysis.explain.explanations import explain
from willraise.analysis.explain.sites import Role, sites_in
from willraise.catalog import Catalog
from willraise.sources import Sources


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--python", required=True)
    arguments = parser.parse_args()
    sources, catalog = Sources(Path.cwd(), arguments.python), Catalog.load()
    cases = [json.loads(line) for line in arguments.cases.read_text().splitlines()]
    failing = [case for case in cases if case["raises"] and case["raises"]["site"]]
    counted = first = listed = with_entry = doubted = misled = 0
    started = time.process_time()
    for case in failing:
        explanation = explain(sources, catalog, case["verified"])
        with_entry += bool(explanation and explanation.entry)
        file, _, line = case["raises"]["site"].rpartition(":")
        path = sources.environment.site_packages[0] / file
        right = [
            (path, site.node.lineno)
            for site in sites_in(sources, path)
            if site.role is Role.RAISED and site.node.lineno <= int(line) <= site.node.end_lineno
        ][:1]
        if not right:
            continue
        named = [(site.path, site.node.lineno) for site in explanation.sites] if explanation else []
        counted += 1
        first += named[:1] == right
        listed += right[0] in named
        if named[:1] == right:
            doubted += bool(explanation.doubts)
        else:
            misled += bool(named and not explanation.doubts)
            print("missed", case["id"], "|", case["verified"][:90], "|", *named[:1])
    seconds = (time.process_time() - started) / len(failing)
    print(f"right site first {first}/{counted}, among those listed {listed}/{counted}")
    print(f"right but called doubtful {doubted}, wrong and not called doubtful {misled}")
    print(f"an entry for {with_entry}/{len(failing)} failing cases; {seconds:.2f} s of CPU each")


if __name__ == "__main__":
    main()
