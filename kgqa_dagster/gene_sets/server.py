"""The local page that summarizes a pasted list. It spends money, so it obeys only its own form."""

import asyncio
import secrets
import socket
from typing import Any

from aiohttp import web

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.gene_sets import MODES
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.gene_sets.enrichment import Analysis
from kgqa_dagster.gene_sets.knowledge import Report
from kgqa_dagster.gene_sets.pages import page, results_of
from kgqa_dagster.gene_sets.sets import pasted
from kgqa_dagster.gene_sets.summaries import Summarizer
from kgqa_dagster.llm.caller import Caller

HEADERS = {"X-Frame-Options": "DENY", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
EXPLAINED = [
    "statistics: narrate the significant terms",
    "none: gene symbols alone",
    "narrative: with RefSeq summaries",
    "ontological: with descriptions made from GO",
]


def serve(project: Project, port: int, report: Report) -> None:
    analysis = Analysis.of(project, report)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise KgqaError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from None
    port = listener.getsockname()[1]
    app = web.Application()
    site = Site(project, analysis, port, report)
    app.add_routes([web.get("/", site.handle), web.post("/", site.handle)])
    report(f"Open http://127.0.0.1:{port}/ (Ctrl-C stops it)")
    web.run_app(app, sock=listener, print=None, access_log=None)


class Site:
    def __init__(self, project: Project, analysis: Analysis, port: int, report: Report) -> None:
        self.project, self.analysis, self.report = project, analysis, report
        self.hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self.form: dict[str, Any] = {
            "token": secrets.token_urlsafe(),
            "models": {name: name for name in project.models},
            "modes": dict(zip(MODES, EXPLAINED, strict=True)),
            "model": project.roles.writer if project.roles else "",
            "mode": need(project.gene_sets, "gene_sets").modes[0],
        }

    async def handle(self, request: web.Request) -> web.Response:
        host = request.headers.get("Host")
        if host not in self.hosts:  # another site's name that resolves to this machine
            raise web.HTTPForbidden(text="Open this page at 127.0.0.1 or localhost.")
        if request.method != "POST":
            return _html(page([], self.form))
        if request.headers.get("Origin") != f"http://{host}":
            raise web.HTTPForbidden(text="Only this page's own form can be sent.")
        sent = await request.post()
        form = self.form | {name: str(sent.get(name, "")) for name in ("genes", "model", "mode")}
        if sent.get("token") != self.form["token"]:
            return _html(page([], form | {"error": "The server was restarted. Send the form again."}), 403)
        try:
            return _html(await asyncio.to_thread(self._answer, form))
        except KgqaError as error:
            return _html(page([], form | {"error": str(error)}), 400)

    def _answer(self, form: dict[str, Any]) -> str:
        sets = [self.analysis.enrich(pasted(form["genes"], "Pasted genes"))]
        if not self.project.models:
            return page(results_of(sets, []), form)
        if form["mode"] not in MODES:
            raise KgqaError(f"Choose a mode: {', '.join(MODES)}.")
        summarizer = Summarizer(Caller(self.project, "genes serve", report=self.report))
        summaries = summarizer.summarize(sets, [form["mode"]], form["model"])
        return page(results_of(sets, [summary.row() for summary in summaries]), form)


def _html(text: str, status: int = 200) -> web.Response:
    return web.Response(text=text, status=status, content_type="text/html", headers=HEADERS)
