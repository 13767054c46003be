"""Reduces the many ways of writing a function to the same words in the same order."""

import re
import unicodedata
from functools import lru_cache

Words = tuple[str, ...]
UP, DOWN = "upregulation", "downregulation"
LINKS = {"to", "from", "by", "in", "via", "and", "or", "with", "during", "into", "through", "for", "not", "non"}
EMPTY = {"the", "activity", "process", "pathway", "cascade", "mediated", "dependent", "related"}
IMPLIED = {"cell", "ion", "protein"}
_DIRECTIONS = {
    **dict.fromkeys([UP, "positive", "activation", "activator", "stimulation", "induction", "promotion"], UP),
    **dict.fromkeys([DOWN, "negative", "inhibition", "inhibitor", "suppression", "repression", "repressor"], DOWN),
}
_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa"}
_LEAD = re.compile(
    r"^(?:[-*•\s\"'“‘]+|\d{1,2}[.)]\s+|(?:enriched )?terms?(?: include)?:\s*"
    r"|(?:and|or|including|such as|as well as|particularly|specifically|especially|involved in)\s+)+"
)
_ENDINGS = [
    (re.compile(ending + "$"), replacement)
    for ending, replacement in [
        (r"(?<=..)ies", "y"),
        (r"(?<=ss)es|(?<=x)es|(?<=\w\w[^sui])s", ""),
        (r"isation", "ization"),
        (r"(?<=..)lling", "ling"),
        (r"(?<=tion|sion|uron|ment)al", ""),
        (r"somal", "some"),
        (r"(?<=cyt|apt|mit|mei|agy)otic|(?<=apopt)otic", "osis"),
        (r"lytic", "lysis"),
        (r"(?<=bol)ic", "ism"),
        (r"synthetic", "synthesis"),
        (r"(?<=chondri)(al|a)", "on"),
        (r"(?<=cytoskelet)al", "on"),
        (r"(?<=plasm)ic", ""),
    ]
]
_SAME = {
    variant: word
    for word, variants in {
        "biosynthesis": "synthesis anabolism",
        "catabolism": "degradation breakdown",
        "cell": "cellular",
        "enzyme": "enzymatic",
        "extracellular matrix": "ecm",
        "endoplasmic reticulum": "er",
        "g protein coupled receptor": "gpcr",
        "inflammation": "inflammatory",
        "interferon": "ifn",
        "interleukin": "il",
        "kappa b": "kappab",
        "nf kappa b": "nfkb nfkappab",
        "nucleus": "nuclear",
        "organization": "reorganization",
        "pancreas": "pancreatic",
        "reactive oxygen specy": "ros",
        "regulation": "modulation control regulatory",
        "stimulus": "stimuli",
        "transforming growth factor": "tgf",
        "transport": "trafficking transportation",
        "tumor necrosis factor": "tnf",
        "ubiquitination": "ubiquitylation ubiquitinylation",
        "vesicle": "vesicular",
    }.items()
    for variant in variants.split()
}
_JOINED = [
    (re.compile(rf"\b(?:{pattern})\b"), replacement)
    for pattern, replacement in [
        ("(?:positive|up) regulation", UP),
        ("(?:negative|down) regulation", DOWN),
        ("signal transduction|signal(?= pathway)", "signaling"),
        ("response to", "response of"),
        ("dna templated", ""),
        ("(?:mediated|dependent) (?:by|on)", "by"),
        ("involved in", "in"),
    ]
]


def tidy(phrase: str) -> str:
    """An item of a list without its bullet, conjunction and quotes, or the paragraphs that follow it."""
    line = unicodedata.normalize("NFKC", phrase).lower().strip().partition("\n")[0]
    return " ".join(_LEAD.sub("", line.replace("_", " ")).rstrip(" .,;:\"'”’*").split())


@lru_cache(maxsize=10_000)
def words(text: str) -> Words:
    """Singular nouns for the words that carry meaning, the head last: `regulation of X` becomes `X regulation`."""
    text = " ".join(map(_word, re.findall(r"[a-z]+|\d+|\S(?<=\w)", text.lower())))
    for pattern, replacement in _JOINED:
        text = pattern.sub(replacement, text)
    found: list[str] = []
    start = at = 0
    for word in text.split():
        if word in LINKS:
            found.append(word)
            start = at = len(found)
        elif word == "of":
            at = start
        elif word not in EMPTY:
            found.insert(at, word)
            at += 1
    return tuple(found)


@lru_cache(maxsize=100_000)
def _word(word: str) -> str:
    for ending, replacement in _ENDINGS:
        word = ending.sub(replacement, word)
    return _GREEK.get(word) or _SAME.get(word, word)


def keys(phrase: str, of_term: bool = False) -> list[tuple[str, str]]:
    """What to look a tidy phrase up by, the strictest first, each with its name."""
    found = words(phrase)
    if not found:
        return [("name", f"={phrase}")]
    loose = [word for word in found[:-1] if word not in IMPLIED] + [found[-1]]
    if not of_term and "protein" in found:
        loose = list(found)
    if not LINKS.intersection(loose) and not any(map(str.isdigit, loose)):
        loose[:-1] = sorted(loose[:-1])
    return [("name", f"={phrase}"), ("words", " ".join(found)), ("loose words", "~" + " ".join(loose))]


def could_be_a_term(phrase: str) -> bool:
    return 0 < len(words(phrase)) <= 10


def direction(text: str) -> set[str]:
    return {_DIRECTIONS[word] for word in words(text) if word in _DIRECTIONS}


def opposed(phrase: str, label: str) -> bool:
    ours, theirs = direction(phrase), direction(label)
    return bool(ours and theirs and not ours & theirs)


def agree(phrase: str, names: list[str], cosine: float) -> bool:
    return direction(phrase) == direction(names[0])
