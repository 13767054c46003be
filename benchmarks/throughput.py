"""Model calls a second through `kgqa run` and through its peers, against one server that answers in 100 ms.

Curator and distilabel need environments of their own. They reach for the network, so run this without one:

    unshare -n sh -c 'ip link set lo up; python -m benchmarks.throughput --curator PYTHON --distilabel PYTHON'
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.fast_server import fast_server
from kgqa_dagster.llm.prompts import load_prompt
from kgqa_dagster.stages.classify import CLASSIFY
from kgqa_dagster.stages.columns import passage
from kgqa_dagster.store import Store
from kgqa_dagster_tests.projects import Folder

LATENCY, AT_ONCE = 0.1, 256
OFFLINE = {"TELEMETRY_ENABLED": "false", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1"}


def measure(name, start, log, requests):
    began = time.monotonic()
    assert start().wait() == 0, name
    whole, times = time.monotonic() - began, [at for at, _ in log()]
    assert len(times) >= requests, name
    calling = times[-1] - times[-requests] + LATENCY
    print(
        f"{name:12} {requests / calling:6.0f} a second while calling, {requests / whole:6.0f} with start-up", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=20_000)
    for peer in ("curator", "distilabel"):
        parser.add_argument(f"--{peer}", metavar="PYTHON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, fast_server(LATENCY) as (url, log):
        folder = Folder(Path(scratch), url, edges=options.requests, padding=10)
        folder.configure(literature={"max_edges": 10**6}, models={"main": {"max_concurrency": AT_ONCE}}, budget_usd=99)
        measure("kgqa run", lambda: folder.start("run", "--select", "classified_abstracts"), log, options.requests)

        prompt, rows = (
            load_prompt(folder.project, CLASSIFY),
            Store(folder.project.data).current("abstracts", "drug_protein"),
        )
        prompts = [prompt.render(passage(row)) for row in rows.read().to_dicts()]
        job = Path(scratch, "job.json")
        job.write_text(json.dumps({"prompts": prompts, "schema": CLASSIFY.schema, "at_once": AT_ONCE}))
        pythons = {"openai": sys.executable, "curator": options.curator, "distilabel": options.distilabel}
        for peer, python in pythons.items():
            if python:
                tokenizers = next(Path(python).parents[1].glob("lib/*/*/litellm/litellm_core_utils/tokenizers"), "")
                env = os.environ | OFFLINE | {"HOME": scratch, "TIKTOKEN_CACHE_DIR": str(tokenizers)}
                command = [python, Path(__file__).parent / "peers/call_models.py", peer, url, job]
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                measure(peer, lambda: subprocess.Popen(command, env=env, cwd=scratch, **quiet), log, options.requests)  # noqa: B023


if __name__ == "__main__":
    main()
