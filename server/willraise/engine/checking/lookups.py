"""Looks names up for a trace, which lies below the code that evaluates them."""

from __future__ import annotations

from willraise.engine.interpreter import imports, names
from willraise.engine.objects import attributes
from willraise.engine.syntax.summaries import Import
from willraise.engine.values.frames import Frame
from willraise.engine.values.hooks import Lookups
from willraise.engine.values.kinds import Class, Module, Unknown, Value
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Run


class EvaluatingLookups(Lookups):
    """Gives what the interpreter would find."""

    def member(self, run: Run, cls: Class, name: str, after: Class | None) -> Value | None:
        return attributes.member(run, cls, name, after)

    def name(self, run: Run, holder: Frame | Module | Unknown, name: str) -> Value:
        try:
            if isinstance(holder, Frame):
                return names.read(run, holder, name)
            return attributes.find(run, holder, name) or Unknown()
        except Raised:
            return Unknown()

    def imported(self, run: Run, importer: Module, binding: Import) -> Value:
        return imports.bound_by(importer, *binding).force(run)
