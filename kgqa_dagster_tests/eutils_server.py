"""A fake of PubMed's E-utilities on loopback, with the real one's rate limit and failures.

with EutilsServer([{"pmid": "1", "title": "...", "abstract": "..."}]) as pubmed:
    folder.configure(literature=pubmed.settings)
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

PROLOG = '<?xml version="1.0" ?>\n<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">\n'
FAULTS = {
    "rate limit": (429, '{"error":"API rate limit exceeded","api-key":"127.0.0.1","count":"5","limit":"3"}'),
    "proxy": (400, "<eFetchResult><ERROR>Error occurred in proxy_stream()</ERROR></eFetchResult>"),
    "backend": (200, "<eSearchResult><ERROR>Search Backend failed: Exception</ERROR></eSearchResult>"),
    "backend in JSON": (200, '{"esearchresult":{"ERROR":"Search Backend failed"}}'),
    "prolog only": (200, PROLOG),
    "html": (500, "<html><body>Server Error</body></html>"),
    "cut short": None,
}


def article_xml(pmid, title="", abstract="", year=2020, types=(), mesh=(), version=1):
    body = f"<Abstract><AbstractText>{escape(abstract)}</AbstractText></Abstract>" if abstract else ""
    kinds = "".join(f"<PublicationType>{kind}</PublicationType>" for kind in types)
    headings = "".join(f"<MeshHeading><DescriptorName>{name}</DescriptorName></MeshHeading>" for name in mesh)
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID><Article><Journal><JournalIssue>'
        f"<PubDate><Year>{year}</Year></PubDate></JournalIssue></Journal><ArticleTitle>{escape(title)}</ArticleTitle>"
        f"{body}<PublicationTypeList>{kinds}</PublicationTypeList></Article>"
        f"<MeshHeadingList>{headings}</MeshHeadingList></MedlineCitation></PubmedArticle>"
    )


def set_xml(articles, deleted=()):
    deletions = "".join(f'<PMID Version="1">{pmid}</PMID>' for pmid in deleted)
    body = "".join(article_xml(**article) for article in articles)
    return f"{PROLOG}<PubmedArticleSet>{body}<DeleteCitation>{deletions}</DeleteCitation></PubmedArticleSet>"


def _words(text):
    return " " + " ".join(re.findall(r"[^\W_]+", text.lower())) + " "


class EutilsServer:
    """`articles` are arguments of `article_xml`. `fault` is a function of a request's number and fields that
    returns a key of FAULTS or None. With `drops_terms`, a phrase that no article has is left out of the query."""

    def __init__(self, articles=(), per_second=100, key=None, drops_terms=False):
        self.articles = {article["pmid"]: article for article in articles}
        self.per_second, self.key, self.drops_terms = per_second, key, drops_terms
        self.requests, self.times, self.refused = [], [], 0
        self.fault = lambda number, fields: None
        self._lock = threading.Lock()

    @property
    def settings(self):
        """For the `literature` section."""
        return {"source": "eutils", "paths": [], "base_url": self.url, "requests_per_second": self.per_second}

    def search(self, query):
        """Operators apply from left to right. Articles that match more of the terms come first."""
        texts = {p: _words(f"{a.get('title', '')} {a.get('abstract', '')}") for p, a in self.articles.items()}
        tokens = iter(re.findall(r'"[^"]*"(?:\[[^]]*])?|[()]|[^\s()]+', query))
        matched = []

        def group():
            result, operator = None, "AND"
            for token in tokens:
                if token == ")":
                    break
                if token in ("AND", "OR", "NOT"):
                    operator = token
                    continue
                if token == "(":
                    hits = group()
                elif token == "hasabstract" or token.endswith("[dp]"):
                    hits = {pmid for pmid, article in self.articles.items() if article.get("abstract")}
                else:
                    phrase = _words(token.partition("[")[0])
                    hits = {pmid for pmid, text in texts.items() if phrase in text}
                    matched.extend(hits)
                    hits = None if self.drops_terms and not hits else hits
                if hits is not None:
                    combine = {"AND": set.intersection, "OR": set.union, "NOT": set.difference}[operator]
                    result = hits if result is None else combine(result, hits)
                operator = "AND"
            return result

        return sorted(group() or (), key=lambda pmid: (-matched.count(pmid), pmid))

    def _answer(self, path, fields):
        with self._lock:
            self.times.append(time.monotonic())
            self.requests.append(fields)
            over = len(self.times) > self.per_second and self.times[-1] - self.times[-1 - self.per_second] < 1
            self.refused += over
            fault = "rate limit" if over else self.fault(len(self.requests), fields)
        if fields.get("api_key", self.key) != self.key:
            return 400, json.dumps({"error": "API key invalid", "api-key": fields["api_key"], "type": "invalid"}), None
        if FAULTS.get(fault):
            return *FAULTS[fault], fault
        if path.endswith("/efetch.fcgi"):
            return 200, set_xml(self.articles[pmid] for pmid in fields["id"].split(",") if pmid in self.articles), fault
        if not path.endswith("/esearch.fcgi"):
            return 404, "", None
        hits = self.search(fields["term"])
        result = {"count": str(len(hits)), "idlist": hits[: int(fields.get("retmax", 20))]}
        return 200, json.dumps({"esearchresult": result}), fault

    def __enter__(self):
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                status, text, fault = answer(urlsplit(self.path).path, dict(parse_qsl(form)))
                body = text.encode()
                self.send_response(status)
                self.send_header("Transfer-Encoding", "chunked")
                self.end_headers()
                chunks = (b"%x\r\n%s\r\n" % (len(body), body) if body else b"") + b"0\r\n\r\n"
                self.close_connection = fault == "cut short"
                self.wfile.write(chunks[: len(chunks) // 2] if self.close_connection else chunks)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/entrez/eutils"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
