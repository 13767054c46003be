"""The words, names and numbers of a text, in forms that can be compared."""

import re
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

_STEMMER = SnowballStemmer("english")
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa".split()  # noqa: SIM905
_SPELLED = {chr(0x3B1 + i): name for i, name in enumerate(GREEK)} | {"·": ".", "−": "-", "‐": "-", "‑": "-"}
_SPECIAL = re.compile(f"[{''.join(_SPELLED)}]")
_WORD = re.compile(r"[^\W_]+(?:\.\d+)?")
_NUMBERED = re.compile(r"-(?<=[A-Za-z]-)(?=\d)")
_LAST_WORD = re.compile(r"[A-Za-z]+$")
_EMPTY = """
a about after against all also among an and any are as at be because been before being between both but by can compared
could did do does during each for from had has have how if in into is it its may might most of on one or other
over should so such than that the their them there these they this those through to under upon versus via was were what
when where whether which while who whom whose why will with within would s
affect associated association cause correlate effect find finding found indicate lead led link observe occur patient
play predict relate relationship report result role seen show shown specific
"""
_FILLER = frozenset(_STEMMER.stem_words(_EMPTY.split()))
_SAME = {
    "up": "increase elevate raise rise rose higher greater upregulate upregulation overexpress enhance more",
    "down": "decrease reduce reduction lower fall fell downregulate downregulation repress suppress inhibit less",
    "short": "shorter shorten",
    "long": "longer lengthen prolong",
    "poor": "poorer poorly worse unfavorable unfavourable",
    "good": "better improve favorable favourable",
    "loss": "lost lose",
}
_DIRECTION = {stem: name for name, words in _SAME.items() for stem in _STEMMER.stem_words(words.split())}


def tokens(text: str) -> list[str]:
    """Runs of letters and digits, in their own case."""
    return _WORD.findall(plain(text))


def plain(text: str) -> str:
    """With Greek letters spelled out, and IL-6 as IL6."""
    text = text if text.isascii() else _SPECIAL.sub(lambda found: _SPELLED[found[0]], text)
    return _NUMBERED.sub(_closed_up, text)


def _closed_up(hyphen: re.Match[str]) -> str:
    before = _LAST_WORD.search(hyphen.string, max(hyphen.start() - 20, 0), hyphen.start())
    return "" if before and (not before[0].islower() or before[0].endswith(("in", "ase"))) else "-"


@lru_cache(maxsize=200_000)
def _stem(token: str) -> str:
    if is_symbol(token):
        return token.removesuffix("s").lower()
    stem = _STEMMER.stem_word(token.lower())
    return "" if stem in _FILLER else _DIRECTION.get(stem, stem)


def stems(text: str) -> frozenset[str]:
    """The words that carry meaning. Inflections count as one word, and so do the ways to say a direction."""
    return frozenset(map(_stem, tokens(text))) - {""}


def has_name(words: frozenset[str], spellings: list[str]) -> bool:
    """Whether the stems hold all of one of the spellings."""
    return any(stems(spelling) <= words for spelling in spellings)


@lru_cache(maxsize=200_000)
def is_symbol(token: str) -> bool:
    """Shaped like EGFR, p53, mTOR or 19."""
    return any(map(str.isupper, token[1:])) or any(map(str.isdigit, token))


def symbols(text: str) -> frozenset[str]:
    """The stems of the text's symbols and numbers."""
    return frozenset(_stem(token) for token in tokens(text) if is_symbol(token))
