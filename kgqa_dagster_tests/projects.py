"""Projects in temporary folders, driven through the real command line."""

import json
import subprocess
import sys

import duckdb
import yaml
from click.testing import CliRunner

from kgqa_dagster.cli import main
from kgqa_dagster.config import STARTER, load_project

HEADER = "relation,display_relation,x_id,x_type,x_name,x_source,y_id,y_type,y_name,y_source\n"
PADDING = (
    "Samples were collected at several centres, stored under the same conditions, "
    "and measured twice by staff who did not know the outcome. "
)


def word(number):
    """A pronounceable made-up word for each number."""
    return "".join("bdfgklmnpr"[int(digit)] + "aeiou"[i % 5] for i, digit in enumerate(f"{number:04}"))


def write_inputs(root, edges, relations=("drug_protein",), padding=0):
    """A graph with `edges` edges in each relation, and one made-up abstract per edge, longer by `padding` sentences."""
    with (root / "kg.csv").open("w") as graph, (root / "abstracts.jsonl").open("w") as literature:
        graph.write(HEADER)
        for r, relation in enumerate(relations):
            for i in range(r * 100_000, r * 100_000 + edges):
                drug, gene = f"{word(i)}nib", f"KGQ{i}X"
                graph.write(f"{relation},target,DB{i},drug,{drug},DrugBank,{i},gene/protein,{gene},NCBI\n")
                text = (
                    f"Blood was drawn from patients who took {drug}. "
                    f"High {gene} predicted {word(i * 7 + 3)} remission on {drug}."
                )
                literature.write(
                    json.dumps(
                        {"pmid": str(1000 + i), "title": f"{gene} and {drug}", "abstract": PADDING * padding + text}
                    )
                    + "\n"
                )


class Folder:
    """A project whose one model, `main`, is at `url`."""

    def __init__(self, root, url, edges=4, relations=("drug_protein",), padding=0):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        write_inputs(root, edges, relations, padding)
        self.settings = {}
        self.configure(
            graph={"path": "kg.csv", "relations": list(relations)},
            literature={"source": "files", "paths": ["abstracts.jsonl"]},
            models={"main": {"model": "gpt-6-luna", "base_url": url}},
            roles={"writer": "main", "critic": "main", "judge": "main"},
            benchmark={"models": ["main"]},
        )

    def configure(self, **sections):
        """Merge settings into kgqa.yaml."""

        def merged(old, new):
            both = isinstance(old, dict) and isinstance(new, dict)
            return old | {key: merged(old.get(key), value) for key, value in new.items()} if both else new

        self.settings = merged(self.settings, sections)
        (self.root / "kgqa.yaml").write_text(yaml.safe_dump(self.settings))

    @property
    def project(self):
        return load_project(self.root)

    def edit_prompt(self, name, addition):
        (self.root / "prompts").mkdir(exist_ok=True)
        (self.root / f"prompts/{name}.md").write_text((STARTER / f"prompts/{name}.md").read_text() + addition)

    def kgqa(self, *words, exit_code=0, **options):
        """Run a command in this process. The result has `stdout`, `stderr` and both as `output`."""
        arguments = [*map(str, words), "--project", str(self.root)]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False, **options)
        assert result.exit_code == exit_code, result.output
        return result

    def start(self, *words, **options):
        """Start a command as a process of its own."""
        command = [sys.executable, "-m", "kgqa_dagster.cli", *words, "--project", str(self.root)]
        return subprocess.Popen(command, **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options)

    def plan(self, *words):
        return json.loads(self.kgqa("plan", "--json", *words).stdout)

    def sql(self, query):
        with duckdb.connect(self.root / "data/kgqa.duckdb", read_only=True) as db:
            return db.sql(query).fetchall()
