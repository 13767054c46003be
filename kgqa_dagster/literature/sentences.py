"""Numbered sentences for models to point at, and the character offsets that the numbers stand for."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_ABBREVIATIONS = "vs|e.g|i.e|et al|cf|ca|approx|Fig|Figs|No|no|St|Dr|resp|i.v|i.p|s.c|p.o"
_NO_ABBREVIATION = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS.split("|"))
_OPENING = r"[\"'(\[]?(?:[A-Z0-9Ͱ-Ͽ]|[a-z]+-?[A-Z0-9])"
# It begins with a plain set of characters, which `re` finds several times faster than a choice of patterns.
_BREAK = re.compile(rf"[.?!\n](?:(?<=\n)\s*|(?=\s+{_OPENING}){_NO_ABBREVIATION}\s+)")


def full_text(article: dict[str, Any]) -> str:
    """What evidence offsets count in."""
    return f"{article['title']}\n{article['abstract']}"


def spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each sentence."""
    found, start = [], len(text) - len(text.lstrip())
    for gap in _BREAK.finditer(text, start):
        found.append((start, start + len(text[start : gap.start() + 1].rstrip())))
        start = gap.end()
    return [(start, end) for start, end in [*found, (start, len(text.rstrip()))] if start < end]


def sentences(articles: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """`pmid`, `start`, `end` and `text` of every sentence, in the order in which `numbered` counts them."""
    return [
        {"pmid": article["pmid"], "start": start, "end": end, "text": text[start:end]}
        for article in articles
        for text in [full_text(article)]
        for start, end in spans(text)
    ]


def numbered(articles: Sequence[dict[str, Any]]) -> str:
    """One sentence a line, counted from 1, with a blank line between articles."""
    lines, last = [], articles[0]["pmid"]
    for number, sentence in enumerate(sentences(articles), 1):
        lines.append(("" if sentence["pmid"] == last else "\n") + f"[{number}] {sentence['text']}")
        last = sentence["pmid"]
    return "\n".join(lines)


def cited(articles: Sequence[dict[str, Any]], numbers: Iterable[int]) -> list[dict[str, Any]]:
    """The sentences that the numbers point at, or none if any number points nowhere."""
    every, wanted = sentences(articles), sorted(set(numbers))
    return [every[number - 1] for number in wanted] if all(1 <= number <= len(every) for number in wanted) else []
