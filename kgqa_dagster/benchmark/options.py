"""Chooses an item's options among surplus wrong ones, so that their form says nothing about which is right."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from kgqa_dagster.benchmark.guessing import OPTIONS, hit_rates, line_ups
from kgqa_dagster.ids import digest, shuffled
from kgqa_dagster.stages.words import stems

AIM = 0.22  # a little under chance, to make up for the items on which a guess cannot be held to it
WORST = 0.5  # a tie with one other option
MAX_WRONG = 10
ROUNDS = 12
Rates = tuple[float, ...]


def draw(*seed: str) -> float:
    """A number in [0, 1) that depends on the seed alone."""
    return int(digest(*seed, length=8), 16) / 16**8


def alike(right: str, wrong: Iterable[str]) -> list[str]:
    """The wrong options of about the right one's length, in its form: same first capital, same full stop."""
    slack = max(len(right) / 2, 15)
    styled = dict.fromkeys(_styled(option, right) for option in wrong)
    return [option for option in styled if option != right and abs(len(option) - len(right)) <= slack][:MAX_WRONG]


def _styled(option: str, right: str) -> str:
    return capitalized(option).rstrip(".") + ("." if right.endswith(".") else "")


def capitalized(option: str) -> str:
    """With a first capital, unless the first word is a name such as p53 or mTOR."""
    first = option.partition(" ")[0].replace("-", "")
    return option[:1].upper() + option[1:] if first.isalpha() and first.islower() and first.isascii() else option


def trimmed(option: str, question: frozenset[str]) -> str:
    """Less the closing words that only repeat the question: "T790M in EGFR" may become "T790M"."""
    words = option.split()
    new = [i for i, word in enumerate(words) if stems(word) - question or len(word) == 1]
    return " ".join(words[: new[-1] + 1]).rstrip(",") if new else option


def choose(qa_id: str, question: str, right: str, wrong: Sequence[str]) -> list[str] | None:
    """Four options in their order, or None if the right one stands out.

    Always hiding the right option would be a clue too. So the line-up is drawn from a mix in which each way of
    guessing hits about one time in four. An item is given up if a guess would still hit more than half of the time.
    """
    rates = list(map(tuple, hit_rates(question, right, wrong).tolist()))
    mix, best_guess = _mix(tuple(sorted(set(rates))))
    if best_guess > WORST + 0.01:
        return None
    wanted = mix[int(draw(qa_id, "mix") * len(mix))]
    fitting = [chosen for chosen, rate in zip(line_ups(len(wrong)).tolist(), rates, strict=True) if rate == wanted]
    closest = min(fitting, key=lambda chosen: sum(abs(len(wrong[i - 1]) - len(right)) for i in chosen[1:]))
    options = shuffled([wrong[i - 1] for i in closest[1:]], qa_id)
    options.insert(int(draw(qa_id, "place") * OPTIONS), right)
    return options


@lru_cache(maxsize=50_000)
def _mix(possible: tuple[Rates, ...]) -> tuple[list[Rates], float]:
    """Outcomes whose mean is as near to the aim as can be, and how often the best guess hits among them."""
    excess = np.array(possible) - AIM
    total, mix = np.zeros(excess.shape[1]), []
    for _ in range(ROUNDS):
        best = ((total + excess) ** 2).sum(axis=1).argmin()
        total += excess[best]
        mix.append(possible[best])
    return mix, AIM + total.max() / ROUNDS
