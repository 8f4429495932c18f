"""Checking Python documents."""

from __future__ import annotations

from collections.abc import Sequence

from willraise.analysis.evaluator import Evaluator
from willraise.analysis.python_checks import check_module
from willraise.analysis.reports import Mistake, mistake_of
from willraise.catalog import Catalog
from willraise.documents import Document
from willraise.engine.run import Observer


class PythonFiles:
    """Finds the mistakes in Python text."""

    def __init__(
        self, evaluator: Evaluator, catalog: Catalog, observers: Sequence[Observer] = ()
    ) -> None:
        self.evaluator = evaluator
        self.catalog = catalog
        self.observers = observers
        """Those that take part in every evaluation."""

    def mistakes(
        self,
        document: Document,
        observers: Sequence[Observer] = (),
        graded: bool = True,
        focus: int | None = None,
    ) -> list[Mistake]:
        """The calls and other operations in a document that will raise, in reading order.

        Without `graded`, which saves time, an error may come back as a warning. With `focus`,
        a line, the mistakes in functions that don't concern that line may be left out.
        """
        evaluator = self.evaluator
        options = evaluator.options(document.path, (*observers, *self.observers))
        with evaluator.module_of(document) as module:
            reusable = evaluator.editing and module.users and not options.observers
            memory = evaluator.clean_units.of(module) if reusable else None
            confirmed = check_module(evaluator.program, module, options, graded, focus, memory)
            mistakes = [mistake_of(each, self.catalog) for each in confirmed]
        distinct = {(m.finding.span, m.finding.message): m for m in mistakes}
        return [distinct[key] for key in sorted(distinct)]
