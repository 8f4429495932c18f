"""The checkpoints for which `AutoConfig` has no class.

Each exception is made by the `raise` statement of the installed release, since libraries read
its message. A release that has no such statement refuses nothing.
"""

from __future__ import annotations

import ast
import json
import re
import sys
from pathlib import Path

from willraise.base.findings import Span
from willraise.models.toolkit import (
    NO_DEPS,
    NONE,
    Arguments,
    Assumption,
    Const,
    Deps,
    Frame,
    Instance,
    Module,
    Note,
    Raised,
    Run,
    Table,
    Value,
    Written,
    containers,
    identities,
    module_files,
    modules,
    nodes_in,
    picking,
    snippets,
    string_of,
)

REGISTERED: Note[frozenset[str | None]] = Note(frozenset())
"""The model types that the program has registered. None stands for one that isn't known."""
AUTO = "transformers.models.auto"
_LOADER = f"{AUTO}.configuration_auto"
_CONFIGS = "transformers.configuration_utils"
_REMOTE = "transformers.dynamic_module_utils"
_GUESSES_FROM_THE_PATH = "for pattern in"
_TIMM_KEY = "pretrained_cfg"


def mapping_text(run: Run) -> str:
    """The source of the tables that list the installed model types."""
    sources = run.program.sources
    files = (sources.find(name) for name in (f"{AUTO}.auto_mappings", _LOADER))
    return "".join(sources.files.read_text(f.path) or "" for f in files if f and f.path)


def check_loadable(run: Run, settings: Table, folder: Value, options: Arguments) -> None:
    """Raises what `AutoConfig.from_pretrained` does if it finds no class for these settings."""
    if not options.exact or "model_type" in options.keywords:
        return
    entries = settings.entries
    typed = entries["model_type"].value if "model_type" in entries else None
    deps = _unregistered(run, string_of(typed)) if typed else settings.deps
    if deps is None or (typed is None and _TIMM_KEY in entries):
        return
    deps |= folder.deps | (typed.deps if typed else NO_DEPS)
    variables = {"config_dict": settings, "pretrained_model_name_or_path": folder}
    if "auto_map" in entries:
        classes = entries["auto_map"].value
        if type(classes) is not Table:
            return
        if "AutoConfig" in classes.entries:
            _check_trusted(run, folder, options.keywords.get("trust_remote_code", NONE), deps)
            return
    if typed is not None:
        _raise(run, _LOADER, "does not recognize this architecture", variables, deps)
    elif _GUESSES_FROM_THE_PATH not in mapping_text(run):
        variables["CONFIG_NAME"] = Const("config.json")
        _raise(run, _LOADER, "Should have a `model_type` key", variables, deps)


def check_json(run: Run, path: Path, text: Const) -> None:
    """Raises what loading a config.json does if it isn't JSON, as a Git LFS pointer isn't."""
    try:
        json.loads(text.value)
    except json.JSONDecodeError as problem:
        place = Written(
            Span(path, problem.lineno, problem.colno, problem.lineno, problem.colno), data=True
        )
        name = Const(f"{path.parent.name}/{path.name}")
        variables: dict[str, Value] = {"resolved_config_file": name}
        _raise(run, _CONFIGS, "is not a valid JSON file", variables, text.deps | {place})
    except (ValueError, RecursionError):
        return


def _check_trusted(run: Run, folder: Value, trust: Value, deps: Deps) -> None:
    trust = containers.unwrapped(trust)
    # With None, the user is asked.
    if type(trust) is Const and trust.value is False:
        reason = f"The repository {string_of(folder)} contains custom code."
        variables = {"model_name": folder, "error_message": Const(reason)}
        _raise(run, _REMOTE, "`trust_remote_code=True`", variables, deps | trust.deps)


def _unregistered(run: Run, model_type: str | None) -> Deps | None:
    """The assumption that a model type has no class; None if something here may give it one."""
    text = mapping_text(run)
    if not model_type or not text or f'"{model_type}"' in text:
        return None
    if not {model_type, None}.isdisjoint(run.notes.get(REGISTERED)):
        return None
    caller, sources = run.frame.module, run.program.sources
    dependencies = run.program.policy_of(caller).unfollowed
    if _imports_others(run, {caller.package, "transformers", "torch", *dependencies}):
        return None
    word = max(re.findall(r"\w+", model_type), key=len, default=model_type)
    others = [module_files.module_of(run, file) for file in sources.mentions(caller.file, word)]
    if run.checker is not None and model_type in run.checker.text:
        run.checker.text.note_all()
        others.append(run.checker.module)
    if any(_has_string(run, module, model_type, word) for module in others):
        return None
    return run.assume(Assumption(f"no plugin registers {model_type!r}"))


def _has_string(run: Run, module: Module, text: str, word: str) -> bool:
    """Whether a module's code has a very string, as one that declares a model type does."""
    module_files.bindings_of(run, module)
    nodes = nodes_in((part.node for part in picking.parts_naming(module, word)), ())
    return any(type(node) is ast.Constant and node.value == text for node in nodes)


def _imports_others(run: Run, known: set[str]) -> bool:
    """Whether the checked file imports a package that might register a model type as it loads."""
    checker = run.checker
    parts = picking.parts_naming(checker.module, "import") if checker else []
    nodes = nodes_in((part.node for part in parts), ())
    imports = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    names = (identities.imported_as(node, alias) for node in imports for alias in node.names)
    packages = {name.partition(".")[0] for name in names}
    if checker is not None:
        checker.text.note_all()
    return not packages <= known | sys.stdlib_module_names


def _raise(run: Run, source: str, phrase: str, variables: dict[str, Value], deps: Deps) -> None:
    """Raises what the last `raise` statement of a module that holds this phrase does."""
    module = module_files.load(run, source)
    if type(module) is not Module or not modules.namespace_of(run, module):
        return
    parsed = run.program.sources.parse(module.file.path) if module.file.path else None
    nodes = ast.walk(parsed.tree) if parsed else ()
    raises = [n for n in nodes if isinstance(n, ast.Raise) and phrase in ast.unparse(n)]
    statement = max(raises, key=lambda node: node.lineno, default=None)
    if statement is None or statement.exc is None:
        return
    exception = snippets.run_snippet(
        run, module, ast.Module([ast.Expr(statement.exc)], []), variables
    )
    if type(exception) is Instance:
        raised = Raised(run, exception, deps)
        raised.declared = Frame(run.state, module, None, {}), statement
        raise raised
