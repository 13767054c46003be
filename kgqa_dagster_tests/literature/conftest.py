import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kgqa_dagster import download
from kgqa_dagster.literature import eutils


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 0)
    monkeypatch.setattr(eutils, "BACKOFF_SECONDS", 0)


@pytest.fixture
def site(tmp_path):
    """Serves `site.root` on loopback. It honours Range, and breaks off after `site.cut` bytes if that is set."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            running.requests.append((self.path, self.headers.get("Range")))
            path = running.root / self.path.lstrip("/")
            if not path.is_file():
                return super().do_GET()
            body, start = path.read_bytes(), int(self.headers.get("Range", "bytes=0-")[6:-1])
            self.send_response(206 if start else 200)
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
            self.send_header("Content-Length", len(body) - start)
            self.end_headers()
            self.wfile.write(body[start:][: running.cut])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path / "site")) as running:
        running.root, running.requests, running.cut = tmp_path / "site", [], None
        running.url = f"http://127.0.0.1:{running.server_port}"
        running.root.mkdir()
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()
