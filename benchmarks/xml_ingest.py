"""Records a second from gzipped PubMed XML: the asset `articles` on one core and on two, beside pubmed_parser.

python -m benchmarks.xml_ingest DATA PEER_PYTHON [RECORDS_PER_FILE]

PEER_PYTHON is the interpreter of an environment that has pubmed_parser. It only parses; `articles` also hashes
the files, applies revisions and stores the result.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from isal import igzip

FILES = 4
MEASURE = """
import pathlib, sys, time
root = pathlib.Path(sys.argv[1])
{setup}
began, cpu = time.perf_counter(), time.process_time()
{action}
print(time.perf_counter() - began, time.process_time() - cpu)
"""
PEER = MEASURE.format(
    setup="from pubmed_parser import parse_medline_xml",
    action="[list(parse_medline_xml(str(path))) for path in sorted(root.glob('pubmed/*'))[:1]]",
)
OURS = MEASURE.format(
    setup="from kgqa_dagster.config import load_project\n"
    "from kgqa_dagster.orchestration.pipeline import Pipeline, STEPS\n"
    "pipeline = Pipeline.of(load_project(root))",
    action="pipeline.compute(STEPS['articles'], pipeline.work(STEPS['articles'], ''), {})",
)


def write_files(data, folder, size):
    """Real records over and over, each time under a new PMID."""
    text = b"".join(igzip.decompress(path.read_bytes()) for path in sorted(data.glob("pubmed/baseline_*/*.xml.gz")))
    records = cycle(re.findall(rb"(?s)(<PubmedArticle>.*?<PMID[^>]*>)\d+(.*?</PubmedArticle>)", text))
    folder.mkdir()
    for number in range(FILES):
        with igzip.open(folder / f"{number}.xml.gz", "wb") as file:
            file.write(b"<PubmedArticleSet>\n")
            for pmid, (head, tail) in zip(range(number * size, (number + 1) * size), records, strict=False):
                file.write(b"%b%d%b\n" % (head, pmid, tail))
            file.write(b"</PubmedArticleSet>\n")


def main():
    data, peer, size = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 30_000
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        write_files(data, Path(folder, "pubmed"), size)
        Path(folder, "kgqa.yaml").write_text("literature: {paths: [pubmed]}")
        runs = [("pubmed_parser", peer, PEER, 1, size)]
        runs += [("articles", sys.executable, OURS, count, FILES * size) for count in (1, 2)]
        for name, python, script, count, records in runs * 2:
            shutil.rmtree(Path(folder, "data"), ignore_errors=True)
            os.sched_setaffinity(0, cores[:count])
            wall, cpu = map(float, subprocess.check_output([python, "-c", script, folder]).split())
            by_cpu = f" ({records / cpu:,.0f} by CPU time)" if count == 1 else ""
            print(f"{name}, {count} core(s): {records / wall:,.0f} records a second{by_cpu}", flush=True)


if __name__ == "__main__":
    main()
