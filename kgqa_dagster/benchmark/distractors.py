"""Weeds out wrong options that repeat the right one, or that the source or the graph says are true."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from kgqa_dagster.literature.sentences import full_text, spans
from kgqa_dagster.stages.words import stems
from kgqa_dagster.step import Row


def really_wrong(pair: Row, options: Iterable[str]) -> list[str]:
    """Less those that repeat another, hold the key fact, or say only what one sentence of the source says."""
    question = stems(pair["question"])
    key_fact = stems(pair["key_fact"]) - question
    source = "\n".join(map(full_text, pair["sources"]))
    everything = stems(source)
    by_words = {
        words: option for option in reversed(list(options)) if (words := stems(option)) and not key_fact <= words
    }
    suspects = [words for words in by_words if words - question <= everything]
    sentences = [stems(source[start:end]) | question for start, end in spans(source)] if suspects else []
    true = {words for words in suspects if any(words <= sentence for sentence in sentences)}
    return [option for words, option in reversed(by_words.items()) if words not in true]


def true_by_graph(graph: pl.LazyFrame, pairs: Sequence[Row]) -> dict[str, set[str]]:
    """By `qa_id`, the `wrong` options that bring in a node which the graph links to either end of the edge."""
    schema = dict.fromkeys(["qa_id", "x_name", "y_name", "question", "key_fact"], pl.String)
    items = pl.DataFrame([{name: pair[name] for name in schema} for pair in pairs], schema=schema)
    items = items.with_columns(option=pl.Series([pair["wrong"] for pair in pairs], dtype=pl.List(pl.String)))
    ends = pl.concat([items["x_name"], items["y_name"]]).unique().implode()
    sides = [graph.select(end=f"{a}_name", node=f"{b}_name") for a, b in ("xy", "yx")]
    links = pl.concat(sides).filter(pl.col("end").is_in(ends)).collect()
    nodes = links.select(pl.col("node").unique()).with_columns(name=_padded(pl.col("node")))
    found = (
        items.explode("option")
        .with_columns(name=_padded(pl.col("option")).str.extract_many(nodes["name"].implode(), overlapping=True))
        .explode("name")
        .filter(
            ~_padded(pl.concat_str("question", "key_fact", separator=" ")).str.contains(pl.col("name"), literal=True)
        )
        .join(nodes, on="name")
    )
    true = defaultdict(set)
    for end in ("x_name", "y_name"):
        linked = found.join(links, left_on=[end, "node"], right_on=["end", "node"], how="semi")
        for qa_id, option in linked.select("qa_id", "option").iter_rows():
            true[qa_id].add(option)
    return true


def _padded(text: pl.Expr) -> pl.Expr:
    """Lower-case words with one space around each, so that names match as whole words."""
    return (" " + text.str.to_lowercase() + " ").str.replace_all(r"\W+", " ")
