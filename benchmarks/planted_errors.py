"""Plant errors in correct, model-written pairs on real abstracts, and count what the code gates catch.

Usage: python -m benchmarks.planted_errors [DATA] [--show]
"""

import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from kgqa_dagster.literature.sentences import cited, full_text
from kgqa_dagster.stages.gates import GIVEN_AWAY, fault
from kgqa_dagster.step import Row
from kgqa_dagster.tables import read_table

PAIRS = Path(__file__).parent / "data" / "model_written_pairs.tsv"
WORD = re.compile(r"\b[A-Za-z][A-Za-z0-9]*(?:-\d+)?\b")
NUMBER = re.compile(r"(?<![\w.-])\d+(?:\.\d+)?(?![\w.]\w|\w)")
ROUNDS = 5


def read_pairs(data: Path) -> list[Row]:
    abstracts = read_table(data / "pubmed/abstracts.jsonl.gz", ["pmid", "title", "abstract"]).fill_null("")
    pairs = read_table(PAIRS).join(abstracts, on="pmid", maintain_order="left").to_dicts()
    for pair in pairs:
        pair["evidence"] = cited([pair], map(int, pair["sentences"].split(",")))
        for end in "xy":
            pair[f"{end}_name"], *pair[f"{end}_words"] = pair[end].split("|")
    return pairs


def gene_symbols(data: Path) -> tuple[list[str], set[str]]:
    """NCBI's symbols of protein-coding genes, and those with their aliases. The gates use no such list."""
    genes = pl.read_csv(
        data / "synonyms/Homo_sapiens.gene_info.gz", separator="\t", quote_char=None, infer_schema=False
    )
    genes = genes.filter(type_of_gene="protein-coding")
    aliases = {alias for names in genes["Synonyms"] for alias in names.split("|") if len(alias) > 2}
    plain_words = {alias for alias in aliases if alias.isalpha() and alias.islower()}  # such as "not"
    return genes["Symbol"].to_list(), {*genes["Symbol"], *aliases} - plain_words


def swapped(pair: Row, old: str, new: str) -> Row:
    """The error goes into the key fact too, as it would if a model had made it."""
    place = re.compile(rf"(?<![\w.]){re.escape(old)}(?!\w|\.\d)")
    return pair | {name: place.sub(new, pair[name]) for name in ("answer", "key_fact")}


def planted(pair: Row, symbols: list[str], genes: set[str], draw: random.Random) -> Iterator[tuple[str, Row]]:
    """Swaps come in twos: one from outside the abstract, and one from its sentences that are not the evidence."""
    evidence, text = " ".join(sentence["text"] for sentence in pair["evidence"]), full_text(pair)
    for kind, pattern in (("gene", WORD), ("number", NUMBER)):
        own, cited_, anywhere = (
            {found for found in pattern.findall(part) if kind == "number" or found in genes}
            for part in (pair["answer"], evidence, text)
        )
        elsewhere = sorted(anywhere - cited_ - own)
        for _ in range(ROUNDS if own and elsewhere else 0):
            old = draw.choice(sorted(own))
            other = draw.choice(symbols) if kind == "gene" else changed(old, draw)
            yield f"{kind} from outside the abstract", swapped(pair, old, other)
            yield f"{kind} from elsewhere in the abstract", swapped(pair, old, draw.choice(elsewhere))
    yield "giveaway, reworded", pair | {"question": pair["giveaway"]}
    yield "giveaway, pasted", pair | {"question": f"Given {pair['key_fact']}: {pair['question']}"}


def changed(number: str, draw: random.Random) -> str:
    """The number with another last digit."""
    return number[:-1] + draw.choice([digit for digit in "123456789" if digit != number[-1]])


def dropped_shares(data: Path, show: bool = False) -> dict[str, tuple[int, int]]:
    """By kind of error: how many pairs were dropped, and of how many. Errors go only into pairs that pass."""
    draw, (symbols, genes) = random.Random(0), gene_symbols(data)
    outcomes = defaultdict(list)
    for pair in read_pairs(data):
        cases = [("untouched", pair), *([] if fault(pair) else planted(pair, symbols, genes, draw))]
        for kind, case in cases:
            found = fault(case)
            dropped = bool(found) and (not kind.startswith("giveaway") or found[0] == GIVEN_AWAY)
            outcomes[kind].append(dropped)
            if show and dropped == (kind == "untouched"):
                print(kind, found, case["question"], case["answer"], case["key_fact"], sep=" | ")
    return {kind: (sum(results), len(results)) for kind, results in sorted(outcomes.items())}


if __name__ == "__main__":
    folder = next((word for word in sys.argv[1:] if word != "--show"), "../shared/data")
    for name, (dropped, total) in dropped_shares(Path(folder), "--show" in sys.argv).items():
        print(f"{name:40} dropped {dropped:4} of {total:4}  {dropped / total:6.1%}")
