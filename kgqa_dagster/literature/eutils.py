"""PubMed's E-utilities: searches and records, within the rate limit, and asked for once."""

import io
import os
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import urlsplit

import orjson
import polars as pl

from kgqa_dagster.config import Project
from kgqa_dagster.config.sources import Literature
from kgqa_dagster.download import TIMEOUT, USER_AGENT
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import cache_folder
from kgqa_dagster.ids import digest
from kgqa_dagster.literature.pubmed_xml import read_xml
from kgqa_dagster.literature.rate_limit import turn
from kgqa_dagster.literature.records import ARTICLE_COLUMNS, Record, frame
from kgqa_dagster.literature.replies import Replies
from kgqa_dagster.literature.tokens import greek_name
from kgqa_dagster.llm.caller import stop

T = TypeVar("T")
FETCH_BATCH = 200
MAX_HITS = 9999
TRIES = 6
BACKOFF_SECONDS = 0.5


class Unanswered(KgqaError):
    """PubMed kept failing on one request. Nothing was stored for it, so the next run asks again."""


def term(text: str) -> str:
    """Free text as a query for those words in a title or abstract, or "" if it has no words.

    Nothing in the text can act as syntax. Several words become a proximity search, because PubMed drops a quoted
    phrase that its phrase index lacks.
    """
    greek = re.sub("[α-ω]", lambda letter: f" {greek_name(letter[0])} ", text.lower())
    words = re.findall(r"[^\W_]+", greek.lower())
    return f'"{" ".join(words)}"[tiab{":~0" if len(words) > 1 else ""}]' if words else ""


