"""`logging` and `warnings`, which change nothing that a program computes."""

from __future__ import annotations

import logging
import types

from willraise.models.declaring import member_of, nothing, opaque
from willraise.models.stdlib.contextlib import plain_manager
from willraise.models.toolkit import (
    NONE,
    Arguments,
    Const,
    Run,
    Unknown,
    Value,
    model_class,
    model_table,
)

LOGGER = model_class("logging.Logger")
# A program can install a logger class of its own.
LOGGER.is_stand_in = True

_EMITTERS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "fatal", "log")
_LEVELS = ("NOTSET", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "CRITICAL")


@model_table.function("logging.getLogger")
def _get_logger(run: Run, arguments: Arguments) -> Value:
    logger = Unknown(cls=LOGGER, why="a logger")
    logger.native = logger.inert = True
    return logger


@model_table.function("warnings.warn", "warnings.warn_explicit")
def _warn(run: Run, arguments: Arguments) -> Value:
    # A filter can turn the warning into an exception.
    run.doubts += 1
    return NONE


@model_table.function("warnings.catch_warnings")
def _catch_warnings(run: Run, arguments: Arguments) -> Value:
    return plain_manager(run, Unknown(why="the recorded warnings"))


# Libraries often add the `_once` variants to their loggers.
member_of(LOGGER, *_EMITTERS, *(f"{name}_once" for name in _EMITTERS))(nothing)
model_table.attribute(LOGGER, "logging.Logger")
model_table.function(*(f"logging.{name}" for name in _EMITTERS))(nothing)
model_table.function("warnings.simplefilter", "warnings.filterwarnings")(nothing)
for _level in _LEVELS:
    model_table.attribute(Const(getattr(logging, _level)), f"logging.{_level}")
opaque(
    "logging",
    (
        name
        for name, value in vars(logging).items()
        if not name.startswith("__") and not isinstance(value, types.ModuleType)
    ),
)
opaque("logging", "getHandlerByName getHandlerNames")
opaque("logging.config", "dictConfig fileConfig")
opaque("warnings", "filters formatwarning resetwarnings showwarning")
