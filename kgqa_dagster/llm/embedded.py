"""The embedded model's llama.cpp server: one per model and machine, shared by all runs.

Each process that uses the server holds a lock file. The server stops when none is held.
"""

import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

from filelock import FileLock

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import cache_folder, is_held, lock, write_text
from kgqa_dagster.ids import digest
from kgqa_dagster.llm import weights

_held: dict[Path, FileLock] = {}


def address(local: str) -> str:
    """The base URL of a running server for this model, which is started if need be."""
    model = weights.gguf_file(local)
    folder = cache_folder("servers") / digest(socket.gethostname(), weights.identity(local))
    with lock(folder / "start.lock"):
        if folder not in _held:
            _held[folder] = lock(folder / f"{uuid.uuid4().hex}.user")
            _held[folder].acquire()
        if not is_held(folder / "running.lock"):
            (folder / "address").unlink(missing_ok=True)
            with (folder / "log").open("wb") as log:
                command = [sys.executable, "-m", __name__, str(model), str(folder)]
                # OpenMP threads that spin for long at each barrier all but stop on a busy machine.
                env = {"GOMP_SPINCOUNT": "5000", **os.environ}
                subprocess.Popen(
                    command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
                )
        deadline = time.monotonic() + 30
        while not (folder / "address").exists():
            if is_held(folder / "running.lock"):
                deadline = 0
            elif time.monotonic() > deadline:
                raise KgqaError(f"llama.cpp could not load {model}. Its log is {folder / 'log'}.")
            time.sleep(0.05)
        return (folder / "address").read_text() + "/v1"


def _serve(model: str, folder: Path) -> None:
    with lock(folder / "running.lock"):
        import xllamacpp

        params = xllamacpp.CommonParams()
        params.model.path = model
        params.hostnames, params.port, params.ui = ["127.0.0.1"], 0, False
        params.n_ctx, params.n_parallel = 8192, 1  # one slot, so that a reply does not depend on its neighbours
        params.cache_ram_mib = 2048  # keeps abstracts that were read, for the next prompt that starts with them
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = min(os.cpu_count() or 1, 8)
        server = xllamacpp.Server(params)
        write_text(folder / "address", server.listening_address)
        while True:
            time.sleep(0.5)
            with lock(folder / "start.lock"):
                for user in folder.glob("*.user"):
                    if not is_held(user):
                        user.unlink(missing_ok=True)
                if not any(folder.glob("*.user")):
                    os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1], Path(sys.argv[2]))
