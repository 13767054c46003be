"""The fake model server of the tests, on bare asyncio in a process of its own, so that it is not the bottleneck."""

import asyncio
import multiprocessing
import re
import time
from contextlib import contextmanager
from urllib.request import urlopen

import orjson

from kgqa_dagster_tests.model_server import Call, completion


class Limit:
    """A provider's token bucket, with OpenAI's headers. Tokens are a quarter of the characters plus the token limit."""

    def __init__(self, unit, per_minute, burst_seconds, headers):
        self.unit, self.per_minute, self.sends_headers = unit, per_minute, headers
        self.level = self.capacity = per_minute / 60 * burst_seconds
        self.at = time.monotonic()

    def take(self, call):
        """What the call costs (0 if it is refused), and the headers to send."""
        rate, now = self.per_minute / 60, time.monotonic()
        self.level, self.at = min(self.capacity, self.level + rate * (now - self.at)), now
        cost = 1 if self.unit == "requests" else len(call.text) // 4 + call.body["max_tokens"]
        if self.level < cost:
            return 0, f"retry-after-ms: {(cost - self.level) / rate * 1000:.0f}\r\n"
        self.level -= cost
        headers = {"limit": self.per_minute, "remaining": int(self.level)} if self.sends_headers else {}
        return cost, "".join(f"x-ratelimit-{what}-{self.unit}: {value}\r\n" for what, value in headers.items())


class Connection(asyncio.Protocol):
    def __init__(self, latency, limit, log):
        self.latency, self.limit, self.log, self.buffer = latency, limit, log, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.buffer += data
        head, complete, body = self.buffer.partition(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        if not complete or (length and len(body) < int(length[1])):
            return
        self.buffer = b""
        if head.startswith(b"GET /log"):
            self.send(200, self.log)
            self.log.clear()
        elif not body or not orjson.loads(body).get("messages"):
            self.send(200, {})
        else:
            call = Call(orjson.loads(body))
            cost, headers = self.limit.take(call) if self.limit else (1, "")
            self.log.append((time.monotonic(), cost))
            if not cost:
                return self.send(429, {"error": {"code": "rate_limit_exceeded"}}, headers)
            reply = call.completion() if call.schema else completion("predictive")
            asyncio.get_running_loop().call_later(self.latency, self.send, 200, reply, headers)

    def send(self, status, body, headers=""):
        body = orjson.dumps(body)
        head = f"HTTP/1.1 {status} -\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n{headers}\r\n"
        self.transport.write(head.encode() + body)


def _serve(latency, limit, pipe):
    async def main():
        log, loop = [], asyncio.get_running_loop()
        server = await loop.create_server(lambda: Connection(latency, limit, log), "127.0.0.1", 0, backlog=4096)
        pipe.send(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(main())


@contextmanager
def fast_server(latency=0.0, limit=None):
    """Yields the base URL, and a function that returns (time, cost) of each request since it was last called."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(latency, limit, theirs), daemon=True)
    process.start()
    try:
        address = f"http://127.0.0.1:{ours.recv()}"
        yield f"{address}/v1", lambda: orjson.loads(urlopen(f"{address}/log").read())
    finally:
        process.terminate()
