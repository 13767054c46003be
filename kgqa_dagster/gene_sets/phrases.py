"""Reduces the many ways of writing a function to the same words in the same order."""

import re
import unicodedata
from functools import lru_cache

Words = tuple[str, ...]
UP, DOWN = "upregulation", "downregulation"
LINKS = {"to", "from", "by", "in", "via", "and", "or", "with", "during", "into", "through", "for", "not", "non"}
EMPTY = {"the", "activity", "process", "pathway", "cascade", "related", "based", "monoatomic"}
_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa"}
_IONS = {"ca": "calcium", "na": "sodium", "k": "potassium", "mg": "magnesium", "zn": "zinc"}
_ION = re.compile(rf"\b({'|'.join(_IONS)})\(?2?\+\)?")
_NEED_AN_OBJECT = {
    (w,) for w in ("regulation", "biosynthesis", "processing", "organization", "assembly", "recognition")
}
_LEAD = re.compile(
    r"^(?:[-*•\s\"'“‘]+|\d{1,2}[.)]\s+|(?:enriched )?terms?(?: include)?:\s*"
    r"|(?:and|or|also|including|such as|as well as|particularly|specifically|especially|enabling|enables)\s+"
    r"|(?:(?:these |the )?(?:genes|proteins|those) (?:are )?)?(?:involved in|related to|associated with)\s+)+"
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
        (r"(?<=cyt|opt|mit|mei)otic", "osis"),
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
        "adaptor": "adapter",
        "biosynthesis": "synthesis anabolism",
        "catabolism": "degradation breakdown",
        "cell": "cellular",
        "enzyme": "enzymatic",
        "extracellular matrix": "ecm",
        "endoplasmic reticulum": "er",
        "g protein coupled receptor": "gpcr",
        "inflammatory response": "inflammation",
        "immune": "immunological immunologic",
        "immune response": "immunity",
        "immune regulation": "immunomodulation immunoregulation",
        "cross link": "crosslink",
        "component": "constituent",
        "interferon": "ifn",
        "interleukin": "il",
        "kappa b": "kappab",
        "nf kappa b": "nfkb nfkappab",
        "nucleus": "nuclear",
        "organization": "reorganization",
        "pancrea": "pancreatic",
        "reactive oxygen specy": "ros",
        "regulation": "modulation control",
        "stimulus": "stimuli",
        "transforming growth factor": "tgf",
        "transport": "transportation",
        "dependent": "mediated",
        "peptidase": "protease proteinase",
        "tumor necrosis factor": "tnf",
        "ubiquitination": "ubiquitylation ubiquitinylation",
        "vesicle": "vesicular",
    }.items()
    for variant in variants.split()
}
_JOINED = [
    (re.compile(rf"\b(?:{pattern})\b"), replacement)
    for pattern, replacement in [
        ("(?<!\\w )(?:regulat|modulat)(?:e|ing)|(?<=ly )regulat(?:e|ing)", "regulation of"),
        ("(?:positive|positively|up) regulation", UP),
        ("(?:negative|negatively|down) regulation", DOWN),
        ("signal transduction|signal(?= pathway)", "signaling"),
        ("response to(?! activity)", "response of"),
        ("membrane trafficking", "vesicle dependent transport"),
        ("trafficking", "transport"),
        ("ribosome rna", "rrna"),
        ("cell to cell", "cell cell"),
        ("dependent(?= signaling)", ""),
        ("dna templated", ""),
        ("damage(?= repair)|enzyme(?= catalysis)|mrna(?= translation)|e 3(?= ubiquitin)|system(?= response)", ""),
        ("intracellular(?= .*homeostasis)", "cell"),
        ("membrane(?= transport)", "transmembrane"),
        ("activating protein", "activator"),
        ("map kinase(?= (?:signaling|pathway|cascade))", "mapk"),
        ("dependent (?:by|on)", "by"),
        ("involved in", "in"),
    ]
]


def tidy(phrase: str) -> str:
    """An item of a list without its bullet, conjunction and quotes, or the sentences that follow it."""
    line = unicodedata.normalize("NFKC", phrase).lower().strip()
    line = re.split(r"\n|(?<=[a-z)]{3})\. ", _LEAD.sub("", line.replace("_", " ")), maxsplit=1)[0]
    return " ".join(line.rstrip(" .,;:\"'”’*").split())


@lru_cache(maxsize=10_000)
def words(text: str) -> Words:
    """Singular nouns for the words that carry meaning, the head last: `regulation of X` becomes `X regulation`."""
    text = _ION.sub(lambda ion: _IONS[ion[1]] + " ", text.lower().replace("&", " and "))
    text = " ".join(map(_word, re.findall(r"[a-z]+|\d+|\S(?<=\w)", text)))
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


def keys(phrase: str) -> list[tuple[str, str]]:
    """What to look a tidy phrase up by, the stricter first, each with the name of its method."""
    found = words(phrase)
    return [("name", f"={phrase}"), *([("words", " ".join(found))] if found else [])]


def halves(phrase: str) -> list[list[str]]:
    """For `A and B`, the ways to read each, the fullest first: `DNA replication and repair` means DNA repair."""
    parts = [part.split() for part in re.split(r",? (?:and|&) |\s?[/;]\s?", phrase)]
    if len(parts) != 2 or not all(parts) or any(len(word) < 3 for word in (parts[0][-1], parts[1][0])):
        return []
    left, right = parts
    firsts = [left + right[1:], left] if len(left) == 1 else [left]
    if len(left) == 1 and len(right) > 1 and left[0].endswith(("al", "ic", "ar")):  # an adjective is no term
        firsts.pop()
    seconds = [left[:shared] + right for shared in reversed(range(len(left)))]
    if len(right) > 1 and left[-1] == right[-1]:  # each half is whole
        seconds = [right]
    elif "of" in left:
        seconds = seconds[: len(left) - left.index("of") - 1]
    return [[one for one in map(" ".join, half) if words(one) not in _NEED_AN_OBJECT] for half in (firsts, seconds)]
