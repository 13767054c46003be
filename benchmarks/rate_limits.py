"""How much of a provider's limit four concurrent `kgqa run` processes use, and how many requests it refuses."""

import tempfile
from pathlib import Path

from benchmarks.fast_server import Limit, fast_server
from kgqa_dagster_tests.projects import Folder

RELATIONS = ["a", "b", "c", "d"]
CASES = {
    "requests, from headers": (Limit("requests", 6000, 2, headers=True), {}),
    "requests, configured": (Limit("requests", 6000, 2, headers=False), {"requests_per_minute": 6000}),
    "tokens, from headers": (Limit("tokens", 4_000_000, 2, headers=True), {}),
    "tokens, configured": (Limit("tokens", 4_000_000, 2, headers=False), {"tokens_per_minute": 4_000_000}),
}


def main():
    for name, (limit, settings) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch, fast_server(0.1, limit) as (url, log):
            folder = Folder(Path(scratch), url, edges=1000, relations=RELATIONS)
            folder.configure(literature={"max_edges": 1000}, models={"main": {"max_tokens": 500, **settings}})
            folder.kgqa("run", "--select", "abstracts")
            runs = [folder.start("run", "--select", "classified_abstracts", "--relation", one) for one in RELATIONS]
            assert [run.wait() for run in runs] == [0] * 4
            requests = log()
        allowed = limit.per_minute / 60 * (requests[-1][0] - requests[0][0])
        used, refused = sum(cost for _, cost in requests), sum(not cost for _, cost in requests)
        print(
            f"{name:24} used {used / allowed:.1%} of the rate ({used / (allowed + limit.capacity):.1%} counting the "
            f"2 s burst), refused {refused} of {len(requests)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
