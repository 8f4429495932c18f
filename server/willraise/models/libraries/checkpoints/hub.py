"""`huggingface_hub`, as far as it can be answered from the disk."""

from __future__ import annotations

from willraise.models.declaring import optional, undecided
from willraise.models.stdlib.machine import disk, hub_cache
from willraise.models.toolkit import (
    Arguments,
    Const,
    Run,
    Value,
    error,
    host_class,
    is_none,
    model_class,
    model_table,
    string_of,
)
from willraise.sources.disk.hub_models import is_model_id

_MODULES = ("huggingface_hub", "huggingface_hub.file_download")
_NO_ENTRY = model_class("huggingface_hub.errors.EntryNotFoundError", {}, host_class(Exception))
_BAD_NAME = model_class("huggingface_hub.errors.HFValidationError", {}, host_class(ValueError))


def _file(run: Run, arguments: Arguments) -> Value | None:
    """The path of a file of a cached model, a constant None if it has none, else None."""
    repository, name = arguments.get(0, "repo_id"), string_of(arguments.get(1, "filename"))
    options = ("subfolder", "cache_dir", "local_dir", "repo_type")
    if name is None or not all(is_none(optional(arguments, None, key)) for key in options):
        return None
    place = disk.locate(run, repository, by_id=True)
    if place is None or place.kind != "dir":
        return None
    if not hub_cache.is_by_id(place.deps):
        # A library may ask the hub about a local folder, and expects to be turned away.
        if not is_model_id(disk.text_of(repository) or "") and run.catches:
            raise error(run, _BAD_NAME, "Repo id must be in the form 'namespace/repo_name'")
        return Const(None, place.deps) if run.catches else None
    revision = optional(arguments, None, "revision")
    if not is_none(revision) and string_of(revision) != "main":
        return None
    file = disk.at(run, place.path / name, place.deps)
    return None if file is None else Const(str(file.path) if file.kind else None, file.deps)


@model_table.function(*(f"{module}.try_to_load_from_cache" for module in _MODULES))
def _try_to_load_from_cache(run: Run, arguments: Arguments) -> Value:
    return _file(run, arguments) or undecided(run, arguments)


@model_table.function(*(f"{module}.hf_hub_download" for module in _MODULES))
def _download(run: Run, arguments: Arguments) -> Value:
    path = _file(run, arguments)
    if is_none(path) and run.catches and not run.frame.checked:
        raise error(run, _NO_ENTRY, "Entry Not Found")
    return path if path is not None and not is_none(path) else undecided(run, arguments, str)


for _cls in (_NO_ENTRY, _BAD_NAME):
    model_table.attribute(_cls, *(f"huggingface_hub.{m}.{_cls.name}" for m in ("errors", "utils")))
