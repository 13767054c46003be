"""Decides whether a term that is close to a phrase in embedding space also says the same.

Embeddings alone cannot: import lies next to export, T cell next to B cell, and positive regulation next to negative.
So every word of one of the term's names must be accounted for.
"""

import re
from collections import Counter
from collections.abc import Sequence

from kgqa_dagster.gene_sets.phrases import DOWN, LINKS, UP, Words, words

MAX_WORDS = 10
STEP, SYNONYM = 0.05, 0.09  # the gap for a word overlooked, and for a name that is not the label
REGULATION = ("regulation", UP, DOWN)
REGULATED = {"response", "organization"}  # what `regulation of X` leaves unsaid
# Words that a term spells out and people leave unsaid, and the reverse
IMPLIED = {"cell", "ion", "protein", "receptor", "dependent", "type", "containing", "tissue", "molecule", "population"}
PADDING = {"cell", "gene", "protein", "dna", "molecule", "molecular", "specific", "associated"}
CARRIERS = {
    "protein",
    "enzyme",
    "family",
    "superfamily",
    "system",
    "function",
    "mechanism",
    "reaction",
    "event",
    "gene",
}
# GO has such qualities only as what is regulated: regulation of blood pressure
_QUALITY = re.compile(r"(?:(?<!activ)ity|pressure|potential|shape|size|length|levels?|concentration|rate|tone)$")
_KIN = {
    word: group.split()[0]
    for group in [
        "organization remodeling remodelling biogenesis dynamic structure rearrangement architecture",
        "biosynthesis production generation",
        "assembly formation",
        "binding interaction",
        "signaling signal",
        "stability stabilization",
        "homeostasis balance handling",
        "secretion release",
        "neuron neural",
        "muscle muscular",
        "guanyl guanine",
        "localization location",
        "synapse synaptic",
        "embryo embryonic",
        "gated dependent activated",
        "regulation regulator regulatory modulator",
        f"{UP} stimulation induction promotion",
        f"{DOWN} inhibition inhibitor suppression",
    ]
    for word in group.split()
}
# A term's last word, and a looser one that people put in its place: connective tissue formation
_SAID_AS = {
    "development": "assembly",
    "adhesion": "binding",
    "disassembly": "catabolism",
    "commitment": "decision",
    "transporter": "transport",
    "coactivator": "coactivation",
    "corepressor": "corepression",
}
_DIRECTIONS = {
    **dict.fromkeys([UP, "positive", "activation", "activator", "stimulation", "induction", "promotion", "pro"], UP),
    **dict.fromkeys([DOWN, "negative", "inhibition", "inhibitor", "suppression", "repression", "repressor"], DOWN),
    **dict.fromkeys(["anti", "decreased", "reduced", "loss"], DOWN),
    **dict.fromkeys(["increased", "enhanced"], UP),
}


def could_be_a_term(phrase: str) -> bool:
    return 0 < len(words(phrase)) <= MAX_WORDS


def opposed(phrase: str, label: str) -> bool:
    """Whether one speaks of more and the other of less. The head, which comes last, decides."""
    return {*_directions(phrase)[-1:], *_directions(label)[-1:]} == {UP, DOWN}


def is_mixed(phrase: str) -> bool:
    return len(set(_directions(phrase))) > 1


def _directions(text: str) -> list[str]:
    return [_DIRECTIONS[word] for word in words(text) if word in _DIRECTIONS]


def core(phrase: str) -> str:
    """What the phrase shares with every name that `gap` could find it equal to."""
    return " ".join(sorted(set(_akin(phrase)) - IMPLIED - PADDING - CARRIERS))


def gap(phrase: str, names: Sequence[str]) -> float | None:
    """How much had to be overlooked, in units of cosine. None if no name of the term says what the phrase does."""
    if _directions(phrase) != _directions(names[0]):
        return None
    ours = _akin(phrase)
    carried = len(ours) > 1 and ours[-1] in CARRIERS and ours[-2] not in (*REGULATION, *PADDING)
    gaps = [STEP] if _QUALITY.search(phrase) and words(names[0]) == (*words(phrase), "regulation") else []
    for name in names:
        if "/" in phrase and "/" not in name:  # DNA/RNA binding is two terms
            continue
        handicap = 0 if name == names[0] else SYNONYM
        for theirs in {_akin(name), _akin(re.sub(" (?:by|in|during) ", " of ", name))}:
            if (overlooked := _same(ours, theirs)) is not None:
                gaps.append(overlooked + handicap)
            reworded = len(ours) > 1 and theirs and ours == (*theirs[:-1], _SAID_AS.get(theirs[-1]))
            if reworded or (carried and ours[:-1] == theirs):  # kinase enzymes
                gaps.append(2 * STEP + handicap)
    return min(gaps, default=None)


def _akin(text: str) -> Words:
    return tuple(_KIN.get(word, word) for word in words(text))


def _same(ours: Words, theirs: Words) -> float | None:
    if (
        ours[-1:] != theirs[-1:]
        or {*REGULATION, *PADDING}.issuperset(ours)
        or {*REGULATION, *PADDING}.issuperset(theirs)
    ):
        return None
    unsaid, spare = Counter(theirs) - Counter(ours), Counter(ours) - Counter(theirs)
    regulated = REGULATED.intersection(theirs[-2:]) if theirs[-1] in REGULATION and len(unsaid) == 1 else set()
    implied = (IMPLIED | regulated) - {*ours}  # cell signaling is not cell-cell signaling
    padding = PADDING | ({"receptor"} if len(ours) > 2 and ours[-2:] == ("receptor", "signaling") else set())
    if not implied.issuperset(unsaid) or not padding.issuperset(spare) or (unsaid and spare):
        return None
    ordered = LINKS.intersection(ours) or any(map(str.isdigit, ours))
    if ordered and [word for word in ours if word not in spare] != [word for word in theirs if word not in unsaid]:
        return None
    unlikely = len(ours) == 1 and bool(unsaid.keys() - {"cell"})  # migration is that of cells, not of tissues
    return STEP * min(3, unsaid.total() + spare.total() + 2 * unlikely)
