"""The words, names and numbers of a text, in forms that can be compared."""

import re
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

_STEMMER = SnowballStemmer("english")
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa".split()  # noqa: SIM905
_SPELLED = {chr(0x3B1 + i): name for i, name in enumerate(_GREEK)} | {"·": ".", "−": "-", "‐": "-", "‑": "-"}
_SPECIAL = re.compile(f"[{''.join(_SPELLED)}]")
_WORD = re.compile(r"[^\W_]+(?:\.\d+)?")
_EMPTY = """
a about after against all also among an and any are as at be because been before being between both but by can compared
could did do does during each for from had has have how if in into is it its may might more most of on one or other
over should so such than that the their them there these they this those through to under upon versus via was were what
when where whether which while who whom whose why will with within would s
affect associated association cause correlate effect find finding found indicate lead led link observe occur patient
play predict relate relationship report result role seen show shown specific
"""
_FILLER = frozenset(_STEMMER.stem_words(_EMPTY.split()))
_SAME = {
    "up": "increase elevate raise rise rose higher greater upregulate upregulation overexpress overexpression enhance",
    "down": "decrease reduce reduction lower fall fell downregulate downregulation repress suppress inhibit diminish",
}
_DIRECTION = {stem: name for name, words in _SAME.items() for stem in _STEMMER.stem_words(words.split())}


def tokens(text: str) -> list[str]:
    """Runs of letters and digits, in their own case, with Greek letters spelled out."""
    return _WORD.findall(plain(text))


def plain(text: str) -> str:
    return text if text.isascii() else _SPECIAL.sub(lambda found: _SPELLED[found[0]], text)


@lru_cache(maxsize=200_000)
def _stem(token: str) -> str:
    if is_symbol(token):
        return token.removesuffix("s").lower()
    stem = _STEMMER.stem_word(token.lower())
    return "" if stem in _FILLER else _DIRECTION.get(stem, stem)


def stems(text: str) -> frozenset[str]:
    """The words that carry meaning. Inflections count as one word, and so do the ways to say up or down."""
    return frozenset(map(_stem, tokens(text))) - {""}


@lru_cache(maxsize=200_000)
def is_symbol(token: str) -> bool:
    """Shaped like EGFR, p53, mTOR or 19."""
    return any(map(str.isupper, token[1:])) or any(map(str.isdigit, token))


def symbols(text: str) -> frozenset[str]:
    """The stems of the text's symbols and numbers."""
    return frozenset(_stem(token) for token in tokens(text) if is_symbol(token))
