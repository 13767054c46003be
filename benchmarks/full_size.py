"""A run that ends with the paper's 24,000 accepted pairs, against an instant server, and a rerun with nothing to do."""

import argparse
import os
import tempfile
import time
from pathlib import Path

from benchmarks.fast_server import fast_server
from kgqa_dagster_tests.projects import Folder

RELATIONS = ["a", "b", "c", "d", "e", "f"]


def timed(name, folder, *words):
    began = time.monotonic()
    _, status, usage = os.wait4(folder.start(*words).pid, 0)
    assert status == 0, name
    print(f"{name:32} {time.monotonic() - began:6.1f} s {usage.ru_maxrss / 1024:6.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=24_000)
    pairs = parser.parse_args().pairs
    with tempfile.TemporaryDirectory() as scratch, fast_server() as (url, log):
        folder = Folder(Path(scratch), url, edges=pairs // len(RELATIONS), relations=RELATIONS, padding=10)
        folder.configure(literature={"max_edges": pairs}, budget_usd=1000)
        timed("run", folder, "run")
        print(f"{len(log()):,} calls, {folder.sql('SELECT count(*) FROM qa_dataset')[0][0]:,} accepted pairs")
        timed("run with nothing to do", folder, "run")
        timed("plan with nothing to do", folder, "plan")
        timed("export", folder, "export")
        folder.edit_prompt("grade_qa", "Be strict.")
        timed("plan after a prompt edit", folder, "plan")
        timed("try the edit", folder, "try", "grade_qa")


if __name__ == "__main__":
    main()
