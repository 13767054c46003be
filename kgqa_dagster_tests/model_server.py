"""A fake OpenAI-compatible server on loopback. Its replies are made by rule and say nothing about any model."""

import asyncio
import hashlib
import json
import re
import threading
from collections import Counter

from aiohttp import web

from kgqa_dagster_tests.fake_replies import reply_to


def completion(content, finish_reason="stop", prompt_tokens=100, **message):
    """A chat completion body. `content` may be an object, which is sent as JSON."""
    content = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": len(content or "") // 4}
    usage["total_tokens"] = sum(usage.values())
    return {
        "id": "fake",
        "object": "chat.completion",
        "created": 0,
        "model": "fake",
        "choices": [choice],
        "usage": usage,
    }


def error(status, message, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


class Call:
    """One request, as the server saw it."""

    def __init__(self, body, headers=None, transport=None):
        self.body, self.headers, self.transport = body, headers, transport
        self.text = body["messages"][-1]["content"]
        described = body.get("response_format", {}).get("json_schema", {})
        self.name = described.get("name")
        self.schema = described.get("schema") or json.loads((re.findall(r"schema:\n(.*)$", self.text) or ["{}"])[0])
        self.hash = int(hashlib.sha256((body["model"] + self.text).encode()).hexdigest()[:12], 16)

    def reply(self):
        return reply_to(self)

    def completion(self, **changes):
        return completion(self.reply() | changes, prompt_tokens=len(self.text) // 4)


class ModelServer:
    """Set `respond` to a function of a `Call` that returns a response, a completion, or None for the usual reply."""

    def __init__(self):
        self.calls = []
        self.latency = 0
        self.respond = lambda call: None
        self.app = web.Application(client_max_size=1 << 28)
        self.app.router.add_post("/v1/chat/completions", self._chat)

    def counts(self):
        """Calls by prompt since this was last asked."""
        calls, self.calls = self.calls, []
        return Counter(call.name for call in calls)

    async def _chat(self, request):
        call = Call(await request.json(), request.headers, request.transport)
        self.calls.append(call)
        response = self.respond(call)
        await asyncio.sleep(self.latency)
        if isinstance(response, web.StreamResponse):
            return response
        return web.json_response(call.completion() if response is None else response)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=0.1)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
