"""The findings on a document's requests."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from willraise.analysis import secrets, signs
from willraise.analysis.commands.documents import Launches
from willraise.analysis.commands.lines import Line
from willraise.analysis.environment.programs import without_routes
from willraise.analysis.python import reports
from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.python.pages import snippets_of
from willraise.analysis.requests import curl, fixes
from willraise.analysis.requests.answers import Check, Refusal
from willraise.analysis.requests.bodies import Request
from willraise.analysis.requests.clients import ClientCalls
from willraise.analysis.requests.servers import SETTING, Server, Servers
from willraise.analysis.secrets import Secrets
from willraise.base.documents import Document, Language
from willraise.base.findings import Finding, Kind, Related, Span
from willraise.base.text import Text
from willraise.catalog import Entry
from willraise.engine.syntax import identities
from willraise.engine.values.origins import NO_DEPS, Assumption, written
from willraise.launch.mapped import UNKNOWN

MAX_REQUESTS = 40

_CLIENT_PACKAGES = ("openai", "requests", "httpx", "aiohttp")


@dataclass
class Requests:
    launches: Launches
    python: PythonFiles
    servers: Servers

    def findings(self, document: Document, with_fixes: bool) -> list[Finding]:
        is_searched = "curl" in document.text or signs.may_launch(document, self.python.catalog)
        commands = self.launches.commands(document) if is_searched else ()
        made = [*filter(None, map(curl.request_of, commands)), *self._in_python(document)]
        found: dict[Span, Finding] = {}
        for request in list(dict.fromkeys(made))[:MAX_REQUESTS]:
            servers = self.servers.of(request, document, commands)
            checks = [self._check(request, each) for each in servers] or self._by_signs(request)
            refusals = [check and check.refusal(request) for check in checks]
            first, check = refusals[0] if refusals else None, checks[0] if checks else None
            if (
                check
                and first
                and all(e and e.verdict.message == first.verdict.message for e in refusals)
            ):
                finding, entry = self._worded(request, check, first, document)
                if with_fixes:
                    finding = fixes.added(finding, entry, request, first, check.refusal, document)
                found.setdefault(finding.span, finding)
        return list(found.values())

    def _in_python(self, document: Document) -> Iterator[Request]:
        if not signs.may_use_a_client(document.text):
            return
        if document.language is Language.PYTHON:
            yield from self._observed(document)
        for snippet in snippets_of(document, _CLIENT_PACKAGES):
            for request in self._observed(snippet.document):
                yield replace(
                    request,
                    span=snippet.on_page(request.span),
                    body=request.body.moved(snippet.on_page),
                )

    def _observed(self, document: Document) -> Iterator[Request]:
        parsed = self.python.evaluator.sources.parse_text(document.path, document.text)
        calls = ClientCalls(parsed)
        # A test's requests are often wrong on purpose.
        if calls.lines and not identities.holds_tests(parsed):
            self.python.observe(document, calls, calls.lines)
        return calls.requests()

    def _check(self, request: Request, server: Server) -> Check | None:
        target, endpoints, checker = server.target, server.endpoints, self.launches.checker
        path = request.address[1]
        if endpoints and UNKNOWN in (url := request.url or ""):
            path = max(
                (e for e in endpoints.paths if url.endswith(e.removeprefix("/v1"))),
                key=len,
                default="",
            )
        if target is None or endpoints is None or path not in endpoints.paths:
            return None
        source, result = checker.source_of(target), checker.result(target)
        if result is None or (source.instead and source.version):
            return None
        span = target.head[-1].span
        clause = f"it goes to the `{target.name}` in {span.path.name} line {span.line}"
        clause = clause if span.path.name != SETTING else "it goes to the `server` of the settings"
        clause += f", which runs {source.instead}" if source.instead else ""
        line, settings = Line.of(target), dict(result.serving)
        return Check(source.evaluator, endpoints, path, clause, line, settings, span)

    def _by_signs(self, request: Request) -> list[Check | None]:
        """With no address to go by, a body may have keys that only one server's endpoint takes."""
        evaluator, catalog = self.python.evaluator, self.python.catalog
        for name, endpoints in catalog.routes.endpoints.items():
            for path, keys in endpoints.signs:
                fits = keys <= request.body.keys and (request.url or "").endswith((UNKNOWN, path))
                is_open = fits and request.address[0] is None and not request.is_remote
                if is_open and evaluator.sources.has_source(name):
                    clause = f"it goes to {catalog.title_of(name)}'s {path}, as its keys suggest"
                    check = Check(evaluator, endpoints, path, clause)
                    # A search for the server makes the result rest on every file of the project.
                    if check.refusal(request) is None or self.servers.any_of(name):
                        return [check]
        return []

    def _worded(
        self, request: Request, check: Check, refusal: Refusal, document: Document
    ) -> tuple[Finding, Entry | None]:
        verdict, files = refusal.verdict, check.evaluator.sources.files
        own = {each.span for each in (*request.body.walk(), request.content_type) if each.span}
        groups = ([w for w in written(deps) if w.span in own] for deps in verdict.suspects)
        culprits = sorted(next(filter(None, groups), []), key=lambda each: each.value is None)
        span = next((c.span for c in culprits if c.span.path == document.path), request.span)
        kind = verdict.root.kind or Kind.INVALID_VALUE
        span = request.span if kind is Kind.MISSING_ARGUMENT else span
        library = check.endpoints.library
        entry = reports.entry_for(self.python.catalog, verdict, kind, verdict.root.subject, library)
        shown = replace(
            without_routes(verdict), exception=f"HTTP {refusal.status}", mentioned=NO_DEPS
        )
        assumed = {*verdict.assumptions, Assumption(check.clause)}
        finding = reports.finding_of(shown, span, kind, (), assumed, entry)
        if check.launch and check.launch.path.name != SETTING:
            finding = replace(finding, written=(Related(check.launch, "the server starts here"),))
        given = frozenset(w for deps in verdict.suspects for w in written(deps))
        behind = secrets.values_behind(verdict, given, culprits[:1], request.span, files)
        flagged = Text(document.path, document.text).whole_lines(span)
        hidden = Secrets.among((v for _, v in behind), flagged, secrets.library_text(verdict))
        return hidden.hidden_from(finding), entry
