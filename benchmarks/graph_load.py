"""Loading a synthetic graph of PrimeKG's size, beside a bare `polars.read_csv` of the same file.

python -m benchmarks.graph_load [DATA]
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

MEASURE = """
import sys, time, pathlib, polars
{setup}
began, cpu = time.perf_counter(), time.process_time()
rows = {action}
peak = [int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM")][0] / 1e6
wall, cpu = time.perf_counter() - began, time.process_time() - cpu
print(f"{{wall:.1f}} s, {{cpu:.1f}} s of CPU, {{peak:.2f}} GB, {{rows:,}} rows")
"""
BARE = MEASURE.format(
    setup="ids = dict(x_id=polars.String, y_id=polars.String)",
    action="len(polars.read_csv(sys.argv[1] + '/kg.csv', schema_overrides=ids))",
)
OURS = MEASURE.format(
    setup="from kgqa_dagster.config import load_project\n"
    "from kgqa_dagster.orchestration.pipeline import Pipeline, STEPS\n"
    "pipeline = Pipeline.of(load_project(pathlib.Path(sys.argv[1])))",
    action="pipeline.compute(STEPS['primekg'], pipeline.work(STEPS['primekg'], ''), {}).rows",
)


def real_nodes(data):
    """PrimeKG's names. Those that are a gene's symbol get its id, and the others a made-up type and id."""
    from kgqa_dagster.graph.genes import read_genes

    names = pl.DataFrame(
        {"name": gzip.decompress((data / "primekg/entity_names.txt.gz").read_bytes()).decode().splitlines()}
    )
    genes = read_genes(data / "synonyms/Homo_sapiens.gene_info.gz").unique("symbol", keep="first")
    rows = names.join(
        genes.select("entrez", name="symbol"), on="name", how="left", maintain_order="left"
    ).with_row_index()
    gene = pl.col("entrez").is_not_null()
    return rows.select(
        "index",
        id=pl.coalesce("entrez", pl.col("index").cast(pl.String)),
        type=pl.when(gene).then(pl.lit("gene/protein")).otherwise(pl.lit("disease")),
        name="name",
        source=pl.when(gene).then(pl.lit("NCBI")).otherwise(pl.lit("MONDO")),
    )


def write_graph(data, path):
    """Real names and relation sizes, random edges, each in both directions."""
    nodes, random = real_nodes(data), np.random.default_rng(0)
    short = nodes.filter(pl.col("name").str.len_bytes() < 30)  # as the genes, drugs and tissues of most rows are
    counts = pl.read_csv(data / "primekg/full_graph_relation_counts.tsv", separator="\t").rows()
    edges = []
    for relation, rows in counts:
        pool = short if rows > 1_000_000 else nodes
        edges.append((relation, [pool[random.integers(len(pool), size=rows // 2)] for _ in "xy"]))
    with path.open("wb") as file:
        for direction in (1, -1):
            for relation, ends in edges:
                x, y = (
                    end.select(pl.all().name.prefix(f"{side}_"))
                    for side, end in zip("xy", ends[::direction], strict=True)
                )
                rows = x.hstack(y).select(
                    pl.lit(relation).alias("relation"), pl.lit("linked to").alias("display_relation"), pl.all()
                )
                file.write(rows.write_csv(include_header=not file.tell()).encode())


def main():
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    with tempfile.TemporaryDirectory() as folder:
        write_graph(data, Path(folder, "kg.csv"))
        Path(folder, "kgqa.yaml").write_text("graph: {path: kg.csv, relations: [drug_protein]}")
        print(f"kg.csv: {Path(folder, 'kg.csv').stat().st_size / 1e6:,.0f} MB")
        for _ in range(3):
            Path(folder, "kg.csv").touch()  # so that it is hashed again
            for name, script in (("polars.read_csv", BARE), ("primekg (hash, read, merge, store)", OURS)):
                print(f"{name}: ", end="", flush=True)
                subprocess.run([sys.executable, "-c", script, folder], check=True)


if __name__ == "__main__":
    main()
