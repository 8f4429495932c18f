"""Says which releases of a library have a checkpoint's architecture."""

from __future__ import annotations

import json
from dataclasses import replace

from willraise.base.findings import Finding
from willraise.catalog import Catalog, Entry
from willraise.engine.checking.verdicts import Verdict
from willraise.engine.values.origins import written
from willraise.engine.values.run import MAX_SIZE
from willraise.sources import Files


def with_releases(
    finding: Finding, verdict: Verdict, entry: Entry | None, catalog: Catalog, files: Files
) -> Finding:
    """The finding, which names them if its entry asks for that and the catalog has recorded any."""
    if entry is None or not entry.names_releases:
        return finding
    history = catalog.history(entry.library)
    read = written(verdict.deciding | verdict.mentioned)
    for path in {each.span.path for each in read if each.data}:
        try:
            name = json.loads(files.read_bytes(path, MAX_SIZE) or b"")["architectures"][0]
            releases = history.described(history.architectures[name])
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
        told = f"{catalog.title_of(entry.library)} has {name} in {releases}."
        return replace(finding, message=f"{finding.message.rstrip('.')}. {told}")
    return finding
