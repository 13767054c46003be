"""Finds the genes, drugs and numbers in an answer that its evidence lacks."""

import re
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache

from kgqa_dagster.stages.words import GREEK, is_symbol, plain, tokens

_PIECE = re.compile(r"[^\W_]+(?:(?:-|(?<=\d)\.(?=\d))[^\W_]+)*")
_NUMBER = re.compile(r"(?<![^\W_])(?<!\d\.)\d*\.?\d+")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_COUNT = re.compile(rf"\b({'|'.join(_COUNTS)})(?:fold)?\b", re.IGNORECASE)
_QUANTITY = re.compile(rf"\b({'|'.join(_COUNTS)})(?=[ -]?(?:fold|times|percent|(?:hour|day|week|month|year)s?)\b)")
_SUBSTANCE = re.compile(
    r"[a-z]{3,}(?:ase|[^aeiou]in|[^aeo]ine|aine|[^r]ol|[^v]ide|one|mab|[nrlcmx]ib|vir|pril|sartan|azole|[ae][lpx]am"
    r"|taxel|tecan|limus|cept|xate|uracil|ifen|ofen)"
)
_ORDINARY = frozenset(
    """
    within origin margin increase decrease disease release database baseline decline determine examine combine define
    outline undermine routine guideline borderline germline medicine vaccine endocrine intestine uterine murine
    protocol school outside inside alongside worldwide coincide undergone anyone someone hormone cytokine chemokine
    cytosol dna rna mrna ci hr or
    """.split()  # noqa: SIM905
)


def numbers(text: str, quantities_only: bool = False) -> set[float]:
    """The 6 of IL-6 is part of a name. A spelled-out count, as in "two genes", is optionally left out."""
    text = _THOUSANDS.sub("", plain(text))
    spelled = (_QUANTITY if quantities_only else _COUNT).findall(text)
    return {*map(float, _NUMBER.findall(text)), *(_COUNTS.index(word.lower()) for word in spelled)}


@lru_cache(maxsize=200_000)
def _looks_named(word: str) -> bool:
    """Shaped like a gene symbol, or ending as the names of drugs and proteins do."""
    singular = word.lower().removesuffix("s")
    if singular in _ORDINARY or not any(map(str.isalpha, word)):
        return False
    return is_symbol(word) or bool(_SUBSTANCE.fullmatch(singular))


def _forms(text: str) -> set[str]:
    """Each word, and runs of up to three without their gaps, so that IL-6, IL 6 and IL6 are one name."""
    words = [word.lower() for word in tokens(text)]
    twos = [a + b for a, b in zip(words, words[1:], strict=False)]  # noqa: RUF007
    return {*words, *twos, *(a + b for a, b in zip(twos, words[2:], strict=False))}


def _names(answer: str, drugs: Container[str]) -> Iterable[str]:
    text = plain(answer)
    for piece in _PIECE.finditer(text):
        opens_sentence = not piece.start() or text[max(piece.start() - 2, 0)] in ".?!:"
        words = piece[0].split("-")
        for i, word in enumerate(words):
            proper = word.istitle() and len(word) > 1 and not (opens_sentence and i == 0)
            if _looks_named(word) or word.lower() in drugs or proper:
                suffix = words[i + 1] if i + 1 < len(words) else ""
                member = suffix in GREEK or (len(suffix) == 1 and suffix.isupper())  # VEGF-A is not VEGF-C
                yield word + suffix if member else word


def unsupported_names(
    answer: str, evidence: str, synonyms: Sequence[Sequence[str]], drugs: Container[str]
) -> list[str]:
    """A name also counts as there when the evidence has a synonym of it, or the words that it abbreviates."""
    known = _forms(evidence)
    for spellings in synonyms:
        if any(known.issuperset(word.lower() for word in tokens(spelling)) for spelling in spellings):
            known = known.union(*map(_forms, spellings))
    missing = [name for name in _names(answer, drugs) if not _among(name.lower(), known)]
    initials = "".join(word[0] for word in tokens(evidence) if not is_symbol(word)).upper() if missing else ""
    return [name for name in missing if name not in initials]


def _among(name: str, known: set[str]) -> bool:
    return name in known or name.removesuffix("s") in known or f"{name}s" in known
