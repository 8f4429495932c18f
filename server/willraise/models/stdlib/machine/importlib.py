"""`importlib`, for names that are known."""

from __future__ import annotations

from willraise.models.declaring import member_of, opaque, undecided
from willraise.models.toolkit import (
    TRUE,
    Arguments,
    Assumption,
    Const,
    Instance,
    Maybe,
    Module,
    Program,
    Run,
    Seq,
    Unknown,
    Value,
    fact,
    host_class,
    model_class,
    model_table,
    module_files,
    string_of,
)

_SPEC = model_class("importlib.machinery.ModuleSpec")
_ENTRY_POINTS = model_class(
    "importlib.metadata.EntryPoints",
    dict.fromkeys(("select", "names", "groups", "__getitem__"), Maybe(Unknown())),
    host_class(tuple),
    complete=True,
)
_NOT_FOUND = model_class(
    "importlib.metadata.PackageNotFoundError", {}, host_class(ModuleNotFoundError), complete=True
)


@model_table.function("importlib.import_module")
def _import_module(run: Run, arguments: Arguments) -> Value:
    name = _absolute_name(arguments)
    if name is None:
        result = undecided(run, arguments)
        result.native = False
        return result
    importer = run.frame.module
    module = module_files.load(run, name, importer)
    if type(module) is not Module or not (module.file.stdlib or module.package == importer.package):
        run.doubts += 1
    return module


@model_table.function("importlib.util.module_from_spec")
def _module_from_spec(run: Run, arguments: Arguments) -> Value:
    """The module will hold Python code, which may change whatever it is given."""
    return Unknown(arguments.deps, why="a module loaded from a file")


@model_table.function("importlib.util.find_spec")
def _find_spec(run: Run, arguments: Arguments) -> Value:
    """A package that is missing here may well be installed where the program runs."""
    name = _absolute_name(arguments)
    if name is None or run.program.sources.find(name, run.frame.module.file) is None:
        return undecided(run, arguments)
    spec = Instance(run.state, _SPEC)
    spec.slots["name"] = Const(name)
    return spec


@model_table.function("importlib.metadata.version", "importlib_metadata.version")
def _version(run: Run, arguments: Arguments) -> Value:
    name = string_of(arguments.get(0, "distribution_name"))
    version = run.program.sources.version(name) if name else None
    return undecided(run, arguments, str) if version is None else Const(version)


@model_table.function("importlib.metadata.entry_points", "importlib_metadata.entry_points")
def _entry_points(run: Run, arguments: Arguments) -> Value:
    group = string_of(arguments.keywords.get("group"))
    if group is None or f"[{group}]" in _declared_entry_points(run.program):
        return undecided(run, arguments)
    if run.assume(Assumption(f"no plugin is installed for {group}")) is None:
        return undecided(run, arguments)
    found = Instance(run.state, _ENTRY_POINTS)
    found.payload = Seq(run.state, tuple, ())
    return found


@fact
def _declared_entry_points(program: Program) -> str:
    """The text of every installed distribution's list of entry points."""
    sources = program.sources
    return "".join(
        sources.files.read_text(folder / name / "entry_points.txt") or ""
        for folder in sources.environment.search_paths
        for name in sources.files.list(folder) or ()
        if name.endswith((".dist-info", ".egg-info"))
    )


def _absolute_name(arguments: Arguments) -> str | None:
    name, package = string_of(arguments.get(0, "name")), string_of(arguments.get(1, "package"))
    if name is None:
        return None
    rest = name.lstrip(".")
    if level := len(name) - len(rest):
        parts = package.split(".") if package else []
        if level > len(parts):
            return None
        name = ".".join([*parts[: len(parts) - level + 1], *filter(None, [rest])])
    return name if all(part.isidentifier() for part in name.split(".")) else None


member_of(_SPEC, "__bool__")(lambda *_: TRUE)
model_table.attribute(_NOT_FOUND, "importlib.metadata.PackageNotFoundError")
opaque("importlib", "reload invalidate_caches")
opaque("importlib.util", "spec_from_file_location spec_from_loader LazyLoader")
opaque("importlib.resources", "files as_file path read_text read_binary open_text open_binary")
for _module in ("importlib.metadata", "importlib_metadata"):
    opaque(_module, "distribution distributions metadata requires files")
    opaque(_module, "packages_distributions")
