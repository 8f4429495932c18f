"""What the finding for a failure in Python code must not show."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from willraise.analysis import secrets
from willraise.analysis.secrets import Known, Secrets
from willraise.base.findings import Span
from willraise.base.redaction import is_secret_name
from willraise.engine.checking.checker import Failure
from willraise.engine.values.containers import deep_deps
from willraise.engine.values.kinds import string_of
from willraise.engine.values.origins import NO_DEPS, Deps
from willraise.sources import Files


def secrets_of(failure: Failure, span: Span, files: Files) -> Secrets:
    """`span` is where the finding sits."""
    parsed, verdict = failure.frame.module.parsed, failure.verdict
    assert parsed is not None
    receiver = getattr(failure.callee, "receiver", None)
    given = NO_DEPS.union(*(each.value_deps for each in failure.operands))
    given |= deep_deps(receiver) if receiver else NO_DEPS
    of_secret_options = NO_DEPS.union(*_secret_operands(failure))
    statement = parsed.lines.node_span(failure.node)
    known = []
    for origin, value in secrets.values_behind(
        verdict, given, failure.blame.culprits, statement, files
    ):
        is_name = isinstance(origin.node, ast.keyword) or value.text == verdict.root.subject
        if origin in of_secret_options and not is_name:
            value = value._replace(is_secret=True)
        known.append(value)
    # What a secret is compared with is one too.
    hidden = {each.text for each in known if each.is_secret}
    for comparison in verdict.comparisons:
        if string_of(comparison.subject) in hidden:
            others = deep_deps(comparison.other)
            found = secrets.values_behind(verdict, others, (), statement, files)
            known += (Known(each.text, False, True) for origin, each in found if origin in others)
    flagged = parsed.lines.whole_lines(span)
    return Secrets.among(known, flagged, secrets.library_text(verdict))


def _secret_operands(failure: Failure) -> Iterator[Deps]:
    """The deps of the strings that are passed, or read, under a secret's name."""
    for operand in failure.operands:
        node = operand.node.value if isinstance(operand.node, ast.keyword) else operand.node
        is_spread = isinstance(operand.node, ast.keyword) and operand.node.arg is None
        written = (
            "" if node is None or is_spread or isinstance(node, ast.Constant) else ast.unparse(node)
        )
        is_single = operand.value is None or string_of(operand.value) is not None
        if is_secret_name(str(operand.key)) or (is_single and secrets.names_a_secret(written)):
            yield operand.value_deps
