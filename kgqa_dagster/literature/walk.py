"""Finds every run of tokens that spells a name, whatever it may mean there."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy import ndarray as Array

from kgqa_dagster.literature.lexicon import Lexicon
from kgqa_dagster.literature.tokens import (
    BREAK,
    COMMA,
    DIGIT,
    DOT,
    GREEK,
    JOINED,
    LOWER,
    SPACE,
    UPPER,
    Tokens,
    among,
    powers,
    spread,
)

MAX_TOKENS = 30
MAX_UNKNOWN = 4
MAX_LISTED = 8


@dataclass
class Hits:
    """Runs of tokens, from `first` to `last`, that spell an entry of the lexicon."""

    first: Array
    last: Array
    entry: Array
    made_of: Array
    spaces: Array
    commas: Array

    def __getitem__(self, chosen: Array) -> Self:
        places = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return type(self)(*(getattr(self, field.name).take(places) for field in fields(self)))


def walk(lexicon: Lexicon, tokens: Tokens) -> Hits:
    """From each word, add token after token for as long as some name begins that way."""
    gap = tokens.gap
    ends_phrase = (gap & BREAK != 0) | (gap & (DOT | SPACE) == DOT | SPACE)
    first = last = np.flatnonzero((gap[:-1] != JOINED) & (tokens.size[:-1] > 0))
    key, size = tokens.hash.take(first), tokens.size.take(first)
    found = []
    for step in range(MAX_TOKENS):
        known, places = lexicon.keys.find_rare(key) if step else lexicon.keys.find(key)
        start = lexicon.first_entry.take(places)
        count = lexicon.first_entry.take(places + 1) - start
        named = np.flatnonzero(count)
        which, entry = spread(start[named], count[named])
        whole = known[named][which]
        found.append((first[whole], last[whole], entry))
        next_gap = gap.take(last + 1)
        # `K-ras` spells KRAS, though no name may begin with the token K
        goes_on = (next_gap & SPACE == 0) & (step < MAX_UNKNOWN)
        goes_on[known] = True
        on = np.flatnonzero(goes_on & ~ends_phrase.take(last + 1) & (size < 250))
        if not on.size:
            break
        first, last, size = first.take(on), last.take(on) + 1, size.take(on)
        key = key.take(on) + tokens.hash.take(last) * powers().take(size)
        size += tokens.size.take(last)
    first, last, entry = map(np.concatenate, zip(*found, strict=True))
    written = (tokens.made_of.take(first) != LOWER) | ~lexicon.entries["letters"].take(entry) | (last > first)
    kept = np.flatnonzero(written & (gap[last + 1] != JOINED) & (tokens.size.take(last) > 0))
    first, last, entry = first[kept], last[kept], entry[kept]
    made_of, spaces, commas = tokens.made_of.take(first), np.zeros(len(first), np.int8), np.zeros(len(first), np.int8)
    which, inner = spread(first + 1, last - first)
    np.bitwise_or.at(made_of, which, tokens.made_of.take(inner))
    # A space may stand before a number or a Greek letter in any symbol: IL 6, TNF alpha.
    free = (tokens.made_of.take(inner) & (DIGIT | GREEK) != 0) | among(tokens.hash.take(inner), "alpha beta gamma")
    free &= (tokens.size[inner - 1] > 1) & (tokens.made_of[inner - 1] & UPPER != 0) & (gap[inner] == SPACE)
    np.add.at(spaces, which[(gap[inner] & SPACE != 0) & ~free], 1)
    np.add.at(commas, which[gap[inner] & COMMA != 0], 1)
    return Hits(first, last, entry, made_of, spaces, commas)


def listed_genes(lexicon: Lexicon, tokens: Tokens, hits: Hits) -> tuple[Array, Array, Array]:
    """The later members of `BRCA1/2` and `MMP-2, -3 and -9`: first token, last token and entry."""
    heads = (
        lexicon.entries["gene"].take(hits.entry) & (tokens.made_of.take(hits.last) == DIGIT) & (hits.last > hits.first)
    )
    first, place = np.unique(hits.first[heads], return_index=True)
    last = hits.last[heads][place]
    key, size = np.zeros(len(first), np.uint64), np.zeros(len(first), int)
    for step in range((last - first).max(initial=0)):
        on = np.flatnonzero(first + step < last)
        key[on] += tokens.hash[first[on] + step] * powers()[size[on]]
        size[on] += tokens.size[first[on] + step]
    plural = (tokens.end - tokens.start)[last - 1] > tokens.size[last - 1]  # caspases 3 and 7
    text, found = np.frombuffer(tokens.text, np.uint8), [(first[:0], last[:0], first[:0])]
    for _ in range(MAX_LISTED):
        last = np.minimum(last + 1 + among(tokens.hash.take(last + 1), "and or"), len(tokens) - 2)
        mark, gap = text[tokens.start.take(last) - 1], tokens.gap.take(last)
        short = ((mark == ord("/")) & (gap == 0)) | ((gap | COMMA == SPACE | COMMA) & ((mark == ord("-")) | plural))
        whole = (
            (tokens.gap.take(last + 1) != JOINED)
            & (tokens.gap.take(last + 1) != DOT)
            & (tokens.made_of.take(last) == DIGIT)
        )
        first, last, key, size, plural = (column[short & whole] for column in (first, last, key, size, plural))
        if not first.size:
            break
        which, entry = _sure_entries(lexicon, key + tokens.hash[last] * powers()[size])
        gene = lexicon.entries["gene"][entry]
        found.append((first[which[gene]], last[which[gene]], entry[gene]))
    firsts, lasts, entries = map(np.concatenate, zip(*found, strict=True))
    return firsts, lasts, entries


def listed_conditions(lexicon: Lexicon, tokens: Tokens, hits: Hits) -> tuple[Array, Array, Array]:
    """The earlier members of `breast, lung and colon cancer`, which share the last one's final word."""
    phrase = (hits.spaces > 0) & ~lexicon.entries["symbol"][hits.entry] & ~lexicon.entries["gene"][hits.entry]
    first, place = np.unique(hits.first[phrase], return_index=True)
    last = hits.last[phrase][place]
    linked = among(tokens.hash[first - 1], "and or") & (tokens.gap[first] == SPACE)
    first, last, found = first[linked] - 1, last[linked], [(first[:0], last[:0], first[:0])]
    follows = tokens.gap[first] | COMMA == SPACE | COMMA
    for _ in range(MAX_LISTED):
        first, last = first[follows] - 1, last[follows]
        key = tokens.hash[first] + tokens.hash[last] * powers()[tokens.size[first]]
        which, entry = _sure_entries(lexicon, key)
        named = ~lexicon.entries["symbol"][entry] & ~lexicon.entries["gene"][entry] & (tokens.gap[first[which]] != 0)
        found.append((first[which[named]], last[which[named]], entry[named]))
        if not (follows := tokens.gap[first] == SPACE | COMMA).any():
            break
    firsts, lasts, entries = map(np.concatenate, zip(*found, strict=True))
    return firsts, lasts, entries


def _sure_entries(lexicon: Lexicon, keys: Array) -> tuple[Array, Array]:
    """Which keys name a node of the graph beyond dispute, and by which entry."""
    known, places = lexicon.keys.find(keys)
    which, entry = spread(lexicon.first_entry[places], lexicon.first_entry[places + 1] - lexicon.first_entry[places])
    sure = ~lexicon.entries["shared"][entry] & (lexicon.entries["node"][entry] >= 0)
    return known[which[sure]], entry[sure]
