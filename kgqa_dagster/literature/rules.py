"""Decides which runs of tokens mean their node. Each rule judges all those of a block of abstracts at once."""

import numpy as np
from numpy import ndarray as Array

from kgqa_dagster.literature import words
from kgqa_dagster.literature.abbreviations import is_defined, occurrences
from kgqa_dagster.literature.lexicon import Lexicon
from kgqa_dagster.literature.tokens import (
    BREAK,
    COMMA,
    DIGIT,
    DOT,
    LOWER,
    NEWLINE,
    SPACE,
    UPPER,
    Tokens,
    among,
    spread,
)
from kgqa_dagster.literature.walk import Hits

# Support for a match is the number of hints in the abstract, or one of these
BACKED, SURE = 100, 101  # by another name of the node; by itself


def well_spelled(lexicon: Lexicon, tokens: Tokens, hits: Hits) -> Array:
    """Symbols must look like symbols: WAS is not `was`, nor `Was`, nor a word of a title in capitals."""
    entry = {
        name: lexicon.entries[name].take(hits.entry) for name in ("symbol", "letters", "ordinary", "spaces", "commas")
    }
    start, end = tokens.start.take(hits.first), tokens.end.take(hits.last)
    capitals = (tokens.flags_at(start + 1) == UPPER) | (tokens.flags_at(end - 1) == UPPER)
    single = hits.first == hits.last
    heading = np.frombuffer(tokens.text, np.uint8)[end] == ord(":")
    before, after = hits.first - 1, hits.last + 1
    shouted = _shouted(tokens, before, hits.first) | _shouted(tokens, after, after)
    as_word = entry["ordinary"] & (
        ~capitals | shouted | (heading & (tokens.gap.take(hits.first) & (DOT | NEWLINE) != 0))
    )
    in_lower_case = ~capitals & ((hits.made_of & UPPER == 0) | (end - start < 3))
    numbered = (
        (tokens.gap.take(after) == 0)
        & (tokens.made_of.take(after) == DIGIT)
        & (tokens.made_of.take(hits.last) != DIGIT)
    )
    numbered &= np.frombuffer(tokens.text, np.uint8)[end] == ord("-")  # PD-1 is not PD
    misfit = (
        (hits.spaces > entry["spaces"])
        | numbered
        | as_word
        | (entry["letters"] & in_lower_case & (single | (end - start < 5)))
    )
    split_word = (hits.spaces > entry["spaces"]) & (end - start < 12)  # `a trial` is not atrial
    return (hits.commas <= entry["commas"]) & ~np.where(entry["symbol"], misfit, split_word)


def _shouted(tokens: Tokens, neighbour: Array, gap_at: Array) -> Array:
    """Whether a neighbour, one space away, is a word in capitals and no symbol."""
    word = (tokens.size.take(neighbour) > 6) | among(tokens.hash.take(neighbour), words.SHOUTED)
    return word & (tokens.made_of.take(neighbour) == UPPER) & (tokens.gap.take(gap_at) == SPACE)


def outermost(lexicon: Lexicon, tokens: Tokens, hits: Hits) -> Array:
    """A name inside a longer one is no mention: `insulin` in `insulin-like growth factor`."""
    spans, place = np.unique(hits.first << 32 | (2**32 - 1 - hits.last), return_inverse=True)
    last = 2**32 - 1 - (spans & 2**32 - 1)
    reach = np.concatenate([[-1], np.maximum.accumulate(last)[:-1]])[: len(last)][place]
    gene, symbol, node = (lexicon.entries[name].take(hits.entry) for name in ("gene", "symbol", "node"))
    after = hits.last + 1
    part = among(tokens.hash.take(after), words.OTHER_GENE) & (tokens.gap.take(after) | SPACE == SPACE)
    return (node >= 0) & (reach < hits.last) & ~(gene & part & ~symbol)


def supported(lexicon: Lexicon, tokens: Tokens, hits: Hits) -> Array:
    """Of the nodes that some words may mean, those for which the rest of the abstract speaks most."""
    entry = {name: lexicon.entries[name].take(hits.entry) for name in lexicon.entries}
    node, row, letters = entry["node"], tokens.row.take(hits.first), entry["letters"]
    _, leader, form = np.unique(row << 32 | hits.entry, return_index=True, return_inverse=True)

    def anywhere(condition: Array) -> Array:
        """Whether it holds for any use of the same name in the same abstract."""
        return np.bincount(form[condition], minlength=len(leader))[form] > 0

    hint_count = lexicon.first_hint[node + 1] - lexicon.first_hint[node]
    defined = anywhere(is_defined(tokens, hits.first, hits.last, letters & ((hint_count > 0) | entry["ordinary"])))
    small_first = letters & (tokens.flags_at(tokens.start.take(hits.first)) == LOWER) & ~entry["small_first"]  # eGFR
    doubtful = entry["doubtful"] | (small_first & (hits.first == hits.last))
    cued = anywhere(_cued(tokens, hits) & entry["gene"])
    plausible = ~entry["shared"] & ~defined & (~doubtful | cued)

    _, bearer = np.unique(row << 32 | node, return_inverse=True)
    sure_forms = np.bincount(bearer[leader], plausible[leader], len(bearer))[bearer]
    all_forms = np.bincount(bearer[leader], minlength=len(bearer))[bearer]
    backed = (sure_forms > plausible) | ((all_forms > 1) & ~defined)

    asked = leader[(entry["symbol"] & ~plausible & ~backed)[leader]]
    which, hint = spread(lexicon.first_hint[node[asked]], hint_count[asked])
    wanted, place = occurrences(tokens, row[asked][which], lexicon.hints[hint])
    elsewhere = tokens.hash[place] != tokens.hash[hits.first[asked][which][wanted]]
    hints = np.bincount(form[asked[which[np.unique(wanted[elsewhere])]]], minlength=len(leader))[form]

    support = np.where(backed, BACKED, np.where(plausible, np.where(doubtful, 1, SURE), np.minimum(hints, BACKED - 1)))
    support[plausible & ~doubtful] = SURE
    best = np.zeros(len(tokens), support.dtype)
    np.maximum.at(best, hits.first, support)
    return (support > 0) & (support == best.take(hits.first))


def _cued(tokens: Tokens, hits: Hits) -> Array:
    """As in `AR gene` and `expression of AR`."""
    cues, stop = words.GENE_CUES, DOT | COMMA | BREAK
    after = among(tokens.hash.take(hits.last + 1), cues) & (tokens.gap.take(hits.last + 1) & stop == 0)
    before = among(tokens.hash.take(hits.first - 1), "of") & among(tokens.hash.take(hits.first - 2), cues)
    return after | before
