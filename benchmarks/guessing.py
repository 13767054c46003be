"""What guessing gets on made-up items whose right answer starts out the longest and the closest to the question.

Each item has eight wrong options. The first three are what a careless writer gives: shorter than the right one,
with fewer of the question's words, and each a variation on it. The other five are the surplus.
"""

import random
from collections import Counter
from statistics import mean

from kgqa_dagster.benchmark.guessing import GUESSES, guesses
from kgqa_dagster.benchmark.items import make_item
from kgqa_dagster.ids import digest
from kgqa_dagster.step import Row

SURPLUS = {"as long on average": 0.5, "mostly shorter": 0.35, "seldom longer": 0.2, "never longer": 0}
"""The chance that a surplus option is longer than the right one, and, apart from that, as close to the question."""


def made_up(number: int, surplus: float) -> tuple[Row, list[str]]:
    draw = random.Random(number)

    def words(count: int) -> list[str]:
        return ["".join(draw.choices("bdgklmnprtaeiou", k=draw.randint(4, 9))) for _ in range(count)]

    asked, own, echoes = words(12), words(draw.randint(5, 8)), draw.randint(2, 3)
    right = " ".join(draw.sample([*own, *asked[:echoes]], len(own) + echoes))

    def wrong(longer: bool, close: bool) -> str:
        option = draw.sample(asked, echoes + draw.randint(0, 1) if close else draw.randrange(echoes))
        option += draw.sample(own, draw.randint(0, 2))
        size = len(right) + (1 if longer else -1) * draw.randint(1, len(right) // 4)
        option += " ".join(words(20))[: max(size - len(" ".join(option)) - 1, 0)].split()
        return " ".join(draw.sample(option, len(option)))

    careless = [wrong(False, False) for _ in range(3)]
    more = [wrong(draw.random() < surplus, draw.random() < surplus) for _ in range(5)]
    return {"qa_id": digest(number), "question": " ".join(asked), "answer": right, "key_fact": right}, careless + more


def measure(surplus: float, count: int = 1000) -> dict[str, dict[str, float]]:
    """Hit rates with the first three wrong options and with the chosen ones, and the shares of each right letter."""
    raw = [made_up(number, surplus) for number in range(count)]
    before = [guesses(pair["question"], [pair["answer"], *wrong[:3]], 0) for pair, wrong in raw]
    after = [item for pair, wrong in raw if isinstance(item := make_item(pair, wrong), dict)]
    letters = Counter(item["right"] for item in after)
    return {
        "before": {name: mean(item[name] for item in before) for name in GUESSES},
        "after": {name: mean(item[name] for item in after) for name in GUESSES} | {"kept": len(after) / count},
        "letters": {letter: times / len(after) for letter, times in sorted(letters.items())},
    }


if __name__ == "__main__":
    for label, chance in SURPLUS.items():
        print(f"Surplus options {label} ({chance:.0%})")
        for when, shares in measure(chance).items():
            print(f"  {when:8}", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
