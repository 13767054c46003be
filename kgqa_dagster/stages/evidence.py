"""Which sentences a writer is shown, and which of those that it cites are kept as evidence."""

from kgqa_dagster.literature.sentences import numbered, sentences
from kgqa_dagster.stages.columns import spellings
from kgqa_dagster.stages.words import has_name, stems
from kgqa_dagster.step import Row

SHORT_TEXT = 6  # sentences
MAX_EXCERPT = 2
MAX_EVIDENCE = 4


def excerpt(row: Row) -> str:
    """Of a long text, the last numbered sentences that name both ends or, failing that, the last that names each."""
    texts = [sentence["text"] for sentence in sentences(row["sources"])]
    if len(texts) <= SHORT_TEXT:
        return numbered(row["sources"])
    words = [*map(stems, texts)]
    x, y = ([i for i, one in enumerate(words) if has_name(one, spellings(row, end))] for end in "xy")
    chosen = [i for i in x if i in y][-MAX_EXCERPT:] or sorted({*x[-1:], *y[-1:]})
    return "\n".join(f"[{i + 1}] {texts[i]}" for i in chosen) or numbered(row["sources"])


def narrowed(cited: list[Row], claim: str) -> list[Row]:
    """Of too many cited sentences, those that hold most of the claim's words. A whole abstract is no evidence."""
    if len(cited) <= MAX_EVIDENCE:
        return cited
    words, wanted = [stems(sentence["text"]) for sentence in cited], stems(claim)
    kept: list[int] = []
    while len(kept) < MAX_EVIDENCE:
        count, _, best = max((len(one & wanted), -len(one), i) for i, one in enumerate(words))
        if not count:
            break
        kept.append(best)
        wanted -= words[best]
    return [cited[i] for i in sorted(kept)]
