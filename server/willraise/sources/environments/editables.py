"""What the `.pth` files of a site-packages folder add to the search path, read as text."""

from __future__ import annotations

import ast
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from willraise.sources.disk.files import Files
from willraise.sources.parsing.cpython import parse_strictly

# The import hooks that setuptools, the `editables` package (hatch, PDM) and scikit-build-core
# leave beside their `.pth` file.
_HOOK_IMPORT = re.compile(r"import[ \t]+(_\w*editable\w*)")


@dataclass
class Additions:
    """Folders to search, and modules whose place is given by name (without `.py`)."""

    folders: list[Path] = field(default_factory=list)
    modules: dict[str, Path] = field(default_factory=dict)


def read_additions(site: Path, files: Files) -> Additions:
    """Follows path lines and the known import hooks. Other `import` lines are skipped."""
    additions = Additions()
    for name in files.list(site) or ():
        if not name.endswith(".pth") or name.startswith("."):
            continue
        for line in (files.read_text(site / name) or "").splitlines():
            if hook := _HOOK_IMPORT.match(line):
                additions.modules |= _hook_table(site / f"{hook[1]}.py", files)
            elif line.strip() and not line.startswith(("#", "import ", "import\t")):
                folder = Path(os.path.abspath(site / line.rstrip()))
                if files.kind(folder) == "dir":
                    additions.folders.append(folder)
    return additions


def _hook_table(hook: Path, files: Files) -> dict[str, Path]:
    tree = parse_strictly(files.read_text(hook) or "")
    pairs: list[tuple[ast.expr | None, ast.expr]] = []
    for statement in tree.body if tree else ():
        match statement:
            case (
                ast.Assign(targets=[ast.Name("MAPPING")], value=ast.Dict() as table)
                | ast.AnnAssign(target=ast.Name("MAPPING"), value=ast.Dict() as table)
                | ast.Expr(ast.Call(func=ast.Name("install"), args=[ast.Dict() as table, *_]))
            ):
                pairs += zip(table.keys, table.values, strict=True)
            case ast.Expr(ast.Call(func=ast.Attribute(attr="map_module"), args=[key, value])):
                pairs.append((key, value))
    modules = {}
    for pair in pairs:
        match pair:
            case ast.Constant(str(name)), ast.Constant(str(place)):
                path = Path(os.path.abspath(hook.parent / place.removesuffix(".py")))
                modules[name] = path.parent if path.name == "__init__" else path
    return modules
