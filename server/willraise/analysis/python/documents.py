"""Checking Python documents."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from willraise.analysis.environment.evaluator import Evaluator
from willraise.analysis.python.checks import check_module
from willraise.analysis.python.reports import PythonMistake, mistake_of
from willraise.analysis.reuse.memory import FileUnits
from willraise.analysis.reuse.needs import Version
from willraise.analysis.reuse.runner import Manner, UnitRunner, end_of_interest
from willraise.base.documents import Document
from willraise.catalog import Catalog
from willraise.engine.checking import units
from willraise.engine.values import module_files
from willraise.engine.values.hooks import Observer, ReturnObserver
from willraise.engine.values.kinds import Module
from willraise.project.discovery import Project
from willraise.sources.parsing.outline import body_of


class PythonFiles:
    """Finds the mistakes in Python text."""

    def __init__(
        self,
        project: Project,
        evaluator: Evaluator,
        catalog: Catalog,
        observers: Sequence[Observer] = (),
    ) -> None:
        self.project = project
        self.evaluator = evaluator
        self.catalog = catalog
        self.observers = observers
        """Those that infer receivers, in every evaluation."""

    def mistakes(
        self,
        document: Document,
        manner: Manner | None = None,
        graded: bool = True,
        focus: Sequence[int] | None = None,
    ) -> list[PythonMistake]:
        """The calls and other operations in a document that will raise, in reading order.

        Without `graded`, which saves time, an error may come back as a warning. With `focus`,
        some lines, the mistakes in functions that those don't concern may be left out.
        """
        evaluator, manner = self.evaluator, manner or Manner(for_fixes=True)
        options = evaluator.options(
            document.path, (*self.observers, *filter(None, [manner.observer])), document.text
        )
        with self._units_of(document, manner, is_whole=graded and not focus) as (module, runner):
            confirmed = check_module(evaluator.program, module, options, runner, graded, focus)
            mistakes = [
                mistake_of(each, self.catalog, evaluator.sources.files) for each in confirmed
            ]
        distinct = {(m.finding.span, m.finding.message): m for m in mistakes}
        return [distinct[key] for key in sorted(distinct)]

    def observe(
        self,
        document: Document,
        observer: Observer,
        lines: Sequence[int],
        on_return: ReturnObserver | None = None,
        *,
        for_memory: bool = False,
    ) -> None:
        """Shows observers the calls and the results on some lines, among others.

        `for_memory`, their units run to the end and add up what each model needs.
        """
        options = self.evaluator.options(document.path, self.observers, document.text)
        watching = replace(options, observers=(observer, *self.observers), on_return=on_return)
        watching = replace(watching, sums_memory=for_memory)
        with self._units_of(document, Manner(), is_whole=False) as (module, runner):
            assert module.parsed is not None
            inside = {
                body: held
                for body in units.bodies_of(module.parsed.tree.body)
                if (held := [n for n in lines if body.node.lineno <= n <= _last_line(body)])
            }
            outside = [
                n
                for n in lines
                if not any(n > _header_end(body) and n in held for body, held in inside.items())
            ]
            if outside:
                is_whole = inside or for_memory
                last = None if is_whole else end_of_interest(module.parsed.tree.body, max(outside))
                top = runner.run(None, None, replace(watching, last_line=last))
            else:
                top = runner.outcome(None, None, options)
            for body, held in inside.items():
                last = None if for_memory else end_of_interest(body_of(body.node), max(held))
                runner.run(body, top, replace(watching, last_line=last))

    @contextmanager
    def _units_of(
        self, document: Document, manner: Manner, is_whole: bool
    ) -> Iterator[tuple[Module, UnitRunner]]:
        evaluator, program = self.evaluator, self.evaluator.program
        with evaluator.module_of(document) as module:
            bindings = None
            if evaluator.editing and module.users and program.memo.is_on:
                with units.running(program, module, units.Options()) as run:
                    bindings = module_files.bindings_of(run, module)
            if bindings is None:
                yield module, UnitRunner(program, module, None, manner)
                return
            kept = evaluator.memory.of(document.path)
            memory = FileUnits(Version(module, bindings, kept.searches), kept)
            try:
                yield module, UnitRunner(program, module, memory, manner)
                if is_whole and not (manner.haste and manner.haste.skipped):
                    kept.drop_failures(memory.seen)
            finally:
                own = (each.package for each in program.modules.values() if each.users)
                kept.packages.update(own)
                kept.text = kept.text if manner.is_variant else document.text
                evaluator.memory.keep(document.path, kept)


def _last_line(body: units.Body) -> int:
    return body.node.end_lineno or body.node.lineno


def _header_end(body: units.Body) -> int:
    """The last line that may hold a default or an annotation, which the code around it runs."""
    ends = (getattr(node, "end_lineno", 0) for node in ast.walk(body.node.args))
    return max(body.node.lineno, *ends)
