"""Has the engine work out how a server answers a request."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, NoReturn

from willraise.analysis.commands.lines import Line
from willraise.analysis.environment import programs
from willraise.analysis.environment.evaluator import Evaluator
from willraise.analysis.requests.bodies import Request, as_value
from willraise.base.findings import Kind, Span
from willraise.catalog.routes import Endpoints
from willraise.engine.checking import disturbances, units, verdicts
from willraise.engine.interpreter import calls, snippets
from willraise.engine.values import containers, host
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import model_class
from willraise.engine.values.frames import Guard
from willraise.engine.values.kinds import NONE, Const, Instance, Value, string_of
from willraise.engine.values.origins import DEFAULTED, Written
from willraise.engine.values.raising import Raised, error
from willraise.engine.values.run import OutOfSteps, Run, Stop
from willraise.models.stdlib.machine.disk import MOUNTS

REQUEST_STEPS = 60_000

_SERVER = model_class("willraise.Server")


class Refusal(NamedTuple):
    status: int
    verdict: verdicts.Verdict


@dataclasses.dataclass(frozen=True)
class Check:
    """One endpoint of one server."""

    evaluator: Evaluator
    endpoints: Endpoints
    path: str
    clause: str
    """The assumption that a request goes there."""
    line: Line | None = None
    settings: Mapping[str, object] = dataclasses.field(default_factory=dict)
    launch: Span | None = None

    def refusal(self, request: Request) -> Refusal | None:
        options = self.evaluator.options(self.evaluator.sources.root)
        options = dataclasses.replace(options, folders=self.line.folders if self.line else ())
        module = snippets.snippet_module("<request>")
        with units.running(self.evaluator.program, module, options) as run:
            top, run.limit = run.frame, REQUEST_STEPS
            try:
                with suppress(OutOfSteps, Stop, RecursionError):
                    self._send(run, request)
            except Raised as raised:
                run.frame, run.guard, run.handling = top, None, None
                run.limit = run.steps + REQUEST_STEPS
                run.explain(f"a request ended in {raised.exception}, {raised.frame.module.name}")
                if raised.kind is Kind.MISSING_ARGUMENT and request.body.span:
                    raised.deps |= {Written(request.body.span)}
                verdict = verdicts.judge(run, raised, top, None) if _is_refusal(raised) else None
                if verdict and not disturbances.may_undo(run, verdict, None, None):
                    return Refusal(raised.detail if type(raised.detail) is int else 400, verdict)
        return None

    def _send(self, run: Run, request: Request) -> None:
        run.notes.set(MOUNTS, self.line.mounts if self.line else ())
        server, endpoints = Instance(run.state, _SERVER), self.endpoints
        server.slots.update({name: host.from_host(run, v) for name, v in self.settings.items()})
        answer = programs.function_in(run, endpoints.library, endpoints.program, "answer", _HELPERS)
        given = (as_value(run, each) for each in (request.body, request.content_type))
        calls.invoke(run, answer, server, Const(self.path), *given)


def _is_refusal(raised: Raised) -> bool:
    """Any other error may come from a program that doesn't fit the release."""
    links = list(raised.chain())
    names_a_key = any(link.kind and link.subject and link.deps for link in links)
    is_validation = getattr(getattr(raised.exception, "cls", None), "name", "") == "ValidationError"
    return names_a_key or is_validation or any(link.explicit for link in links)


def _refuse(run: Run, arguments: Arguments) -> NoReturn:
    """`refuse(status, message, blamed, accepted)`: the last two may be left out."""
    status, message, blamed, accepted = (*arguments.args, NONE, NONE)[:4]
    raised = error(run, ValueError, string_of(message) or "", blamed.deps)
    raised.explicit, raised.detail = True, status.value if type(status) is Const else None
    raised.candidates = tuple(filter(None, map(string_of, containers.children_of(accepted))))
    assert run.node is not None
    raised.guard = Guard(run.guard, run.frame, run.node, True, blamed.deps | DEFAULTED)
    raise raised


_HELPERS: dict[str, Value] = programs.helpers(_refuse)
