"""Splits texts into tokens and hashes them, many texts at a time, with no Python loop over words.

A token is a run of letters, of digits or of Greek letters. The hash of neighbouring tokens is that of their
letters joined, so `IL-6`, `IL 6` and `il6` are one key. Names and abstracts both go through here.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy import ndarray as Array

from kgqa_dagster.graph.hash_index import Index

BLOCK_CHARACTERS = 1 << 20  # so that a block's arrays stay in the processor's cache
MAX_CHARACTERS = 100_000  # of one text: the rest is not searched
_BASE = 0x9E3779B97F4A7C15
_GREEK = "αβγδεζηθικλμνξοπρστυφχψω"

# What stands between two tokens. A hyphen or slash is none of these.
SPACE, COMMA, DOT, BREAK, OPEN, CLOSE, APOSTROPHE, NEWLINE, JOINED = (1 << bit for bit in range(9))
# What a token is made of
UPPER, LOWER, DIGIT, GREEK = 1, 2, 4, 8
_MARKS = {" \t": SPACE, ",": COMMA, ".?!": DOT, ";:=<>%": BREAK, "([": OPEN, ")]": CLOSE, "'": APOSTROPHE}
_MARKS |= {"\n\r\0": NEWLINE | BREAK | SPACE}


def _flag(byte: int) -> int:
    letter = chr(byte)
    if byte >= 128 or letter.isalnum():
        return GREEK if byte >= 128 else DIGIT if letter.isdigit() else UPPER if letter.isupper() else LOWER
    return sum(flag for marks, flag in _MARKS.items() if letter in marks)


FLAGS = bytes(map(_flag, range(256)))
_KINDS = bytes(3 if byte >= 128 else 2 if chr(byte).isdigit() else chr(byte).isalpha() for byte in range(256))


@dataclass
class Tokens:
    """Of one block of texts. The last token is a stop that belongs to none of them."""

    text: bytes  # the texts joined, one byte for each character
    flags: Array  # of each character
    offsets: Array  # where each text starts
    row: Array
    start: Array
    end: Array
    hash: Array
    size: Array  # the number of characters hashed
    made_of: Array
    gap: Array  # what stands before the token

    def __len__(self) -> int:
        return len(self.row)

    def flags_at(self, places: Array) -> Array:
        return self.flags.take(places)


def blocks(texts: Sequence[str]) -> Iterator[tuple[int, Tokens]]:
    """Each block's tokens, with the number of its first text."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    if len(texts) and lengths.max() > MAX_CHARACTERS:
        texts, lengths = [text[:MAX_CHARACTERS] for text in texts], np.minimum(lengths, MAX_CHARACTERS)
    cuts = np.flatnonzero(np.diff(np.cumsum(lengths + 1) // BLOCK_CHARACTERS, prepend=-1)).tolist()
    for first, last in zip(cuts, [*cuts[1:], len(texts)], strict=False):
        yield first, _respelled(_tokens(texts[first:last], lengths[first:last]))


@cache
def hashes_of(words: str) -> Array:
    """Sorted, for words of one token."""
    return np.unique(next(blocks([words]))[1].hash[:-1])


def among(keys: Array, words: str) -> Array:
    """Which of the hashes are those of one of the words."""
    table, shift = _table(words)
    return table.take((keys >> shift).view(np.int64)) == keys


@cache
def _table(words: str) -> tuple[Array, np.uint64]:
    """The smallest table in which each word's hash has a place of its own, by its leading bits."""
    hashes = hashes_of(words)
    shift = next(np.uint64(shift) for shift in range(63, 0, -1) if len(np.unique(hashes >> shift)) == len(hashes))
    table = np.full(1 << 64 - int(shift), hashes[0])
    table[hashes >> shift] = hashes
    return table, shift


def spread(first: Array, count: Array) -> tuple[Array, Array]:
    """For ranges: which range each member is in, and the member."""
    which = np.repeat(np.arange(len(count)), count)
    return which, np.arange(len(which)) + (first - np.cumsum(count) + count)[which]


@cache
def powers(inverse: bool = False) -> Array:
    base = pow(_BASE, -1, 2**64) if inverse else _BASE
    table = np.full(BLOCK_CHARACTERS + MAX_CHARACTERS + 16, base, np.uint64)
    table[0] = 1
    return np.cumprod(table)


@cache
def _one_byte() -> Array:
    """For each character: itself without accents, a byte above 127 for a Greek letter, or a plain mark."""

    def plain(letter: str) -> int:
        base = {"ß": "β", "ø": "o", "’": "'", "‘": "'"}.get(letter) or unicodedata.normalize("NFKD", letter)[0]
        if base.lower() in _GREEK:
            return 128 + _GREEK.index(base.lower())
        return ord(base if base.isascii() and letter != "™" else "-" if unicodedata.category(base) == "Pd" else "~")

    return np.array([plain(chr(code)) for code in range(0x2400)], np.uint8)


def _as_bytes(text: str) -> bytes:
    if text.isascii():
        return text.encode()
    return _one_byte().take(np.frombuffer(text.encode("utf-32-le"), np.uint32), mode="clip").tobytes()


def _tokens(texts: Sequence[str], lengths: Array) -> Tokens:
    text = b"\0".join([b"", *map(_as_bytes, texts), b"z", b""])
    kinds = np.frombuffer(text.translate(_KINDS), np.uint8)
    changes = np.ones(len(text), bool)
    np.not_equal(kinds[1:], kinds[:-1], out=changes[1:])
    bounds = np.flatnonzero(changes)
    marks = np.frombuffer(text.translate(FLAGS), np.uint8)
    flags = marks.take(bounds)  # most runs are of one sort of character, so only the others need a closer look
    mixed = np.flatnonzero((marks[1:] != marks[:-1]) & ~changes[1:]) + 1
    np.bitwise_or.at(flags, np.searchsorted(bounds, mixed) - 1, marks.take(mixed))
    is_token = kinds.take(bounds) != 0
    runs = np.flatnonzero(is_token)
    start, end, made_of = bounds.take(runs), bounds.take(runs + 1), flags.take(runs)
    gap = np.where(is_token.take(runs - 1), np.uint16(JOINED), flags.take(runs - 1))
    lower = np.frombuffer(text.lower(), np.uint8)
    size = end - start
    final = np.flatnonzero(lower.take(end - 1) == ord("s"))
    possessive = final[(size[final] == 1) & (gap[final] == APOSTROPHE)]
    size[final] -= _plural_ending(np.frombuffer(text, np.uint8), lower, end[final], size[final], made_of[final])
    size[(lower.take(end - 1) == ord("y")) & (size > 5)] -= 1  # as `ies` is taken off
    size[possessive] = 0
    sums = lower * powers()[2 : len(text) + 2]
    sums.cumsum(out=sums)
    hashes = (sums.take(start + size - 1) - sums.take(start - 1)) * powers(inverse=True).take(start)
    hashes[made_of == DIGIT] += np.uint64(_BASE >> 1)  # so that 1 and 2 do not make 12
    offsets = np.concatenate([[1], np.cumsum(lengths + 1) + 1])
    row = np.repeat(np.arange(len(offsets)), np.diff(np.searchsorted(start, offsets), append=len(start)))
    return Tokens(text, marks, offsets, row, start, end, hashes, size, made_of, gap)


def _plural_ending(text: Array, lower: Array, end: Array, size: Array, made_of: Array) -> Array:
    """How many letters to take off tokens that end in s: `cells`, `myopathies` and `TLRs`, but not `sepsis`."""
    before = lower[end - 2]
    word = (size > 4) & (before != ord("s")) & (before != ord("u")) & (before != ord("i"))
    symbol = (size > 2) & (made_of == UPPER | LOWER) & (text[end - 2] < ord("a")) & (text[end - 1] == ord("s"))
    return (word | symbol) + 2 * (word & (size > 7) & (before == ord("e")) & (lower[end - 3] == ord("i")))


def greek_name(letter: str) -> str:
    return unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")


@cache
def _spellings() -> tuple[Index, Array, Array]:
    """Tokens that are hashed as another: Greek letters as their names, and Roman numerals as numbers."""
    pairs = {letter: greek_name(letter) for letter in _GREEK}
    pairs |= {"i": "1", "ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
    old, new = (_tokens(words, np.array([*map(len, words)])) for words in (list(pairs), list(pairs.values())))
    order = np.argsort(old.hash[:-1])
    return Index(old.hash[order]), new.hash[order], new.size[order]


def _respelled(tokens: Tokens) -> Tokens:
    index, hashes, sizes = _spellings()
    short = np.flatnonzero(tokens.size < 5)
    found, places = index.find_rare(tokens.hash.take(short))
    tokens.hash[short[found]], tokens.size[short[found]] = hashes[places], sizes[places]
    return tokens
