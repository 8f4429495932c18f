"""`logging` and `warnings`, which change nothing that a program computes."""

from __future__ import annotations

import logging
import types

from willraise.engine import registry
from willraise.engine.arguments import Arguments
from willraise.engine.builtin_classes import model_class
from willraise.engine.run import Run
from willraise.engine.values import NONE, Const, Unknown, Value
from willraise.models.stdlib.contextlib import plain_manager
from willraise.models.stdlib.declaring import member_of, nothing, opaque

LOGGER = model_class("logging.Logger")
# A program can install a logger class of its own.
LOGGER.notes["unknown bases"] = True

_EMITTERS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "fatal", "log")
_LEVELS = ("NOTSET", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "CRITICAL")


@registry.function("logging.getLogger")
def _get_logger(run: Run, arguments: Arguments) -> Value:
    logger = Unknown(cls=LOGGER, why="a logger")
    logger.native = logger.inert = True
    return logger


@registry.function("warnings.warn", "warnings.warn_explicit")
def _warn(run: Run, arguments: Arguments) -> Value:
    # A filter can turn the warning into an exception.
    run.doubts += 1
    return NONE


@registry.function("warnings.catch_warnings")
def _catch_warnings(run: Run, arguments: Arguments) -> Value:
    return plain_manager(run, Unknown(why="the recorded warnings"))


# Libraries often add the `_once` variants to their loggers.
member_of(LOGGER, *_EMITTERS, *(f"{name}_once" for name in _EMITTERS))(nothing)
registry.attribute(LOGGER, "logging.Logger")
registry.function(*(f"logging.{name}" for name in _EMITTERS))(nothing)
registry.function("warnings.simplefilter", "warnings.filterwarnings")(nothing)
for _level in _LEVELS:
    registry.attribute(Const(getattr(logging, _level)), f"logging.{_level}")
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