class Eutils:
    """Uses the project's `literature` settings, if it has any. A dry one answers from stored replies alone."""

    def __init__(self, project: Project, dry: bool = False) -> None:
        self.settings = project.literature or Literature(source="eutils")
        self.dry = dry
        self.replies = Replies(project.state / "pubmed.sqlite", self.settings.refresh_days)
        self._key = os.environ.get(self.settings.api_key_env or "", "").strip()
        self.per_second = self.settings.requests_per_second or (10 if self._key else 3)
        self._turns = project.state / "pubmed-turns"
        self.due = {"search": 0, "record": 0}  # how many were missing or too old
        self.failed = 0  # requests given up on

    def search(self, query: str, limit: int) -> list[str]:
        """PMIDs, the most relevant first."""
        return self.search_all([query], limit, skip_failures=False).get(query, [])

    def search_all(self, queries: Sequence[str], limit: int, skip_failures: bool = True) -> dict[str, list[str]]:
        """Several searches side by side. One that could not be answered is left out."""
        keys = {f"{limit} {query}": query for query in queries if query}

        def ask(batch: Sequence[str]) -> dict[str, Any]:
            fields = {"term": keys[batch[0]], "retmax": min(limit, MAX_HITS), "sort": "relevance", "retmode": "json"}
            return {batch[0]: self._request("esearch", fields, _hits)}

        return {keys[key]: hits for key, hits in self._replies("search", list(keys), 1, ask, skip_failures).items()}

    def fetch(self, pmids: Iterable[str]) -> pl.DataFrame:
        """The records that exist and have an abstract, in the order given, with the columns of `articles`."""
        records = self.records(pmids, skip_failures=False).values()
        return frame(record for record in records if record.abstract).select(list(ARTICLE_COLUMNS))

    def records(self, pmids: Iterable[str], skip_failures: bool = True) -> dict[str, Record]:
        """A PMID that PubMed does not know is `deleted`. One that could not be fetched is left out."""

        def ask(batch: Sequence[str]) -> dict[str, Any]:
            fields = {"id": ",".join(batch), "retmode": "xml"}
            found = self._request("efetch", fields, lambda body: list(read_xml(io.BytesIO(body))))
            by_pmid = {record.pmid: record for record in found}
            return {pmid: by_pmid.get(pmid, Record(pmid, deleted=True))._asdict() for pmid in batch}

        wanted = [pmid for pmid in dict.fromkeys(pmids) if re.fullmatch("[0-9]{1,10}", pmid)]
        found = self._replies("record", wanted, FETCH_BATCH, ask, skip_failures)
        return {pmid: Record(**found[pmid]) for pmid in wanted if pmid in found}

    def _replies(
        self, kind: str, keys: list[str], size: int, ask: Callable[[Sequence[str]], dict[str, Any]], skip_failures: bool
    ) -> dict[str, Any]:
        since = self.replies.period()[1]
        found = self.replies.get(kind, keys, since)
        missing = [key for key in keys if key not in found]
        self.due[kind] += len(missing)
        if self.dry:
            return found | self.replies.get(kind, missing)
        failures: list[Unanswered] = []

        def answer(batch: list[str]) -> dict[str, Any]:
            if len(failures) >= 3:  # PubMed is down
                raise failures[0]
            meanwhile = self.replies.get(kind, batch, since)  # another run may have asked
            try:
                replies = ask(rest) if (rest := [key for key in batch if key not in meanwhile]) else {}
            except Unanswered as failure:
                failures.append(failure)
                return meanwhile
            self.replies.put(kind, replies)
            return meanwhile | replies

        with ThreadPoolExecutor(self.per_second) as pool:
            for replies in pool.map(answer, [missing[i : i + size] for i in range(0, len(missing), size)]):
                found |= replies
        if len(failures) >= (3 if skip_failures else 1):
            raise failures[0]
        self.failed += len(failures)
        return found | self.replies.get(kind, [key for key in missing if key not in found])  # an old reply beats none

    @cached_property
    def _session(self) -> Any:
        import requests

        session = requests.Session()
        session.headers["User-Agent"] = USER_AGENT
        return session

    def _request(self, utility: str, fields: dict[str, Any], parse: Callable[[bytes], T]) -> T:
        """Always a POST: no query is too long for it, and the key is in no address that an error might quote."""
        url = f"{self.settings.base_url}/{utility}.fcgi"
        form = {"db": "pubmed", "tool": USER_AGENT, "email": self.settings.email, "api_key": self._key or None} | fields
        folders = [cache_folder("turns") / digest(urlsplit(url).netloc), self._turns]
        pause = 0.0
        for attempt in range(TRIES):
            if stop.wait(pause):
                raise KgqaError("Stopped. PubMed's replies so far are kept.")
            pause = BACKOFF_SECONDS * 2**attempt
            try:
                with turn(folders, self.per_second):
                    reply = self._session.post(url, form, timeout=TIMEOUT, stream=True, allow_redirects=False)
                body = reply.content
                if reply.status_code == 200:
                    return parse(body)
            except (OSError, ValueError) as error:
                cause = type(error).__name__ if isinstance(error, OSError) else "an error or a damaged reply"
                continue
            cause = f"HTTP {reply.status_code}"
            if b"API key invalid" in body:  # the body repeats the key, so it is never shown
                raise KgqaError(f"PubMed refused the key in {self.settings.api_key_env}. Correct it, or unset it.")
            if reply.status_code < 500 and reply.status_code not in (400, 408, 429):
                raise KgqaError(f"{url} answered {cause}. Check literature.base_url in kgqa.yaml.")
            if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                pause = max(pause, min(int(asked), 120))
        raise Unanswered(f"{url} failed {TRIES} times, last with {cause}. Run again to continue where this stopped.")


def _hits(body: bytes) -> list[str]:
    """A failed search can come with HTTP 200, and must not be taken for one without hits."""
    reply = orjson.loads(body)
    result = reply.get("esearchresult", {}) if isinstance(reply, dict) else {}
    if "ERROR" in result or "idlist" not in result:
        raise ValueError("the search failed")
    return [str(pmid) for pmid in result["idlist"]]
