"""The memory that a launch needs, for the hover on its model or its program."""

from __future__ import annotations

import ast
from dataclasses import replace

from willraise.analysis import signs
from willraise.analysis.assists.hovers import Page
from willraise.analysis.checkers import Checkers
from willraise.analysis.commands.lines import Line
from willraise.analysis.commands.targets import Target
from willraise.analysis.environment.workers.results import Budget, Startup, gibibytes, startup_of
from willraise.analysis.named_models import named_models
from willraise.base.documents import Document, Language
from willraise.base.findings import Hover, Span
from willraise.engine.checking.checker import Checker
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import Value
from willraise.engine.values.run import Run


def budget_hover(checkers: Checkers, document: Document, line: int, column: int) -> Hover | None:
    """None unless the model's files and the card are known."""
    is_launch = signs.may_launch(document, checkers.catalog)
    targets = checkers.launches.targets(document) if is_launch else []
    is_python = document.language is Language.PYTHON
    has_card = (
        is_python and checkers.evaluator.options(document.path, (), document.text).machine.card
    )
    named = named_models(checkers, document) if targets or has_card else []
    spans = [(span, each.user) for each in named for span in (each.span, each.user)]
    for target in targets:
        head = target.head[-1].span
        own = [*(word.span for word in target.head), *(a for a, user in spans if user == head)]
        for span in (each for each in own if each.contains(line, column)):
            return _table(_started_by(checkers, target), span)
    for span, user in spans if has_card else ():
        if span.contains(line, column):
            return _table(_started_from(checkers, document, user), span)
    return None


def _started_by(checkers: Checkers, target: Target) -> Startup | None:
    checker = checkers.launches.checker
    source, line = checker.source_of(target), replace(Line.of(target), sums_memory=True)
    return checker.outcome(source, line).startup if source.present and line.machine.card else None


def _started_from(checkers: Checkers, document: Document, callee: Span) -> Startup | None:
    """The first workers that start at a call or after it, as they do after a class of settings."""
    seen: dict[Checker, None] = {}

    def observe(run: Run, node: ast.Call, function: Value, arguments: Arguments) -> None:
        if node.lineno == callee.line and isinstance(run.checker, Checker):
            seen[run.checker] = None

    checkers.python.observe(document, observe, [callee.line], for_memory=True)
    endings = [
        *((node, each) for checker in seen for node, each in checker.finished.items()),
        *((f.node, startup_of(f.verdict.raised)) for checker in seen for f in checker.failures),
    ]
    later = [(n, each) for n, each in endings if getattr(n, "end_lineno", 0) >= callee.line]
    _, first = min(later, key=lambda pair: getattr(pair[0], "lineno", 0), default=(None, None))
    return first if isinstance(first, Startup) else None


def _table(startup: Startup | None, span: Span) -> Hover | None:
    budget: Budget | None = startup.budget if startup else None
    if budget is None:
        return None
    left = budget.allowed - budget.weights - budget.cache()
    rows = [
        (f"On each {budget.card}", "Memory"),
        (f"Allowed ({budget.share:.0%} of {gibibytes(budget.memory)})", gibibytes(budget.allowed)),
        ("Weights, at least", gibibytes(budget.weights)),
    ]
    if budget.cache():
        rows.append((f"KV cache for {budget.length:,} tokens, at least", gibibytes(budget.cache())))
    rows.append(("Left, at most" if budget.fits else "Short by at least", gibibytes(abs(left))))
    page = Page()
    page.table(rows)
    page.text("Activations, CUDA graphs and the driver take more.")
    return page.hover(span)
