"""The `openai` client for an endpoint."""

from functools import cache

import httpx2
import openai

from kgqa_dagster.llm import embedded
from kgqa_dagster.llm.endpoint import Endpoint

_certificates = cache(httpx2.create_ssl_context)


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        key, model = endpoint.key or "none", endpoint.model
        url = embedded.address(model.local) if model.local else model.base_url
        remote = model.host not in ("", "localhost", "127.0.0.1", "::1")  # others must not go to the user's proxy
        self._http = openai.DefaultAioHttpClient(verify=_certificates(), follow_redirects=False, trust_env=remote)
        self.client = openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0, http_client=self._http)
        headers = {**self.client.default_headers, **self.client.auth_headers, "Accept-Encoding": "gzip"}
        wanted = {k: v for k, v in headers.items() if isinstance(v, str) and not k.lower().startswith("x-stainless")}
        self._headers = httpx2.Headers(wanted)
        self._url = self.client.base_url.join("chat/completions")
        self._extensions = {"timeout": self._http.timeout.as_dict()}

    async def chat(self, body: bytes) -> httpx2.Response:
        """The address and headers are prepared once: working them out per call would halve the call rate."""
        request = httpx2.Request("POST", self._url, headers=self._headers, content=body, extensions=self._extensions)
        return await self._http.send(request)
