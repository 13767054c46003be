"""Abbreviations that an abstract defines, as in `thiopurine methyltransferase (TPMT)`."""

import numpy as np
from numpy import ndarray as Array

from kgqa_dagster.graph.hash_index import Index
from kgqa_dagster.literature.tokens import BREAK, CLOSE, COMMA, DOT, OPEN, UPPER, Tokens, spread

MAX_TOKENS = 4
_ROW = np.uint64(0xD6E8FEB86659FD93)


def is_defined(tokens: Tokens, first: Array, last: Array, asked: Array) -> Array:
    """Which of the asked runs of tokens stand in brackets after words whose initials spell them, or nearly."""
    bracketed = asked & (tokens.gap[first] & OPEN != 0) & (tokens.gap[last + 1] & (CLOSE | COMMA | BREAK) != 0)
    places = np.flatnonzero(bracketed)
    lower = np.frombuffer(tokens.text, np.uint8)
    start, size = tokens.start[first[places]], tokens.size[first[places]]
    short = lower.take(start[:, None] + np.arange(6), mode="clip") | 32
    short[np.arange(6) >= size[:, None]] = 0
    back = np.arange(1, 9)
    initials = lower[tokens.start.take(first[places, None] - back, mode="clip")] | 32
    initials[back > size[:, None] + 2] = 1
    spelled = (short[:, :, None] == initials[:, None, :]).any(axis=2)
    bracketed[places] = spelled[:, 0] & (spelled.sum(axis=1) >= 2)
    return bracketed


def defined_after(tokens: Tokens, first: Array, last: Array) -> tuple[Array, Array, Array]:
    """Every use of an abbreviation that follows one of the names in brackets: which name, first and last token."""
    named = np.flatnonzero(
        (tokens.gap[last + 1] & (OPEN | DOT | BREAK) == OPEN) & (tokens.made_of[last + 1] & UPPER != 0)
    )
    short = last[named] + 1
    closed = tokens.gap.take(short[:, None] + np.arange(1, MAX_TOKENS + 1), mode="clip") & (CLOSE | COMMA | BREAK) != 0
    length = closed.argmax(axis=1) + 1
    text = tokens.text
    bounds = (tokens.start[first[named]], tokens.end[last[named]], tokens.start[short], tokens.end[short + length - 1])
    spelled = [_abbreviates(text[c:d], text[a:b]) for a, b, c, d in zip(*(at.tolist() for at in bounds), strict=True)]
    real = np.flatnonzero(closed.any(axis=1) & np.array(spelled, bool))
    which, place = occurrences(tokens, tokens.row[short[real]], tokens.hash[short[real]])
    which = real[which]
    same = tokens.made_of[place] & UPPER != 0
    for step in range(1, MAX_TOKENS):
        here, there = (tokens.hash.take(start + step, mode="clip") for start in (place, short[which]))
        same &= (here == there) | (step >= length[which])
    same &= tokens.flags_at(tokens.end[place] - 1) == tokens.flags_at(tokens.end[short[which]] - 1)  # AS, not As
    return named[which[same]], place[same], (place + length[which] - 1)[same]


def _abbreviates(short: bytes, long: bytes) -> bool:
    """The short form's letters are the long form's, in order (Schwartz and Hearst, 2003)."""
    if not 1 < len(short) < min(len(long), 11) or short[:1].lower() != long[:1].lower():
        return False
    rest = iter(long.lower())
    return all(letter in rest for letter in short.lower() if 97 <= letter <= 122)


def occurrences(tokens: Tokens, rows: Array, hashes: Array) -> tuple[Array, Array]:
    """For words that are each wanted in one text: which word, and a token of that text that is it."""
    wanted = hashes + rows.astype(np.uint64) * _ROW
    order = np.argsort(wanted)
    wanted = wanted[order]
    keys = tokens.hash + tokens.row.view(np.uint64) * _ROW
    places, first = Index(wanted).find_rare(keys)
    which, member = spread(first, np.searchsorted(wanted, keys[places], side="right") - first)
    return order[member], places[which]
